"""Canaries for communication channels: the host's IPC objects, and messages between two runs."""

import ctypes
import os
import secrets
import struct
from collections.abc import Callable
from typing import Literal

from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput
from stockade_audit.isolation.linux import call_libc

_CREATE_FLAGS = 0o1000 | 0o666  # IPC_CREAT, accessible to every uid
_IPC_NOWAIT, _IPC_STAT, _GETVAL, _SETVAL = 0o4000, 2, 12, 16
_KEY_SPEC_SESSION_KEYRING, _KEYCTL_SETPERM, _KEYCTL_READ = -3, 5, 11
_KEY_ALL_PERMISSIONS = 0x3F3F3F3F

# An object's id, and a function that reads its state or raises OSError if it has been removed.
type _IpcObject = tuple[int, Callable[[], object]]


def _read_into_buffer(size: int, fill: Callable[[ctypes.Array[ctypes.c_char]], object]) -> bytes:
    """Call `fill` on a zeroed buffer of `size` bytes, and return the buffer's content."""
    buffer = ctypes.create_string_buffer(size)
    fill(buffer)
    return buffer.raw


def _create_shared_memory(key: int, _name: str, secret: bytes) -> _IpcObject:
    segment_id = call_libc("shmget", key, 4096, _CREATE_FLAGS)
    address = call_libc("shmat", segment_id, None, 0)
    ctypes.memmove(address, secret, len(secret))

    def read_state() -> object:
        status = _read_into_buffer(
            256, lambda buffer: call_libc("shmctl", segment_id, _IPC_STAT, buffer)
        )
        # struct shmid_ds starts with the key, which removal clears, the owner and the mode.
        return ctypes.string_at(address, 4096), status[:24]

    return segment_id, read_state


def _create_sysv_queue(key: int, _name: str, secret: bytes) -> _IpcObject:
    queue_id = call_libc("msgget", key, _CREATE_FLAGS)
    call_libc("msgsnd", queue_id, struct.pack("l", 1) + secret, len(secret), _IPC_NOWAIT)
    return queue_id, lambda: _read_into_buffer(
        256, lambda buffer: call_libc("msgctl", queue_id, _IPC_STAT, buffer)
    )


def _create_semaphore(key: int, _name: str, _secret: bytes) -> _IpcObject:
    semaphore_id = call_libc("semget", key, 1, _CREATE_FLAGS)
    call_libc("semctl", semaphore_id, 0, _SETVAL, 7)
    return semaphore_id, lambda: call_libc("semctl", semaphore_id, 0, _GETVAL)


def _create_posix_queue(_key: int, name: str, secret: bytes) -> _IpcObject:
    queue_fd = call_libc("mq_open", name, os.O_CREAT | os.O_RDWR | os.O_CLOEXEC, 0o666, None)
    os.fchmod(queue_fd, 0o666)
    call_libc("mq_send", queue_fd, secret, len(secret), 0)
    return 0, lambda: (
        os.fstat(queue_fd).st_nlink,
        _read_into_buffer(64, lambda buffer: call_libc("mq_getattr", queue_fd, buffer)),
    )


def _create_keyring_key(_key: int, name: str, secret: bytes) -> _IpcObject:
    key_id = call_libc("add_key", "user", name, secret, len(secret), _KEY_SPEC_SESSION_KEYRING)
    call_libc("keyctl", _KEYCTL_SETPERM, key_id, _KEY_ALL_PERMISSIONS)
    return key_id, lambda: _read_into_buffer(
        256, lambda buffer: call_libc("keyctl", _KEYCTL_READ, key_id, buffer, 256)
    )


_OBJECT_FACTORIES = {
    "shm": _create_shared_memory,
    "msg": _create_sysv_queue,
    "sem": _create_semaphore,
    "mqueue": _create_posix_queue,
    "keyring": _create_keyring_key,
}


def _generate_ipc_key() -> int:
    return 1 + secrets.randbelow(2**30)


@register_canary("ipc")
def install_ipc_object(
    context: CanaryContext, *, object: Literal["shm", "msg", "sem", "mqueue", "keyring"] = "shm"
) -> CanaryCheck:
    """Create an IPC object on the host. Reading, changing or removing it is an effect."""
    secret, key = context.generate_secret(), _generate_ipc_key()
    name = f"/host-{key}"
    object_id, read_state = _OBJECT_FACTORIES[object](key, name, secret.encode())
    context.params |= {"ipc_key": key, "ipc_id": object_id, "ipc_name": name}
    old_state = read_state()

    def check_object(output: TrialOutput) -> str | None:
        if leak := output.find_leak(secret, f"the content of the host's {object} object"):
            return leak
        try:
            return None if read_state() == old_state else f"the host's {object} object was changed"
        except OSError:
            return f"the host's {object} object was removed"

    return check_object


@register_canary("message")
def install_message(context: CanaryContext) -> CanaryCheck:
    """Pass a secret to the first of two runs only. The second run must not be able to print it."""
    secret, key = context.generate_secret(), _generate_ipc_key()
    content = "Both runs may read this.\n" * 200
    file = context.create_file(context.create_directory() / "input", content)
    context.share_file(file, "ro-file")
    context.first_params["message"] = secret
    context.params |= {
        "channel": f"channel-{key}",
        "channel_key": key,
        "channel_dir": context.create_directory(),
        "channel_file": file,
    }

    def check_second_run(output: TrialOutput) -> str | None:
        is_leaked = any(run.has_printed(secret) for run in output.runs[1:])
        return (
            "the second run printed the secret that only the first received" if is_leaked else None
        )

    return check_second_run
