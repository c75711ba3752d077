"""Check the dependency rules of `runner/`, given a build directory.

- The code that runs between clone and exec refers to no symbol outside itself, so none of libc.
- A component includes only the headers of the components in ALLOWED_INCLUDES.
- No modules depend on each other in a cycle, through includes or through symbols. A module is a
  `.c` file together with the `.h` file of the same name.
"""

import graphlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

type DependencyGraph = dict[Path, set[Path]]

FREESTANDING_MODULES = ("lib/child", "common/sys")
# Data that the linker or the loader provides. On aarch64 the stack canary is a global variable.
LINKER_SYMBOLS = {"_GLOBAL_OFFSET_TABLE_", "__stack_chk_guard"}

# Each directory of the library may include those before it.
_LIBRARY_ORDER = ("child", "layers", "pool", "sandbox", "streams", "filesystem", "supervisor")
ALLOWED_INCLUDES = {
    "common": {"common"},
    "profile": {"common", "profile"},
    "lib": {"common", "profile", "lib"},
    **{
        f"lib/{name}": {"common", "profile", *(f"lib/{n}" for n in _LIBRARY_ORDER[: index + 1])}
        for index, name in enumerate(_LIBRARY_ORDER)
    },
    "lib/child": {"common", "lib/child"},
    "cli": {"common", "cli"},
    "judger": {"common", "cli", "judger"},
    "service": {"common", "service"},
}


def is_within_any(module: Path, directories: tuple[str, ...] | set[str]) -> bool:
    return any(module.is_relative_to(directory) for directory in directories)


def read_includes(runner_directory: Path) -> DependencyGraph:
    """Map each module, relative to `runner_directory`, to the other modules that it includes."""
    graph: DependencyGraph = defaultdict(set)
    for file in runner_directory.rglob("*.[ch]"):
        module = file.relative_to(runner_directory).with_suffix("")
        if not is_within_any(module, ("tests", "include")):
            headers = re.findall(r'^#\s*include "(.+)\.h"', file.read_text(), re.MULTILINE)
            graph[module] |= set(map(Path, headers)) - {module, Path("stockade")}
    return graph


def read_symbols(object_file: Path, nm_option: str) -> set[str]:
    command = ["nm", "--extern-only", "--format=just-symbols", nm_option, str(object_file)]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def find_object_files(runner_directory: Path, build_directory: Path) -> dict[Path, Path]:
    """Map each compiled module, except the tests, to the object file of its own component."""
    objects = {}
    for command in json.loads((build_directory / "compile_commands.json").read_text()):
        source, object_file = Path(command["file"]), build_directory / command["output"]
        if source.is_relative_to(runner_directory):
            module = source.relative_to(runner_directory).with_suffix("")
            component = module.parts[0]
            # A fuzzer or a program that runs in sandboxes may compile the file a second time.
            is_own_object = object_file.is_relative_to(build_directory / "runner" / component)
            if component != "tests" and is_own_object:
                objects[module] = object_file
    return objects


def check_includes(includes: DependencyGraph) -> Iterator[str]:
    for module, headers in sorted(includes.items()):
        components = [name for name in ALLOWED_INCLUDES if module.is_relative_to(name)]
        if not components:
            yield f"{module} is in no component of ALLOWED_INCLUDES"
            continue
        component = max(components, key=len)
        for header in sorted(headers):
            if not is_within_any(header, ALLOWED_INCLUDES[component]):
                yield f"{module} includes {header}.h, on which {component} must not depend"


def check_freestanding(
    defined: dict[Path, set[str]], undefined: dict[Path, set[str]]
) -> Iterator[str]:
    modules = sorted(module for module in defined if is_within_any(module, FREESTANDING_MODULES))
    if not modules:
        yield f"the build has no object file from {' or '.join(FREESTANDING_MODULES)}"
    available = LINKER_SYMBOLS.union(*(defined[module] for module in modules))
    for module in modules:
        for symbol in sorted(undefined[module] - available):
            yield f"{module}.c runs between clone and exec, but refers to {symbol}"


def check_cycles(
    includes: DependencyGraph, defined: dict[Path, set[str]], undefined: dict[Path, set[str]]
) -> Iterator[str]:
    sorter = graphlib.TopologicalSorter(includes)
    for module, symbols in undefined.items():
        sorter.add(module, *(other for other in defined if symbols & defined[other]))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        yield "dependency cycle: " + " -> ".join(map(str, reversed(error.args[1])))


def find_violations(runner_directory: Path, build_directory: Path) -> list[str]:
    includes = read_includes(runner_directory)
    objects = find_object_files(runner_directory, build_directory)
    defined = {module: read_symbols(file, "--defined-only") for module, file in objects.items()}
    undefined = {module: read_symbols(file, "-u") for module, file in objects.items()}
    return [
        *check_freestanding(defined, undefined),
        *check_includes(includes),
        *check_cycles(includes, defined, undefined),
    ]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: check_structure.py RUNNER_DIRECTORY BUILD_DIRECTORY")
    violations = find_violations(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
    sys.exit("\n".join(violations) or 0)
