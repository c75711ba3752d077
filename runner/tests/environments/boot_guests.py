"""The `guest` stage: runs inside_guest.py under each kernel.

GUEST_SELECTION is a -k expression that replaces the default ones. GUEST_KERNEL is a directory with
the unpacked packages of another kernel to boot instead.
"""

import fcntl
import os
import shlex
import sys
from pathlib import Path

import debian
import guest
import pytest

from stockade_audit.core import paths

pytestmark = pytest.mark.skipif(
    os.uname().machine != "x86_64", reason="the guest runs the host's programs"
)

# One kernel older than Linux 6.12, which made memory.peak resettable, and one that is not.
# The values are -k expressions on the test names in inside_guest.py.
DEFAULT_SELECTIONS = {
    "linux-image-amd64": "not (slow or inspections or benchmark)",
    "linux-image-6.12-amd64": "not slow and (inspections or benchmark or containment and login)",
}
KERNELS = [os.environ["GUEST_KERNEL"]] if "GUEST_KERNEL" in os.environ else list(DEFAULT_SELECTIONS)
TIMEOUT_S = 3 * 3600 if "GUEST_SELECTION" in os.environ else 1200


@pytest.fixture
def system_root(build_dir):
    with (build_dir / "guest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        destination = build_dir / "debian/systemd"
        return debian.unpack_packages(
            destination, "amd64", guest.SYSTEM_PACKAGES, select="completed"
        )


@pytest.mark.parametrize("kernel", KERNELS)
def test_guest_tests_pass(kernel, system_root, build_dir, pytestconfig, tmp_path):
    repository = pytestconfig.rootpath
    selection = os.environ.get("GUEST_SELECTION") or DEFAULT_SELECTIONS[kernel]
    variables = {
        "PATH": os.environ["PATH"],
        "STOCKADE_BUILD_DIR": build_dir,
        "STOCKADE_CACHE_DIR": paths.get_cache_dir(),
    }
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), sys.executable]
    command += ["-m", "pytest", "--verbose", "--tb=short", "--durations=5"]
    command += ["-p", "no:hypothesispytest"]
    command += [str(Path(__file__).with_name("inside_guest.py")), "-k", selection]
    is_in_tmp = repository.is_relative_to("/tmp") or repository.is_relative_to("/var/tmp")
    exit_status, output = guest.run_in_login_shell(
        f"cd {shlex.quote(str(repository))} && {shlex.join(command)}\n",
        kernel_root=Path(kernel) if "/" in kernel else guest.unpack_kernel(build_dir, kernel),
        system_root=system_root,
        shared_directory=tmp_path,
        preserved_directories=[repository] if is_in_tmp else [],
        timeout_s=TIMEOUT_S,
    )
    print(output)
    assert exit_status == 0
