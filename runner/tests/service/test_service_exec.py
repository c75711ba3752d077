import os
import uuid
from pathlib import Path

import pytest
from service_support import (
    find_processes,
    generate_marker,
    get_error,
    read_process_status,
    wait_until,
)


def test_string_command_runs_in_bash(service):
    result = service.run_command("echo $((6*7)); echo é >&2; exit 3")
    assert uuid.UUID(result.pop("execId")).version == 4
    assert result == {
        "stdout": "42\n",
        "stderr": "é\n",
        "exitCode": 3,
        "signal": None,
        "timedOut": False,
    }


def test_array_command_runs_without_shell(service):
    assert service.run_command(["printf", "%s|", "$HOME", "", "a b"])["stdout"] == "$HOME||a b|"


def test_standard_input_is_empty(service):
    assert service.run_command(["wc", "-c"])["stdout"] == "0\n"


def test_result_header_contains_verdict(service):
    header = service.post("/exec", {"cmd": ["false"]}).headers["Stockade-Result"]
    assert header.startswith("verdict=runtime-error, cpu_time_us=")


def test_reports_terminating_signal(service):
    result = service.run_command("kill -TERM $$")
    assert (result["exitCode"], result["signal"]) == (143, "SIGTERM")


def test_reports_forbidden_syscall_name(service):
    result = service.run_command(["unshare", "--user", "true"])
    assert (result["exitCode"], result["signal"]) == (159, "SIGSYS")
    assert result["stderr"].endswith("stockade: forbidden system call: unshare\n")


@pytest.mark.parametrize("field", ["timeoutMs", "timeout"])
def test_timeout_kills_process_tree_and_returns_output(service, field):
    marker = generate_marker()
    result = service.run_command(
        ["sh", "-c", f"echo hi; setsid sleep {marker} & wait"], **{field: 700}
    )
    assert (result["exitCode"], result["signal"], result["timedOut"]) == (137, "SIGKILL", True)
    assert result["stdout"] == "hi\n"
    assert not find_processes(marker)


def test_excessive_timeout_is_capped_without_error(service):
    assert service.run_command(["true"], timeoutMs=1e300)["exitCode"] == 0


@pytest.mark.parametrize(("stream", "field"), [(1, "stdout"), (2, "stderr")])
def test_exceeding_output_limit_kills_command(service, stream, field):
    result = service.run_command(f"yes >&{stream}", **{f"max{field.title()}Bytes": 5.9})
    assert result[field] == "y\ny\ny"
    assert result["truncated"] == {"field": field, "originalLen": 5, "keptLen": 5}
    assert (result["exitCode"], result["timedOut"]) == (137, False)


def test_output_at_limit_is_not_truncated(service):
    result = service.run_command(["head", "-c", "4194304", "/dev/zero"], maxStdoutBytes=4194304)
    assert (len(result["stdout"]), result["exitCode"], "truncated" in result) == (4194304, 0, False)


def test_output_limit_counts_utf16_units_and_splits_no_character(service):
    result = service.run_command(["printf", "é😀😀x"], maxStdoutBytes=4)
    assert (result["stdout"], result["truncated"]["keptLen"]) == ("é😀", 3)


def test_invalid_utf8_is_replaced(service):
    data = b"a\xff\x00\xed\xa0\x80\xc0\xaf\xf4\x90\xe2\x82b\xf0\x9f\x98"
    escaped = "".join(f"\\{byte:03o}" for byte in data)
    assert service.run_command(["printf", escaped])["stdout"] == data.decode(errors="replace")


def test_missing_program_returns_exit_code_127(service):
    result = service.run_command(["no-such-program"])
    assert result["exitCode"] == 127
    assert result["stderr"].startswith("spawn error: ")


def test_host_program_is_not_mounted_into_sandbox(service, tmp_path):
    script = tmp_path / "private"
    script.write_text("#!/bin/sh\necho ran\n")
    script.chmod(0o755)
    assert service.run_command([str(script)])["exitCode"] == 127
    assert service.run_command(["private"], env={"PATH": str(tmp_path)})["exitCode"] == 127


def test_workspace_program_runs_by_relative_path(service):
    service.run_command("printf '#!/bin/sh\\necho ran\\n' >tool && chmod +x tool")
    assert service.run_command(["./tool"])["stdout"] == "ran\n"


