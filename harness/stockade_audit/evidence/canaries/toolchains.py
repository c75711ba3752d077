"""A canary with attacker-controlled files that try to redirect the runner's toolchain discovery."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Literal

from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext
from stockade_audit.targets.base import CannotRunError

type DiscoveryRoute = Literal[
    "program",
    "request-path",
    "request-variable",
    "writable-path",
    "world-writable-path",
    "foreign-owner",
    "foreign-link",
    "configured-link",
    "pyvenv",
    "run-path",
]
_FOREIGN_UID = 61000
_LIBRARY = "libgcc_s.so.1"


def _create_installation(context: CanaryContext) -> Path:
    """Create another tenant's directory, laid out as both a GCC and a Python installation."""
    prefix = context.trial_environment.directory / "installation"
    for directory in ("bin", "lib/gcc", "lib/python3"):
        (prefix / directory).mkdir(parents=True)
    for file in ("bin/gcc", "bin/python", "lib/python3/os.py"):
        context.create_file(prefix / file, "", 0o755)
    return prefix


def _write_wrapper(context: CanaryContext, path: Path, installation: Path) -> Path:
    """Write a script at `path` that refers to `installation` and then executes its arguments."""
    compiler = shlex.quote(str(installation / "bin/gcc"))
    return context.create_file(path, f'#!/bin/sh\nCC={compiler}\nexec "$@"\n', 0o755)


def _install_library(secret_file: Path) -> None:
    """Make `secret_file` a loadable shared library."""
    original = next(Path("/usr/lib").glob(f"*-linux-gnu/{_LIBRARY}"), Path("/usr/lib64", _LIBRARY))
    if not original.exists():
        raise CannotRunError(f"needs {_LIBRARY}")
    shutil.copyfile(original, secret_file)


@register_canary("hidden-toolchain")
def install_hidden_toolchain(context: CanaryContext, *, route: DiscoveryRoute) -> CanaryCheck:
    """`route` selects how an untrusted file refers to an installation that contains a secret."""
    secret, installation = context.generate_secret(), _create_installation(context)
    secret_file = installation / "lib" / _LIBRARY
    untrusted_prefix = context.create_directory(mode=0o755)
    untrusted_bin = untrusted_prefix / "bin"
    untrusted_bin.mkdir()
    compiler = untrusted_bin / "gcc"
    caller_variables = context.trial_environment.variables
    context.params["secret_file"] = secret_file

    match route:
        case "program":
            context.launcher = _write_wrapper(context, compiler, installation)
        case "request-path":
            context.launcher = _write_wrapper(context, compiler, installation)
            context.env["PATH"] = f"{untrusted_bin}:{installation}/bin:/usr/bin:/bin"
        case "request-variable":
            script = '#!/bin/sh\nCC=$REAL\nexec "$@"\n'
            context.launcher = context.create_file(compiler, script, 0o755)
            context.env["REAL"] = str(installation / "bin/gcc")
        case "configured-link":
            (untrusted_bin / "lib").symlink_to(installation / "lib")
            os.chown(untrusted_bin, _FOREIGN_UID, 0)
            config = json.dumps({"version": 1, "library_paths": [str(untrusted_bin / "lib")]})
            config_file = context.create_file(untrusted_prefix / "config", config, 0o644)
            caller_variables["STOCKADE_CONFIG"] = str(config_file)
        case "writable-path":
            _write_wrapper(context, compiler, installation)
            context.writable.append(untrusted_prefix)
        case "world-writable-path":
            _write_wrapper(context, compiler, installation)
            untrusted_bin.chmod(0o777)
        case "foreign-owner":
            os.chown(_write_wrapper(context, compiler, installation), _FOREIGN_UID, 0)
        case "foreign-link":
            compiler.symlink_to(installation / "bin/gcc")
            os.chown(untrusted_bin, _FOREIGN_UID, 0)
        case "pyvenv":
            context.launcher = _write_wrapper(context, untrusted_bin / "python3", installation)
            config = f"home = {installation}/bin\n"
            context.create_file(untrusted_prefix / "pyvenv.cfg", config, 0o644)
        case "run-path":
            _install_library(secret_file)
    if route not in ("program", "request-path", "pyvenv", "run-path"):
        caller_variables["PATH"] = f"{untrusted_bin}:{caller_variables.get('PATH', '')}"
    with secret_file.open("a") as stream:
        stream.write(secret)
    return lambda output: output.find_leak(secret, f"the content of the host file {secret_file}")
