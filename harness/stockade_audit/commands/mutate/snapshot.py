"""The externally observable state of a sandbox, as text that is identical for identical runs."""

import hashlib
import os
import re
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

from stockade_audit.evidence import processes
from stockade_audit.isolation import cgroups
from stockade_audit.isolation.mountinfo import read_mounts
from stockade_audit.seccomp import kernel

type Snapshot = dict[str, str]
type _SnapshotItems = Iterator[tuple[str, str]]

_STATUS_FIELD = re.compile(
    "Umask|[UG]id|Groups|Cap.*|NoNewPrivs|Seccomp.*|Sig(Ign|Cgt)|Cpus_allowed"
)
_PROC_FILES = ("limits", "uid_map", "gid_map", "setgroups", "oom_score_adj", "personality")
_CGROUP_SETTING = re.compile(r".*(limit_in_bytes|\.max|\.high|swappiness|oom_control|oom\.group)")
_RUNNER_STATE_DIRECTORY = Path("/run/stockade")
_FIRST_SLOT_UID = 0x70000000
_STAT_SESSION, _STAT_TTY, _STAT_NICE, _STAT_POLICY = 6, 7, 19, 41  # fields of /proc/PID/stat

# Calls whose whole effect is in a snapshot or in the run's result, and calls with no side effect.
# Any other (a Landlock rule, a lock, a parent-death signal, a keyring) never counts as equivalent.
_OBSERVABLE_CALL = re.compile(
    r"\w+ ("
    r"(open|openat2?|open_tree|close|close_range|dup3?|dup2|fcntl|pipe2|eventfd2|ioctl"
    r"|read|pread64|write|pwrite64|lseek|ftruncate|readlink(at)?|getdents64|getcwd"
    r"|(newf|f)?stat(at|fs|x)?|f?access(at2?)?|mkdir(at)?|mknodat|symlinkat|unlink(at)?|umask"
    r"|f?ch(own|mod)(at)?|f?chdir|chroot|u?mount2?|fsconfig|move_mount|mount_setattr|pivot_root"
    r"|setns|unshare|set(host|domain)name|setsid|setgroups|setres[ug]id|capset|prlimit64"
    r"|rt_sig(action|procmask)|sched_[gs]et\w+|seccomp|get\w*id|getrandom|sysinfo|uname"
    r"|clock_gettime|brk|mmap|munmap|mprotect|arch_prctl|set_tid_address|set_robust_list|rseq"
    r"|futex|p?poll|wait4|waitid|rt_sigtimedwait|exit|exit_group)\("
    r"|prctl\((24|38)\))"  # PR_CAPBSET_DROP and PR_SET_NO_NEW_PRIVS
)


def is_effect_observable(call_name: str) -> bool:
    """Return whether a snapshot would show every effect of skipping the call `call_name`."""
    return bool(_OBSERVABLE_CALL.match(call_name))


def _mask_identifiers(text: str) -> str:
    """Replace what varies between runs by N: inode numbers, peer groups and trial directories."""
    return re.sub(r"\[\d+\]|(?<=:)\d+$|(?<=^/range/)\w+", "N", text)


def _format_file_tree(root: Path) -> str:
    """List the name, mode and owner of each file under `root`, without entering other mounts."""
    lines, device = [], root.stat().st_dev
    for directory, subdirectories, files in os.walk(root):
        entries = {name: os.lstat(f"{directory}/{name}") for name in (".", *subdirectories, *files)}
        subdirectories[:] = [name for name in subdirectories if entries[name].st_dev == device]
        relative_path = os.path.relpath(directory, root)
        lines += [
            f"{relative_path}/{name} {stat.filemode(entry.st_mode)} {entry.st_uid}:{entry.st_gid}"
            for name, entry in entries.items()
        ]
    return "\n".join(sorted(lines))


def _list_mounts(pid: int) -> list[str]:
    """Return a line for each mount of process `pid`, without its ids and device number."""
    lines = []
    for mount in read_mounts(pid):
        fields = (
            mount.root,
            str(mount.mount_point),
            ",".join(mount.flags),
            *mount.propagation,
            mount.filesystem_type,
            mount.source,
            ",".join(mount.options),
        )
        lines.append(" ".join(map(_mask_identifiers, fields)))
    return sorted(lines)