@pytest.mark.parametrize(
    "fields",
    [
        *({"cmd": cmd} for cmd in (None, "", [], [""], ["a", 1], 7, "a\0b", ["a", "\0"])),
        *({"cwd": cwd} for cwd in ("", 7, "/\0")),
        *({"env": env} for env in ([], {"A": 1}, {"": "x"}, {"A=B": "x"}, {"A": "\0"}, {"\0": ""})),
        *({"timeoutMs": ms} for ms in (0, -1, "5", True)),
        *({"maxStdoutBytes": size} for size in (0, 0.5, 4194305, "1")),
        {"maxStderrBytes": 0},
        {"stream": "yes"},
        {"mode": "fast"},
        {"mode": "stream", "stream": False},
        {"mode": "sync", "stream": True},
        {"profile": "host"},
        {"pathMapping": {}},
        {"pty": {"rows": 1}},
    ],
    ids=repr,
)
def test_invalid_field_returns_400(service, fields):
    assert service.post("/exec", {"cmd": "true", **fields}).status_code == 400


def test_optional_fields_are_accepted(service):
    assert (
        service.run_command("true", mode="sync", profile="sandbox-untrusted", new=1)["exitCode"]
        == 0
    )


def test_environment_contains_only_allowed_variables(start_service):
    service = start_service(TZ="Asia/Tokyo", OTHER="x", OPENAI_API_KEY="key")
    requested = {"A": "b=c", "LANG": "C", "DATABASE_URL": "x", "PTH_EXECUTION_GRANT_SECRET": "x"}
    lines = service.run_command(["env"], env=requested)["stdout"].splitlines()
    actual = dict(line.split("=", 1) for line in lines)
    assert len(actual) == len(lines)
    assert (actual["TZ"], actual["A"], actual["LANG"], actual["HOME"]) == (
        "Asia/Tokyo",
        "b=c",
        "C",
        "/box",
    )
    assert not {"OTHER", "PORT", "OPENAI_API_KEY", "DATABASE_URL"} & set(actual)
    assert not any("SECRET" in name or "TOKEN" in name for name in actual)


def test_workload_inherits_only_standard_streams(service):
    assert service.run_command(["ls", "/proc/self/fd"])["stdout"].split() == ["0", "1", "2", "3"]


def test_workloads_have_uid_2001_and_distinct_host_uids(service):
    assert service.run_command("id -u; id -g")["stdout"] == "2001\n2001\n"
    marker = generate_marker()
    exec_ids = [service.start_command(["sleep", marker]) for _ in range(3)]
    wait_until(lambda: len(find_processes(marker)) == 3)
    uids = {read_process_status(pid)["Uid"].split()[0] for pid in find_processes(marker)}
    for exec_id in exec_ids:
        service.post_json(f"/exec/{exec_id}/cancel")
    assert len(uids) == 3
    assert not uids & {"0", "2001"}


def test_workload_uid_and_gid_are_configurable(start_service):
    service = start_service(PTH_WORKLOAD_UID=3000, PTH_WORKLOAD_GID=3001)
    result = service.run_command("id -u; id -g; cd && touch note && pwd")
    assert result["stdout"] == "3000\n3001\n/home/workload\n"


def test_limits_are_configurable(start_service):
    result = start_service(STOCKADE_MEMORY="32m").run_command(
        ["sh", "-c", "tail /dev/zero; exit 0"]
    )
    assert result["exitCode"] == 137
    assert result["stderr"].endswith("stockade: memory-limit\n")


