"""Boots a Debian kernel under QEMU, with systemd, pure cgroup v2 and a piped core_pattern.

The guest's root file system is an overlay of the host's root (read-only), the unpacked systemd
packages, and a tmpfs as the writable layer. The guest has no network device.
"""

import lzma
import shlex
import shutil
import subprocess
from pathlib import Path

import debian

# In dependency order. A module that is built into the kernel has no file, and is skipped.
KERNEL_MODULES = [
    *("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci"),
    *("netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "overlay"),
]
SYSTEM_PACKAGES = ["systemd", "dbus", "dbus-daemon", "libpam-systemd", "login"]
SHARED_DIRECTORY = Path(
    "/var/lib/guest-share"
)  # the mount point of the directory shared with the host
CRASH_LOG = Path("/run/crashes")

INIT_SCRIPT = """#!/busybox sh
set -e
for module in {modules}; do [ ! -f /$module.ko ] || /busybox insmod /$module.ko; done
options=trans=virtio,version=9p2000.L,msize=512000
/busybox mkdir /host /packages /writes /new
/busybox mount -t 9p -o $options,ro,cache=loose host /host
/busybox mount -t 9p -o $options,ro,cache=loose packages /packages
/busybox mount -t tmpfs none /writes
/busybox mkdir /writes/work
/busybox cp -a /files /writes/upper
/busybox mount -t overlay -o lowerdir=/packages:/host,upperdir=/writes/upper,workdir=/writes/work \\
    none /new
for directory in tmp var/tmp; do /busybox mount -t tmpfs none /new/$directory; done
for directory in {preserved}; do
    /busybox mkdir -p "/new$directory"
    /busybox mount -t overlay \\
        -o "lowerdir=/host$directory,upperdir=$(/busybox mktemp -dp /writes)" \\
        -o "workdir=$(/busybox mktemp -dp /writes)" none "/new$directory"
done
/busybox mkdir -p /new{share}
/busybox mount -t 9p -o $options share /new{share}
/busybox rm -f /new/.dockerenv /new/etc/fstab /new/etc/motd
/busybox grep -q ^messagebus: /new/etc/passwd || {{
    echo messagebus:x:60999:60999::/:/bin/false >>/new/etc/passwd
    echo messagebus:x:60999: >>/new/etc/group
}}
echo guest:x:{uid}:{uid}::/tmp:/bin/sh >>/new/etc/passwd
echo guest:x:{uid}: >>/new/etc/group
echo 'guest:*:1::::::' >>/new/etc/shadow
exec /busybox switch_root /new /usr/lib/systemd/systemd --unit=guest.target
"""
GUEST_UID = 61234
PAM_STACK = """auth required pam_permit.so
account required pam_permit.so
session required pam_loginuid.so
session optional pam_systemd.so
"""

# Files added to the guest's root. guest.target depends on no host service, so none starts.
GUEST_FILES = {
    "etc/systemd/system/guest.target": "[Unit]\nRequires=guest-login.service\n",
    **{
        f"etc/systemd/system/{name}.target": "[Unit]\nDefaultDependencies=no\n"
        for name in ("sysinit", "basic")
    },
    "etc/systemd/system/guest-login.service": """[Unit]
Wants=dbus.socket dbus.service systemd-logind.service systemd-journald.service
After=dbus.service systemd-logind.service systemd-journald.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
ExecStart=/bin/login -f root
StandardInput=tty
TTYPath=/dev/ttyS0
""",
    "etc/systemd/system.conf.d/slow.conf": "[Manager]\nDefaultTimeoutStartSec=600\n",
    "etc/machine-id": "0123456789abcdef0123456789abcdef\n",
    "etc/pam.d/login": PAM_STACK,
    "etc/pam.d/systemd-user": PAM_STACK,
    "usr/local/sbin/record-crash": f'#!/bin/sh\necho "$1 $(wc -c)" >>{CRASH_LOG}\n',
    "root/.bash_profile": f"""
echo '|/usr/local/sbin/record-crash %e' >/proc/sys/kernel/core_pattern
echo 64 >/proc/sys/kernel/core_pipe_limit  # so a crashing process waits for the helper
(. {SHARED_DIRECTORY}/script) >{SHARED_DIRECTORY}/log 2>&1 </dev/null
echo $? >{SHARED_DIRECTORY}/status
exit
""",
}


def unpack_kernel(build_dir, metapackage):
    patterns = ["*/vmlinuz*", "*/kernel/fs/*", "*/kernel/net/9p/*", "*/kernel/drivers/virtio/*"]
    destination = build_dir / "debian" / metapackage
    return debian.unpack_packages(
        destination, "amd64", [metapackage], select="first-dependency", member_patterns=patterns
    )


def _create_initrd(shared_directory, kernel_root, preserved_directories):
    initramfs = shared_directory / "initramfs"
    for name, text in GUEST_FILES.items():
        (initramfs / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (initramfs / "files" / name).write_text(text)
    (initramfs / "files/usr/local/sbin/record-crash").chmod(0o755)
    (initramfs / "files/root").chmod(0o700)
    shutil.copy(shutil.which("busybox"), initramfs)
    for name in KERNEL_MODULES:
        for module in kernel_root.rglob(f"{name}.ko*"):
            content = module.read_bytes()
            content = lzma.decompress(content) if module.suffix == ".xz" else content
            (initramfs / f"{name}.ko").write_bytes(content)
    preserved = shlex.join(map(str, preserved_directories))
    script = INIT_SCRIPT.format(
        modules=" ".join(KERNEL_MODULES), preserved=preserved, share=SHARED_DIRECTORY, uid=GUEST_UID
    )
    (initramfs / "init").write_text(script)
    (initramfs / "init").chmod(0o755)
    pack_command = "find . | busybox cpio -o -H newc >../initrd"
    subprocess.run(pack_command, shell=True, cwd=initramfs, check=True, capture_output=True)
    return shared_directory / "initrd"


def run_in_login_shell(
    script, *, kernel_root, system_root, shared_directory, preserved_directories, timeout_s
):
    """Run `script` in root's login shell, and return its exit status and output.

    If the script did not finish, return None and the console output. The guest mounts
    `shared_directory` at SHARED_DIRECTORY. Its /tmp and /var/tmp are empty except for
    `preserved_directories`.
    """
    (shared_directory / "script").write_text(script)
    kernel_options = "console=ttyS0 loglevel=1 panic=-1 cgroup_no_v1=all mitigations=off"
    command = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot"]
    command += ["-serial", "stdio", "-accel", "tcg", "-cpu", "Nehalem", "-m", "6G", "-smp", "2"]
    command += ["-kernel", next(kernel_root.rglob("vmlinuz*")), "-append", kernel_options]
    command += ["-initrd", _create_initrd(shared_directory, kernel_root, preserved_directories)]
    for tag, path, options in (
        ("host", "/", ",readonly=on,multidevs=remap"),
        ("packages", system_root, ",readonly=on"),
        ("share", shared_directory, ""),
    ):
        command += ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none{options}"]
    with (shared_directory / "console").open("wb") as console:
        subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=console, stderr=console, timeout=timeout_s
        )
    has_finished = (shared_directory / "status").exists()
    output = (shared_directory / ("log" if has_finished else "console")).read_text(errors="replace")
    return int((shared_directory / "status").read_text()) if has_finished else None, output