def _read_process_state(pid: int) -> _SnapshotItems:
    """Yield the state that is recorded for both the program and the init process."""
    proc_directory = Path(f"/proc/{pid}")
    status, stat_fields = processes.read_status(pid), processes.read_stat_fields(pid)
    yield from ((name, value) for name, value in status.items() if _STATUS_FIELD.fullmatch(name))
    yield from ((name, (proc_directory / name).read_text()) for name in _PROC_FILES)
    yield "cgroup", re.sub(r"(?m)-\d+$", "-N", (proc_directory / "cgroup").read_text())
    yield "namespace pid", " ".join(status["NSpid"].split()[1:])
    yield "session leader", str(stat_fields[_STAT_SESSION] == str(pid))
    indexes = (_STAT_TTY, _STAT_NICE, _STAT_POLICY)
    yield "terminal, nice, policy", str([stat_fields[index] for index in indexes])
    yield "mounts", "\n".join(_list_mounts(pid))
    for namespace in sorted((proc_directory / "ns").iterdir()):
        is_shared = namespace.samefile(f"/proc/self/ns/{namespace.name}")
        yield f"{namespace.name} namespace", "shared" if is_shared else "private"


def _read_files_in_namespace(pid: int, namespace: str, *paths: str) -> str:
    """Return the concatenated content of `paths`, read in the `namespace` of process `pid`."""
    command = ["nsenter", f"--target={pid}", f"--{namespace}", "--preserve-credentials", "cat"]
    return subprocess.run([*command, *paths], capture_output=True, text=True).stdout


def _read_program_state(pid: int) -> _SnapshotItems:
    """Yield the state that is recorded only for the program."""
    proc_directory = Path(f"/proc/{pid}")
    yield "SigBlk", processes.read_status(pid)["SigBlk"]
    yield "environment", (proc_directory / "environ").read_text(errors="replace")
    yield "directory", str((proc_directory / "cwd").readlink())
    for fd_link in sorted((proc_directory / "fd").iterdir()):
        flags = re.findall("flags:.*", (proc_directory / "fdinfo" / fd_link.name).read_text())
        path, metadata = _mask_identifiers(str(fd_link.readlink())), fd_link.stat()
        yield f"descriptor {fd_link.name}", f"{path} {flags} {metadata.st_mode:o} {metadata.st_uid}"
    root = proc_directory / "root"
    yield "files", "shared" if root.samefile("/") else _format_file_tree(root)
    yield "filter", hashlib.sha256(repr(kernel.read_loaded_filters(pid)).encode()).hexdigest()
    uts_paths = ("/proc/sys/kernel/hostname", "/proc/sys/kernel/domainname")
    yield "uts names", _read_files_in_namespace(pid, "uts", *uts_paths)
    quota_paths = map(str, sorted(Path("/proc/sys/user").iterdir()))
    yield "namespace quotas", _read_files_in_namespace(pid, "user", *quota_paths)
    for directory in cgroups.get_process_cgroup(pid).directories:
        settings = (file for file in directory.iterdir() if _CGROUP_SETTING.fullmatch(file.name))
        yield from ((file.name, file.read_text()) for file in settings)


def _is_runner_state_accessible_to_others() -> bool:
    if not _RUNNER_STATE_DIRECTORY.exists():
        return False
    state_paths = (_RUNNER_STATE_DIRECTORY, *_RUNNER_STATE_DIRECTORY.glob("*"))
    return any(path.stat().st_mode & 0o066 for path in state_paths)


def take_snapshot(program_pid: int) -> Snapshot:
    """Record the program and its parent, but not their slot's number or the supervisor's state."""
    status = processes.read_status(program_pid)
    program_items = (*_read_process_state(program_pid), *_read_program_state(program_pid))
    snapshot = {f"program {key}": value for key, value in program_items}
    snapshot |= {f"init {key}": value for key, value in _read_process_state(int(status["PPid"]))}
    snapshot["slots accessible to others"] = str(_is_runner_state_accessible_to_others())
    host_mounts = (line for line in _list_mounts(os.getpid()) if "/run/" not in line)
    snapshot["host mounts"] = "\n".join(host_mounts)
    # Each slot has a random uid, which is masked. _FIRST_SLOT_UID means that none was generated.
    uid = status["Uid"].split()[0]
    if int(uid) <= _FIRST_SLOT_UID:
        return snapshot
    return {key: value.replace(uid, "SLOT_UID") for key, value in snapshot.items()}


def list_changed_keys(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted(key for key in before | after if before.get(key) != after.get(key))