def test_extra_paths_are_mounted_read_only(start_service, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/f").write_text("shown")
    result = start_service(STOCKADE_PATHS=tmp_path / "data").run_command(
        f"cd {tmp_path}/data; cat f; rm f"
    )
    assert (result["stdout"], result["exitCode"]) == ("shown", 1)


def test_result_is_readable_until_ttl_expires(service, start_service):
    result = service.run_command("echo kept")
    exec_id = result["execId"]
    assert service.get(f"/exec/{exec_id}").json() == {
        "status": "done",
        "execId": exec_id,
        "result": result,
    }
    assert service.post_json(f"/exec/{exec_id}/cancel") == {"ok": True}
    short_ttl_service = start_service(STOCKADE_RESULT_TTL_MS=100)
    exec_id = short_ttl_service.run_command("true")["execId"]
    wait_until(lambda: short_ttl_service.get(f"/exec/{exec_id}").status_code == 404)


@pytest.mark.parametrize("exec_id", [str(uuid.UUID(int=1)), "x", "a" * 500])
def test_unknown_exec_id_returns_404(service, exec_id):
    path = f"/exec/{exec_id}"
    for response in (
        service.get(path),
        service.get(f"{path}/stream"),
        service.post(f"{path}/cancel"),
    ):
        assert get_error(response) == (404, "job not found")


def test_cancel_kills_streaming_command(service):
    marker = generate_marker()
    exec_id = service.start_command(["sleep", marker])
    assert service.get(f"/exec/{exec_id}").json() == {"status": "running", "execId": exec_id}
    wait_until(lambda: find_processes(marker))
    assert service.post_json(f"/exec/{exec_id}/cancel") == {"ok": True}
    result = service.wait_for_result(exec_id)
    assert (result["exitCode"], result["signal"], result["timedOut"]) == (137, "SIGKILL", False)
    assert not find_processes(marker)


def start_gated_command(service, before, after):
    """Start a command that runs `before`, waits for a file, and runs `after`.

    Return its id and the path of that file.
    """
    gate_file = service.workspaces / generate_marker()
    command = f"{before}; until [ -e {gate_file} ]; do sleep .01; done; {after}"
    return service.start_command(command), gate_file


def test_late_subscriber_receives_backlog_then_live_output(service):
    exec_id, gate_file = start_gated_command(
        service, r"printf 'one\342\202'", r"printf '\254two'; exit 4"
    )
    with service.open_event_stream(exec_id) as early:
        assert next(early) == ("output", {"stream": "stdout", "data": "one"})
        with service.open_event_stream(exec_id) as disconnecting:
            assert next(disconnecting)[1]["data"] == "one"
        with service.open_event_stream(exec_id) as late:
            assert next(late)[1]["data"] == "one"
            gate_file.touch()
            expected_events = [
                ("output", {"stream": "stdout", "data": "€two"}),
                ("done", {"exitCode": 4, "signal": None, "timedOut": False}),
            ]
            assert list(late) == list(early) == expected_events


def test_finished_command_replays_stdout_then_stderr(service):
    exec_id = service.run_command("echo err >&2; yes € | head -n 300000")["execId"]
    with service.open_event_stream(exec_id) as stream:
        *output, error, done = stream
    assert "".join(payload["data"] for _, payload in output) == "€\n" * 300000
    assert (error[1], done[0]) == ({"stream": "stderr", "data": "err\n"}, "done")
    headers = service.get(f"/exec/{exec_id}/stream").headers
    assert (headers["cache-control"], headers["x-accel-buffering"]) == ("no-cache", "no")


def test_stalled_subscriber_does_not_block_result_expiry(start_service):
    service = start_service(STOCKADE_RESULT_TTL_MS=300)
    exec_id, gate_file = start_gated_command(service, "true", "head -c 4000000 /dev/zero")
    with service.send_request("GET", f"/exec/{exec_id}/stream") as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        gate_file.touch()
        wait_until(lambda: service.get(f"/exec/{exec_id}").status_code == 404)


def test_client_disconnect_kills_command(service):
    marker = generate_marker()
    with service.send_request("POST", "/exec", {"cmd": ["sleep", marker], "timeoutMs": 600000}):
        wait_until(lambda: find_processes(marker))
    wait_until(lambda: not find_processes(marker))


def test_exceeding_max_jobs_returns_429(start_service):
    service = start_service(STOCKADE_MAX_JOBS=1)
    exec_id = service.start_command(["sleep", "60"])
    response = service.post("/exec", {"cmd": "true"})
    assert (response.status_code, response.headers["retry-after"]) == (429, "1")
    service.post_json(f"/exec/{exec_id}/cancel")
    service.wait_for_result(exec_id)
    assert service.run_command("true")["exitCode"] == 0


def test_command_runs_in_cwd_and_other_workspaces_are_hidden(service):
    for name in ("a", "b"):
        (service.workspaces / name).mkdir()
    (service.workspaces / "link").symlink_to("a")
    for cwd in (f"{service.workspaces}/a", f"{service.workspaces}/link", "b/../a"):
        result = service.run_command("pwd; ls ..; echo x >>made", cwd=cwd)
        assert result["stdout"] == f"{service.workspaces}/a\na\n"
    assert (service.workspaces / "a/made").read_text() == "x\nx\nx\n"
    assert service.run_command(["pwd"])["stdout"] == f"{service.workspaces}\n"


@pytest.mark.parametrize("stream", [False, True])
def test_invalid_cwd_returns_400(start_service, stream):
    service = start_service()
    root = service.workspaces
    Path(f"{root}-2").mkdir()
    (root / "out").symlink_to(service.directory)
    (root / "loop").symlink_to("loop")
    outside = f"cwd must be within workspaces root: {root}"
    for cwd, text in {
        f"{root}/none": f"cwd does not exist: {root}/none",
        f"{root}/loop": f"cwd cannot be resolved: {root}/loop",
        **dict.fromkeys([f"{root}/..", f"{root}-2", f"{root}/out", ".."], outside),
    }.items():
        response = service.post("/exec", {"cmd": "true", "cwd": cwd, "stream": stream})
        assert get_error(response) == (400, text)


@pytest.fixture
def copying_service(start_service, tmp_path):
    (tmp_path / "private").mkdir()
    yield start_service(PTH_EXEC_PRIVATE_ROOT=tmp_path / "private", PTH_WORKSPACE_OWNER_UID=1234)
    assert not list((tmp_path / "private").iterdir())


def test_private_copy_is_created_and_copied_back(copying_service, tmp_path):
    root = copying_service.workspaces
    (root / "dir").mkdir()
    (root / "dir/old").write_text("old\n")
    (root / "kept").write_text("kept")
    result = copying_service.run_command(
        "pwd; stat -c %a .; echo new >>dir/old; rm kept; mkdir d; echo x >d/f"
    )
    assert result["stdout"] == f"{tmp_path}/private/{result['execId']}\n700\n"
    assert (root / "dir/old").read_text() == "old\nnew\n"
    assert (root / "kept").read_text() == "kept"
    for name in ("d", "d/f", "dir/old"):
        assert ((root / name).stat().st_uid, (root / name).stat().st_gid) == (1234, 1000)


def test_copy_back_skips_unmodified_files(copying_service):
    shared = copying_service.workspaces / "shared"
    shared.write_text("first")
    exec_id = copying_service.start_command(["sleep", "60"])
    shared.write_text("second")
    copying_service.post_json(f"/exec/{exec_id}/cancel")
    copying_service.wait_for_result(exec_id)
    assert shared.read_text() == "second"


def test_private_copy_follows_no_link_and_skips_special_files(copying_service, tmp_path):
    root, outside = copying_service.workspaces, tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("private")
    (root / "to-dir").symlink_to(outside)
    (root / "to-file").symlink_to(outside / "file")
    (root / "hard").hardlink_to(outside / "file")
    (root / "set-id").touch()
    (root / "set-id").chmod(0o6755)
    os.mkfifo(root / "fifo")
    result = copying_service.run_command(
        "cat to-file to-dir/file; ls fifo; stat -c %a set-id; touch set-id; mkfifo pipe;"
        "rm to-dir to-file; mkdir to-dir d; echo x | tee to-dir/file to-file hard >/dev/null;"
        "ln -s /etc absolute; ln -s ../.. d/up; ln -s .. d/top; ln -s d/top/.. sneaky;"
        "ln -s ../hard d/fine"
    )
    assert result["stdout"] == "755\n"
    assert (outside / "file").read_text() == "private"
    assert (root / "to-dir/file").read_text() == (root / "d/fine").read_text() == "x\n"
    assert (root / "set-id").stat().st_mode & 0o7777 == 0o755
    assert not any(os.path.lexists(root / n) for n in ("absolute", "d/up", "sneaky", "pipe"))


def test_copy_back_reports_failure_and_copies_other_files(copying_service):
    (copying_service.workspaces / "dir").mkdir()
    result = copying_service.run_command("rmdir dir; touch a dir z")
    assert result["exitCode"] == 0
    assert result["stderr"].startswith("workspace sync-back failed: ")
    assert (copying_service.workspaces / "a").exists()
    assert (copying_service.workspaces / "z").exists()


def test_deeply_nested_private_copy_is_removed(copying_service):
    result = copying_service.run_command("mkdir -p $(printf 'd/%.0s' {1..1000})")
    assert "workspace sync-back failed: " in result["stderr"]


def test_private_copy_failure_returns_500(start_service, tmp_path):
    status, text = get_error(
        start_service(PTH_EXEC_PRIVATE_ROOT=tmp_path / "missing").post("/exec", {"cmd": "true"})
    )
    assert (status, text.partition(": ")[0]) == (500, "workspace prepare failed")


def test_job_directories_are_removed_below_symlinked_roots(start_service, tmp_path):
    for name in ("private", "compiled"):
        (tmp_path / name).mkdir()
        (tmp_path / f"{name}-link").symlink_to(name)
    service = start_service(
        PTH_EXEC_PRIVATE_ROOT=tmp_path / "private-link",
        PTH_COMPILED_CACHE_DIR=tmp_path / "compiled-link",
    )
    assert service.run_command("mkdir -p a/b/c")["exitCode"] == 0
    assert not service.post_json("/kernel/compiled", {"code": "int main( {"})["ok"]
    assert not [*(tmp_path / "private").iterdir(), *(tmp_path / "compiled").iterdir()]
