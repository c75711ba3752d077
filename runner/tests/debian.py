"""Debian packages that the tests unpack into the build directory, and never install."""

import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def _merge_usr(root):
    """Move /bin and the like into /usr, so that in an overlay they do not hide host symlinks."""
    for name in ("bin", "sbin", "lib", "lib64"):
        if (root / name).is_dir() and not (root / name).is_symlink():
            shutil.copytree(root / name, root / "usr" / name, symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(root / name)


def unpack_packages(destination, architecture, packages, *, select="named", member_patterns=()):
    """Extract `packages` into `destination` unless it exists, and return `destination`.

    `select` is "named" for `packages` alone, "first-dependency" for the first dependency of each
    metapackage, or "completed" to add the dependencies that the host lacks. `member_patterns`
    restricts the extracted files. apt uses private package lists, so `architecture` need not be
    configured on the host.
    """
    if destination.exists():
        return destination
    if platform.freedesktop_os_release()["ID"] != "debian":
        pytest.skip("needs Debian's package archive")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as temporary_name:
        temporary_directory = Path(temporary_name)
        for directory in ("lists/partial", "archives/partial", "root"):
            (temporary_directory / directory).mkdir(parents=True)
        settings = [
            f"APT::Architecture={architecture}",
            f"APT::Architectures={architecture}",
            f"Dir::State::Lists={temporary_directory}/lists",
            f"Dir::Cache={temporary_directory}",
            *([] if select == "completed" else ["Dir::State::Status=/dev/null"]),
            "Debug::NoLocking=true",
            "APT::Sandbox::User=root",
            "Acquire::Retries=3",
            "Acquire::Languages=none",
        ]
        options = [f"-o{setting}" for setting in settings]
        # A third-party repository may fail to update. If Debian's does, the download fails below.
        subprocess.run(["apt-get", "-qq", *options, "update"], check=False)
        if select == "first-dependency":
            queries = (["apt-cache", *options, "depends", package] for package in packages)
            packages = [subprocess.check_output(query, text=True).split()[2] for query in queries]
        action = ["download"]
        if select == "completed":
            action = ["install", "--download-only", "--reinstall", "--no-install-recommends"]
        download_command = ["apt-get", "-qq", *options, *action, *packages]
        subprocess.run(download_command, cwd=temporary_directory / "archives", check=True)
        for package in temporary_directory.glob("archives/*.deb"):
            with subprocess.Popen(
                ["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE
            ) as tar:
                extract_command = [
                    "tar",
                    "-x",
                    "-C",
                    temporary_directory / "root",
                    "--wildcards",
                    *member_patterns,
                ]
                subprocess.run(extract_command, stdin=tar.stdout, check=True)
        if select == "completed":
            _merge_usr(temporary_directory / "root")
        shutil.move(temporary_directory / "root", destination)
    return destination
