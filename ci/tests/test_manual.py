"""Runs the manual's shell blocks, in order within each page, and checks its links."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = Path(os.environ.get("STOCKADE_BUILD_DIR", REPOSITORY / "build")).resolve()
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]

# A block that contains a key is skipped. The value gives the reason, or the test that runs it.
SKIPPED_BLOCKS = {
    "sudo ci/": "would run this test recursively",
    "pip install": "ci/stages/install",
    "cmake --install": "ci/stages/install",
    "cpack ": "ci/stages/install",
    "pkg-config --cflags": "ci/stages/install",
    "--against /tmp/stockade-old": "test_bench_command.py",
    "cgroup.subtree_control": "moves the caller; test_rootless_and_runc.py runs the container's",
    "--target service": "test_service_target.py",
    "# title =": "a case, not commands",
    "$PEERS": "needs the peers",
    "docker ": "needs a container engine",
    "systemd-run": "needs a running systemd",
    "systemctl": "changes the host",
    "/usr/lib/judger": "changes the host",
}

# Shortens stockade-audit: three cases, few benchmark rounds, and mutants only listed.
AUDIT_WRAPPER = """#!/bin/sh
case $1 in
run) set -- "$@" --corpus {checkout}/corpus ;;
bench) set -- "$@" --scale 0.02 ;;
mutate) set -- "$@" --list ;;
esac
exec {real_audit} "$@"
"""
CASES = ["benign/add-numbers.c", "file-read/by-path.c", "network/tcp-loopback.c"]
SUBMISSION_SOURCE = '#include <stdio.h>\nint main(void) { return puts("3") < 0; }\n'


def extract_blocks(page):
    """Yield a script for each shell block of `page`.

    For a console block, the script has its commands with their here-documents, and compares the
    output of the last command with the block's.
    """
    for language, text in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "console":
            commands = re.findall(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|.*)", text, re.M)
            output = text.rpartition(commands[-1] + "\n")[2]
            last_command = f"diff <({commands[-1]}) - <<'EOF'\n{output}EOF\n"
            text = "\n".join([*commands[:-1], last_command])
        yield text


def build_script(page):
    return "".join(
        text for text in extract_blocks(page) if not any(key in text for key in SKIPPED_BLOCKS)
    )


def write_executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def checkout():
    """A temporary imitation of the checkout, with the files that the pages assume to exist."""
    with tempfile.TemporaryDirectory() as name:
        checkout = Path(name)
        checkout.chmod(0o755)
        for directory in ("attacks", "examples"):
            (checkout / directory).symlink_to(REPOSITORY / directory)
        programs = checkout / "build/bin"
        audit = BUILD_DIRECTORY / "bin/stockade-audit"
        write_executable(
            programs / audit.name, AUDIT_WRAPPER.format(checkout=checkout, real_audit=audit)
        )
        write_executable(programs / "sudo", '#!/bin/sh\nexec env "$@"\n')
        for program in {*(BUILD_DIRECTORY / "bin").iterdir()} - {audit}:
            (programs / program.name).symlink_to(program)
        (checkout / "my-build").symlink_to(BUILD_DIRECTORY / "bin")
        (checkout / "tmp").mkdir()
        for case in CASES:
            write_executable(
                checkout / "corpus" / case, (REPOSITORY / "attacks" / case).read_text()
            )
        write_executable(checkout / "accepted/three.c", SUBMISSION_SOURCE)
        write_executable(checkout / "accepted/three.py", "print(3)\n")
        write_executable(
            checkout / "stricter.yaml", "version: 1\nextends: python\nlimits: {memory: 128M}\n"
        )
        subprocess.run(["cc", "-o", "submission", "accepted/three.c"], cwd=checkout, check=True)
        shutil.copy(BUILD_DIRECTORY / "bin/stockade", checkout / "old-stockade")
        shutil.copy("/bin/true", checkout / "interactor")
        yield checkout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if build_script(page)], ids=lambda page: page.name
)
def test_page_commands_succeed(page, checkout):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    script = build_script(page).replace("/tmp/", f"{checkout}/tmp/").replace(":8080", f":{port}")
    script = script.replace("/usr/bin/stockade", f"{checkout}/old-stockade")
    # The comment "# exits N" marks a command that must exit with status N.
    script = re.sub(r"^(.*?) +# exits (\d).*", r"(set +e; \1; (($? == \2)))", script, flags=re.M)
    environment = os.environ | {
        "PATH": f"{checkout}/build/bin:{os.environ['PATH']}",
        "PORT": port,
        "STATE_DIRECTORY": str(checkout / "state"),
        "TMPDIR": str(checkout / "tmp"),
    }
    # Separate files, because the runner rejects a result in the same file as the program's stderr.
    with (
        (checkout / "log").open("w+", errors="replace") as log,
        (checkout / "out").open("w") as output,
    ):
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=checkout,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            start_new_session=True,
        )
        try:
            shell.wait(600)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # the service that a page started
        log.seek(0)
        assert shell.returncode == 0, log.read()[-3000:] + (checkout / "out").read_text()[-1000:]


def test_every_skip_pattern_matches_a_block():
    all_blocks = "".join(text for page in PAGES for text in extract_blocks(page))
    assert [key for key in SKIPPED_BLOCKS if key not in all_blocks] == []


def extract_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", [*PAGES, *REPOSITORY.glob("[CS]*.md")], ids=lambda page: page.name)
def test_every_link_target_exists(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in extract_anchors(target)), (
            f"{path}#{anchor}"
        )


def test_readme_links_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
