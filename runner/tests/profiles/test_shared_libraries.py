"""Tests that a program's shared libraries are exposed, or else reported as a sandbox error."""

import os
import shlex
import subprocess

import pytest

CALLER_SOURCE = "int get_status(void); int main(void) { return get_status(); }"


def compile_file(output_path, source, *flags):
    output_path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-xc", "-", "-xnone", "-o", output_path, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return output_path


def create_library(directory, *flags, status=0, version="V1"):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "versions").write_text(f"{version} {{ get_status; }};")
    options = [
        "-shared",
        "-fPIC",
        f"-Wl,-soname,libstatus.so,--version-script={directory}/versions",
    ]
    source = f"int get_status(void) {{ return {status}; }}"
    return compile_file(directory / "libstatus.so", source, *options, *flags)


def run_with_loader_cache(stockade, tmp_path, directory, *arguments):
    """Run `stockade run` in a new mount namespace whose /etc/ld.so.cache lists `directory`."""
    cache_path = tmp_path / "ld.so.cache"
    subprocess.run(["ldconfig", "-X", "-i", "-C", cache_path, directory], check=True)
    script = f'mount --bind {shlex.quote(str(cache_path))} /etc/ld.so.cache && exec "$@"'
    command = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        script,
        "-",
        *stockade.build_command("run", *arguments),
    ]
    environment = os.environ | {"STOCKADE_STATE_DIR": str(tmp_path / "state")}
    return subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)


def test_uses_libstdcxx_of_the_compiler(stockade, tmp_path):
    (tmp_path / "main.cpp").write_text('#include <print>\nint main() { std::println("{}", 3); }')
    options = ["--profile", "compile", "--rw", tmp_path, "--workdir", tmp_path]
    compile_run = stockade.run_program("g++", "-std=c++23", "main.cpp", options=options)
    assert compile_run.verdict == "ok", compile_run
    assert stockade.run_program(tmp_path / "a.out").stdout == b"3\n"


@pytest.mark.parametrize("directory_name", ["lib", "application"])
def test_dlopen_finds_library_in_loader_cache(stockade, tmp_path, directory_name):
    library = create_library(tmp_path / directory_name)
    source = '#include <dlfcn.h>\nint main(void) { return !dlopen("libstatus.so", RTLD_NOW); }'
    program = compile_file(tmp_path / "main", source)
    assert stockade.run_program(program).verdict == "runtime-error"
    assert run_with_loader_cache(stockade, tmp_path, library.parent, program).returncode == 0


def test_hides_other_files_in_directory_of_cached_library(stockade, subject, tmp_path):
    directory = create_library(tmp_path / "application").parent
    process = run_with_loader_cache(
        stockade, tmp_path, directory, subject, "cat", directory / "versions"
    )
    assert process.stdout == b"ENOENT\n"


def test_exposes_target_of_cached_symlink(stockade, tmp_path):
    library = create_library(tmp_path / "link-target")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libstatus.so").symlink_to(library)
    program = compile_file(tmp_path / "main", CALLER_SOURCE, library)
    assert run_with_loader_cache(stockade, tmp_path, tmp_path / "lib", program).returncode == 0


@pytest.mark.parametrize(
    ("run_path", "mode"), [("lib", 0o755), ("lib", 0o700), ("bin/../lib", 0o755)]
)
def test_exposes_run_path_within_compiler_on_search_path(stockade, tmp_path, run_path, mode):
    library = create_library(tmp_path / "gcc/lib")
    library.chmod(mode)
    (library.parent / "gcc").mkdir()
    compiler = compile_file(tmp_path / "gcc/bin/gcc", "int main(void) {}")
    program = compile_file(
        tmp_path / "main", CALLER_SOURCE, library, f"-Wl,-rpath,{tmp_path}/gcc/{run_path}"
    )
    assert stockade.run_program(program).verdict == "sandbox-error"
    assert (
        stockade.run_program(program, env=os.environ | {"PATH": str(compiler.parent)}).verdict
        == "ok"
    )


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["-Wl,--enable-new-dtags,-rpath,{}/hidden"], []),
        (["-Wl,--disable-new-dtags,-rpath,{}/hidden"], []),
        (["-Wl,-rpath,$ORIGIN/hidden"], []),
        (["-Wl,-rpath,${{ORIGIN}}/hidden"], ["--profile", "shell"]),
        (["-Wl,-rpath,{}/hidden"], ["--without", "mount"]),
        ([], ["--env", "LD_LIBRARY_PATH={}/hidden"]),
    ],
)
def test_hidden_library_is_sandbox_error(stockade, tmp_path, flags, options):
    library = create_library(tmp_path / "hidden")
    flags, options = ([word.format(tmp_path) for word in words] for words in (flags, options))
    program = compile_file(tmp_path / "main", CALLER_SOURCE, library, *flags)
    run = stockade.run_program(program, options=options)
    assert (run.exit_status, run.verdict) == (2, "sandbox-error") and str(library) in run.error
    if "--without" not in options:  # otherwise pytest's mode 0700 directories deny access
        assert stockade.run_program(program, options=[*options, "--ro", library]).verdict == "ok"


