"""Moving this process into a mount namespace of its own, which bubblewrap makes.

Bubblewrap does not start the command. It would stay in between as a parent that dies of Ctrl-C,
passes no signal on and drops the session's lock. Nor does it make the mounts: it reads the whole
mount table again for each one.
"""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from remit.errors import RemitError

# These system calls have the same numbers on x86, ARM, RISC-V, POWER and s390.
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH, _AT_RECURSIVE = -100, 0x100, 0x1000, 0x8000
_OPEN_TREE_CLONE, _MOVE_MOUNT_F_EMPTY_PATH, _MOUNT_ATTR_RDONLY = 1, 4, 1
_CAP_SYS_ADMIN = 21
_SSH_INCLUDES = Path("/etc/ssh/ssh_config.d")

_libc = ctypes.CDLL(None, use_errno=True)


def find_bubblewrap(env: Mapping[str, str]) -> str:
    if sys.platform != "linux":
        raise RemitError("it works only on Linux")
    if program := shutil.which("bwrap", path=env.get("PATH")):
        return program
    raise RemitError("bwrap is not on PATH. Install the package bubblewrap")


def require_working(bubblewrap: str) -> None:
    trial = subprocess.run([bubblewrap, "--dev-bind", "/", "/", "true"], capture_output=True)
    if trial.returncode:
        raise RemitError(f"bwrap cannot run here: {os.fsdecode(trial.stderr).strip()}")


def join_new(bubblewrap: str) -> None:
    """Until its next `exec`, this process may then mount as it likes."""
    as_user = not _may_mount()
    reader, writer = os.pipe()
    options = [*["--unshare-user"] * as_user, "--dev-bind", "/", "/", "--info-fd", str(writer)]
    # The shell says when the namespace is ready, and keeps it until its input closes.
    command = [bubblewrap, *options, "/bin/sh", "-c", "echo ready >&2; read -r _"]
    with ExitStack() as stack:
        info, pipe = stack.enter_context(open(reader)), subprocess.PIPE
        holder = subprocess.Popen(command, stdin=pipe, stderr=pipe, env={}, pass_fds=[writer])
        stack.enter_context(holder)
        os.close(writer)
        assert holder.stderr
        if (said := holder.stderr.readline()) != b"ready\n":
            cause = os.fsdecode(said).strip() or "bwrap failed"
            raise RemitError(f"this system must allow user namespaces ({cause})")
        pid = json.load(info)["child-pid"]
        kinds = ("user", "mnt") if as_user else ("mnt",)
        for file in [stack.enter_context(open(f"/proc/{pid}/ns/{kind}")) for kind in kinds]:
            _checked(_libc.setns(file.fileno(), 0), file.name)
    if as_user:
        _adopt_ssh_includes()


def protect(paths: Sequence[str], alias: Path) -> None:
    """Make `paths` read-only, and their parents immovable. `alias` is an empty folder.

    A mount point cannot be renamed, but nor can a file be renamed across it, as `git mv` would.
    So parents become mount points in a second view of the files, which is then hidden.
    """
    links = set(filter(os.path.islink, paths))
    _bind("/", str(alias))
    for path in paths:
        if path not in links:
            # A peer may have deleted it just now.
            with suppress(FileNotFoundError):
                _bind(f"{alias}{path}", path, read_only=True)
    # A symlink can only be replaced, never written, so it is enough to hold it in place.
    for path in sorted(_parents(paths) | links):
        with suppress(FileNotFoundError):
            _bind(f"{alias}{path}", f"{alias}{path}")
    _cover(alias)


def _parents(paths: Iterable[str]) -> set[str]:
    folders = map(Path, set(map(os.path.dirname, paths)))
    return {str(each) for folder in folders for each in (folder, *folder.parents)} - {"/"}


def _may_mount() -> bool:
    """Root needs no user namespace, and in one it would lose its hold on other users' files."""
    status = Path("/proc/self/status").read_text(errors="replace")
    capabilities = int(status.partition("CapEff:")[2].split()[0], 16)
    return os.getuid() == 0 and bool(capabilities >> _CAP_SYS_ADMIN & 1)


def _adopt_ssh_includes() -> None:
    """Root's files seem to be nobody's in a user namespace, and ssh rejects such an include."""
    files = (file for file in _SSH_INCLUDES.glob("*") if file.is_file())
    if contents := {file: file.read_bytes() for file in files if os.access(file, os.R_OK)}:
        _cover(_SSH_INCLUDES)
        for file, content in contents.items():
            file.write_bytes(content)
            file.chmod(0o444)


def _cover(folder: Path) -> None:
    result = _libc.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(0), b"mode=755")
    _checked(result, str(folder))


def _bind(source: str, target: str, *, read_only: bool = False) -> None:
    flags = _OPEN_TREE_CLONE | _AT_RECURSIVE | _AT_SYMLINK_NOFOLLOW
    tree = _checked(_syscall(_OPEN_TREE, _AT_FDCWD, os.fsencode(source), flags), target)
    try:
        if read_only:
            change = bytes((ctypes.c_uint64 * 4)(_MOUNT_ATTR_RDONLY))
            flags = _AT_EMPTY_PATH | _AT_RECURSIVE
            _checked(_syscall(_MOUNT_SETATTR, tree, b"", flags, change, len(change)), target)
        destination = (_AT_FDCWD, os.fsencode(target))
        _checked(_syscall(_MOVE_MOUNT, tree, b"", *destination, _MOVE_MOUNT_F_EMPTY_PATH), target)
    finally:
        os.close(tree)


def _syscall(*arguments: int | bytes) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return int(_libc.syscall(*words))


def _checked(result: int, path: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    return result
