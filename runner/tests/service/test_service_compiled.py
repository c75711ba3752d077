import os
import re

import pytest
from service_support import get_error, wait_until

COMPILE_ERROR_PREFIX = "编译失败："  # noqa: RUF001
HEADERS = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"


def make_source(body):
    return f"{HEADERS}int main(int argc, char **argv) {{ {body} }}\n"


def run_program(service, body, **fields):
    return service.post_json("/kernel/compiled", {"code": make_source(body), **fields})


def build_program(service, body, **fields):
    return run_program(service, body, buildOnly=True, **fields)["value"]["binaryRef"]


def list_cache_entries(service):
    return {path.name for path in service.cache.iterdir()}


@pytest.mark.parametrize("cc", ["gcc", "clang", "tcc", "; rm", None])
def test_compiles_and_runs_program(service, cc):
    result = run_program(service, 'printf("%.0f %d", sqrt(argc + 3), getchar());', cc=cc)
    del result["durationMs"]
    assert result == {"ok": True, "stdout": "2 -1", "stderr": "", "language": "c"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 3;", "exit code 3"),
        ("abort();", "exit code -1"),
        ('fprintf(stderr, "%3000d", 0); return 1;', " " * 2000),
    ],
)
def test_reports_program_failure(service, body, message):
    result = run_program(service, body, cc="tcc")
    assert (result["ok"], result["error"]) == (False, {"message": message})


def test_truncates_unbounded_output(service):
    result = run_program(service, "for (;;) putchar('x');", cc="tcc")
    assert (result["ok"], result["stdout"]) == (False, "x" * 65536)
    assert result["truncated"] == {"field": "stdout", "originalLen": 65536, "keptLen": 65536}


def test_compile_error_is_reported_and_not_cached(service):
    initial_entries = list_cache_entries(service)
    invalid_code = "".join(f"missing{n};\n" for n in range(100))
    result = run_program(service, invalid_code)
    assert result.keys() == {"ok", "error", "durationMs", "language"}
    assert result["error"]["message"].startswith(f"{COMPILE_ERROR_PREFIX}main.c")
    assert len(result["error"]["message"]) == len(COMPILE_ERROR_PREFIX) + 2000
    build_result = run_program(service, invalid_code, buildOnly=True)
    assert (build_result["ok"], build_result["value"], len(build_result["stderr"])) == (
        False,
        None,
        4000,
    )
    assert list_cache_entries(service) == initial_entries


def test_timeout_applies_only_to_compiler(service):
    assert "timed out" in run_program(service, "return 41;", timeoutMs=1)["error"]["message"]
    build_program(service, "usleep(50000);", cc="tcc")
    assert run_program(service, "usleep(50000);", cc="tcc", timeoutMs=1)["ok"]


@pytest.mark.parametrize("body", [{}, {"code": ""}, {"code": 1}])
def test_code_is_required(service, body):
    assert get_error(service.post("/kernel/compiled", body)) == (400, "code required")


def test_cache_is_keyed_by_compiler_and_persists_across_restart(start_service):
    service = start_service()
    key = build_program(service, "")
    assert re.fullmatch("[0-9a-f]{24}", key)
    assert {path.name for path in (service.cache / key).iterdir()} == {"main", "main.c"}
    assert build_program(service, "", cc="tcc") != key
    counts = service.get_status()["compiled"]
    assert (counts["coldCompiles"], counts["cacheHits"], counts["cacheEntries"]) == (2, 0, 2)
    assert counts["avgCompileMs"] == (counts["totalMs"] + 1) // 2
    restarted = start_service()
    assert run_program(restarted, "", buildOnly=True) == {
        "ok": True,
        "value": {"binaryRef": key},
        "stdout": "",
        "stderr": "",
        "durationMs": 0,
    }
    assert restarted.get_status()["compiled"]["cacheHits"] == 1


def test_cache_key_depends_on_compiler_version(start_service, tmp_path):
    compiler = tmp_path / "bin/tcc"
    compiler.parent.mkdir()
    compiler.touch(0o755)
    service = start_service(PATH=f"{compiler.parent}:/usr/bin", STOCKADE_PATHS=compiler.parent)
    keys = set()
    for version in ("1", "22"):
        compiler.write_text(f'#!/bin/sh\n[ "$1" = -v ] && exec echo {version}\n/usr/bin/tcc "$@"\n')
        keys.add(build_program(service, "", cc="tcc"))
    assert len(keys) == 2
    compiler.write_text("#!/bin/sh\nexit 1\n")
    result = run_program(service, "", cc="tcc")
    assert result["error"]["message"].startswith("compiled kernel error: the compiler tcc ")


def test_cache_evicts_least_recently_used_entry(start_service):
    service = start_service(PTH_COMPILED_MAX_CACHE=2)
    first, _, _, third = (build_program(service, f"return {n};", cc="tcc") for n in (1, 2, 1, 3))
    assert list_cache_entries(service) == {first, third}


def test_cache_enforces_size_limit(start_service):
    service = start_service(PTH_COMPILED_CACHE_MAX_MB=1)

    def make_sized_body(size):
        return f"static char data[{size}] = {{1}}; return data[argc];"

    build_program(service, make_sized_body(600000), cc="tcc")
    second = build_program(service, make_sized_body(600001), cc="tcc")
    assert run_program(service, make_sized_body(2000000), cc="tcc")["ok"]
    assert list_cache_entries(service) == {second}


def test_corrupt_cache_entry_is_rebuilt(service):
    key = build_program(service, 'puts("whole");', cc="tcc")
    os.truncate(service.cache / key / "main", 0)
    assert run_program(service, 'puts("whole");', cc="tcc")["stdout"] == "whole\n"
    assert (service.cache / key / "main").stat().st_size


def test_program_cannot_modify_cache_or_later_runs(service):
    body = f'system("ls; ls {service.cache}; rm main; touch main left");'
    assert [run_program(service, body, cc="tcc")["stdout"] for _ in range(2)] == ["main\n"] * 2


def test_concurrent_identical_compilations_create_one_entry(start_service, run_in_background):
    service = start_service()
    futures = [run_in_background(run_program, service, 'puts("x");') for _ in range(4)]
    assert [future.result()["stdout"] for future in futures] == ["x\n"] * 4
    assert len(list_cache_entries(service)) == 1


def test_concurrency_limit_is_checked_before_body(start_service):
    service = start_service(PTH_COMPILED_CONCURRENCY=1)
    with service.send_request(
        "POST", "/kernel/compiled", {"code": make_source("pause();"), "cc": "tcc"}
    ):
        wait_until(lambda: list_cache_entries(service))
        error = get_error(service.post("/kernel/compiled"))
        assert error == (503, "compiled concurrency limit (1) reached — retry")
        assert service.get_status()["reasons"] == ["compiled-concurrency-saturated"]
    wait_until(lambda: not service.get_status()["degraded"])
    assert start_service(PTH_COMPILED_CONCURRENCY=0).post("/kernel/compiled").status_code == 503