def test_hidden_transitive_dependency_is_sandbox_error(stockade, tmp_path):
    inner = create_library(tmp_path / "hidden")
    source = "int get_status(void); int forward(void) { return get_status(); }"
    flags = ["-shared", "-fPIC", inner, f"-Wl,-rpath,{inner.parent}"]
    outer = compile_file(tmp_path / "exposed/libouter.so", source, *flags)
    program = compile_file(tmp_path / "main", CALLER_SOURCE.replace("get_status", "forward"), outer)
    assert str(inner) in stockade.run_program(program, options=["--ro", outer]).error


def test_hidden_library_of_copied_program_is_sandbox_error(stockade, tmp_path):
    library = create_library(tmp_path / "hidden")
    run_path = f"-Wl,-rpath,$ORIGIN:{library.parent}"
    options = ["--copy-in", compile_file(tmp_path / "main", CALLER_SOURCE, library, run_path)]
    assert str(library) in stockade.run_program("/box/main", options=options).error
    assert (
        stockade.run_program("/box/main", options=[*options, "--copy-in", library]).verdict == "ok"
    )


@pytest.mark.parametrize(
    ("version", "expected_verdict"), [("V0", "sandbox-error"), ("V1", "runtime-error")]
)
def test_exposed_library_without_required_version_is_sandbox_error(
    stockade, tmp_path, version, expected_verdict
):
    newer = create_library(tmp_path / "hidden")
    older = create_library(tmp_path / "exposed", status=1, version=version)
    run_path = f"-Wl,-rpath,{newer.parent}:{older.parent}"
    program = compile_file(tmp_path / "main", CALLER_SOURCE, newer, run_path)
    assert stockade.run_program(program, options=["--ro", older]).verdict == expected_verdict


def test_library_missing_on_host_is_runtime_error(stockade, tmp_path):
    library = create_library(tmp_path / "removed")
    program = compile_file(
        tmp_path / "main", CALLER_SOURCE, library, f"-Wl,-rpath,{library.parent}"
    )
    library.unlink()
    assert stockade.run_program(program).verdict == "runtime-error"


def test_forged_loader_message_is_runtime_error(stockade, tmp_path):
    library = create_library(tmp_path / "hidden")
    message = f"main: error while loading shared libraries: {library}: cannot open shared object"
    script = f"echo '{message}' >&2; exit 127"
    assert (
        stockade.run_program("sh", "-c", script, options=["--profile", "shell"]).verdict
        == "runtime-error"
    )


def test_hidden_library_that_loader_does_not_need_keeps_verdict(stockade, tmp_path):
    library = create_library(tmp_path / "hidden")
    flags = ["-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent},-soname,{library.name}"]
    program = compile_file(tmp_path / "main", "int main(void) { return 1; }", *flags)
    assert stockade.run_program(program).verdict == "runtime-error"


def test_run_path_through_hidden_symlink_is_not_exposed(stockade, tmp_path):
    library = create_library(tmp_path / "gcc/lib")
    (library.parent / "gcc").mkdir()
    compiler = compile_file(tmp_path / "gcc/bin/gcc", "int main(void) {}")
    (tmp_path / "private-link").symlink_to(library.parent)
    program = compile_file(
        tmp_path / "main", CALLER_SOURCE, library, f"-Wl,-rpath,{tmp_path}/private-link"
    )
    run = stockade.run_program(program, env=os.environ | {"PATH": str(compiler.parent)})
    assert run.verdict == "sandbox-error"
