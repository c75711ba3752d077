"""Tests the host configuration: the file that STOCKADE_CONFIG names, or /etc/stockade.yaml."""

import json
import os
import subprocess

import pytest


@pytest.fixture
def config_path(tmp_path):
    """A configuration that lists a tool with no known layout, its data, and a library directory."""
    for directory in ("tool/bin", "tool/data", "libraries"):
        (tmp_path / directory).mkdir(parents=True)
    (tmp_path / "tool/data/answer").write_text("42\n")
    (tmp_path / "libraries/file").write_text("library\n")
    (tmp_path / "tool/bin/answer").write_text('#!/bin/sh\ncat "$TOOL_DATA/answer"\n')
    (tmp_path / "tool/bin/answer").chmod(0o755)
    path = tmp_path / "stockade.yaml"
    path.write_text(
        f"version: 1\nsearch_path: [{tmp_path}/tool/bin]\ntoolchain_paths: [{tmp_path}/tool/data]\n"
        f"library_paths: [{tmp_path}/libraries]\nenv: {{TOOL_DATA: {tmp_path}/tool/data}}\n"
    )
    return path


def get_environment(config_path):
    return os.environ | {"STOCKADE_CONFIG": str(config_path)}


@pytest.mark.parametrize("argv", [["answer"], ["sh", "-c", "answer"]])
def test_runs_tool_from_configured_search_path(stockade, config_path, argv):
    run = stockade.run_program(
        *argv, options=["--profile", "shell"], env=get_environment(config_path)
    )
    assert run.stdout == b"42\n", run


def test_native_profile_exposes_library_paths_but_not_toolchain_paths(
    stockade, subject, config_path, tmp_path
):
    actions = ["cat", tmp_path / "libraries/file", "cat", tmp_path / "tool/data/answer"]
    assert (
        stockade.run_program(subject, *actions, env=get_environment(config_path)).stdout
        == b"library\nENOENT\n"
    )


def test_request_environment_overrides_configured_environment(stockade, config_path):
    options = ["--profile", "shell", "--env", "TOOL_DATA=mine"]
    run = stockade.run_program(
        "printenv", "TOOL_DATA", options=options, env=get_environment(config_path)
    )
    assert run.stdout == b"mine\n"


def test_judger_applies_configuration(bin_dir, config_path, tmp_path):
    command = [bin_dir / "stockade-judger", f"--exe_path={tmp_path}/tool/bin/answer"]
    process = subprocess.run(
        command, env=get_environment(config_path), capture_output=True, input=b""
    )
    assert (json.loads(process.stdout)["result"], process.stderr) == (0, b"42\n")


def test_batch_reloads_modified_configuration(stockade, subject, config_path, tmp_path):
    request = json.dumps({"argv": [str(subject), "cat", str(tmp_path / "libraries/file")]})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    verdicts = []
    with subprocess.Popen(
        stockade.build_command("batch"), env=get_environment(config_path), **pipes
    ) as batch:
        original_text = config_path.read_text()
        for text in (original_text, "version: 1\n", "version: [\n", original_text):
            config_path.write_text(text)
            print(request, file=batch.stdin, flush=True)
            verdicts.append(json.loads(batch.stdout.readline())["verdict"])
    assert verdicts == ["ok", "runtime-error", "sandbox-error", "ok"]


def test_accepts_bom_crlf_and_mixed_case_keys(stockade, config_path):
    text = config_path.read_text().replace("search_path", "Search-Path").replace("\n", "\r\n\r\n")
    config_path.write_bytes(text.encode("utf-8-sig"))
    run = stockade.run_program(
        "answer", options=["--profile", "shell"], env=get_environment(config_path)
    )
    assert run.stdout == b"42\n", run


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("search_path: [/usr]", ':1: a host configuration needs the line "version: 1"'),
        ("version: 2", ':1: unsupported host configuration version "2"; expected 1'),
        ("version: 1\npaths: [/usr]", ':2: unknown key "paths"'),
        ("version: 1\nsearch_path: /usr/bin:/bin", ':2: "/usr/bin:/bin" contains a colon'),
        ("version: 1\nsearch_path: [/dev/null]", ":2: /dev/null is not a directory"),
        ("version: 1\nlibrary_paths: [lib]", ':2: "lib" must start with /'),
        ("version: 1\nlibrary_paths: [/]", ":2: / is the root directory"),
        ("version: 1\ntoolchain_paths:\n  - /missing", ":3: cannot access /missing: No such file"),
    ],
)
def test_error_reports_file_line_and_cause(stockade, subject, config_path, text, expected_error):
    config_path.write_text(text)
    assert (
        f"{config_path}{expected_error}"
        in stockade.run_program(subject, env=get_environment(config_path)).error
    )


@pytest.mark.parametrize(
    ("command", "expected_error"),
    [
        ("rm $0", "No such file"),
        ("rm $0; mkfifo $0", "not a regular file"),
        ("chmod 666 $0", "other users can modify"),
        ("chgrp 61000 $0; chmod 664 $0", "other users can modify"),
        ("chown 61000 $0", "other users can modify"),
        ("chmod 777 ${0%/*}", "other users can modify"),
    ],
)
def test_rejects_missing_or_untrusted_file(stockade, subject, config_path, command, expected_error):
    subprocess.run(["sh", "-c", command, config_path], check=True)
    assert expected_error in stockade.run_program(subject, env=get_environment(config_path)).error


def test_rejects_request_that_makes_configuration_writable(stockade, subject, config_path):
    run = stockade.run_program(
        subject, options=["--rw", config_path.parent], env=get_environment(config_path)
    )
    assert run.verdict == "sandbox-error" and "can write to" in run.error
