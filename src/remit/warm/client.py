"""Handing a call to the warm process. Only modules that are built into Python may be imported."""

import _socket
import marshal
import posix
import sys
import time

HOOK = "remit.hook"
SWITCH = "REMIT_WARM"
TAKEN = b"+"
"""What the warm process says first, so that a hung one is soon told from a slow call."""
HEADER = 8
_TAKE_SECONDS = 1
_ANSWER_SECONDS = 21  # By then a hook has refused the call as overdue, unless it hangs.


def main(program: str, *arguments: str) -> None:
    stdin = sys.stdin.buffer.read() if program == HOOK else b""
    began = time.monotonic()
    if (answer := ask(program, arguments, stdin)) is None:
        allow_imports()
        from remit.warm import cold

        sys.exit(cold.run(program, arguments, stdin, time.monotonic() - began))
    status, output, errors = answer
    show(output, errors)
    posix._exit(status)  # There is nothing to tidy, and that takes a millisecond.


def show(output: bytes, errors: bytes) -> None:
    for stream, text in (sys.stdout, output), (sys.stderr, errors):
        if text and stream:  # The caller may have closed it.
            stream.buffer.write(text)
            stream.flush()


def allow_imports() -> None:
    """Undo the short cut by which `launch` has started this process, if it has."""
    if sys.flags.no_site:
        import site

        sys.path.pop()
        site.main()


def ask(program: str, arguments: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, bytes] | None:
    """The program's exit status, output and errors. None if the caller must run it itself."""
    try:
        return _ask(program, arguments, stdin) if is_wanted() else None
    except (OSError, EOFError):
        return None


def is_wanted() -> bool:
    return posix.environ.get(SWITCH.encode()) != b"0"


def _ask(program: str, arguments: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, bytes]:
    connection = begin(program, arguments, stdin)
    try:
        connection.settimeout(_ANSWER_SECONDS)
        status, output, errors = marshal.loads(receive(connection))
        return status, output, errors
    finally:
        connection.close()


def begin(program: str, arguments: tuple[str, ...], stdin: bytes) -> _socket.socket:
    """The connection to a worker that has taken the call."""
    directory, connection = posix.getcwd(), _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_TAKE_SECONDS)
        # A socket's whole path may be too long to name.
        posix.chdir(private_folder())
        try:
            connection.connect(socket_name())
        finally:
            posix.chdir(directory)
        posix.umask(umask := posix.umask(0))
        send(connection, (program, arguments, stdin, directory, posix.environ, umask))
        if connection.recv(1) != TAKEN:
            raise EOFError
    except BaseException:
        connection.close()
        raise
    return connection


def send(connection: _socket.socket, message: tuple[object, ...]) -> None:
    content = marshal.dumps(message)  # type: ignore[arg-type]
    connection.sendall(len(content).to_bytes(HEADER) + content)


def receive(connection: _socket.socket) -> bytes:
    return _read(connection, int.from_bytes(_read(connection, HEADER)))


def _read(connection: _socket.socket, size: int) -> bytes:
    parts = []
    while size:
        if not (part := connection.recv(min(size, 1 << 16))):
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def folder() -> bytes:
    env = posix.environ
    base = env.get(b"XDG_RUNTIME_DIR") or env.get(b"TMPDIR") or b""
    return b"%s/remit-%d" % (base if base.startswith(b"/") else b"/tmp", posix.geteuid())


def private_folder() -> bytes:
    """Raises if somebody else could pose as the warm process there."""
    found = posix.lstat(path := folder())
    if (found.st_uid, found.st_mode & 0o170777) != (posix.geteuid(), 0o040700):
        raise PermissionError(f"{path!r} is not a private folder")
    return path


def socket_name() -> str:
    """Each installation of remit has its own, in each sandbox. An upgrade rewrites this file."""
    source = posix.stat(__file__)
    installation = (sys.executable, __file__, source.st_ino, source.st_ctime_ns)
    key = ascii((installation, sys.getfilesystemencoding(), confinement("self")))
    return f"{int.from_bytes(key.encode()) % (2**89 - 1):x}.socket"


def confinement(process: str) -> list[str | bytes]:
    """What limits a process's view and rights, where /proc tells."""
    try:
        spaces = [
            posix.readlink(f"/proc/{process}/ns/{it}") for it in ("mnt", "net", "pid", "user")
        ]
        with open(f"/proc/{process}/status", "rb", 0) as status:
            lines = status.read().split(b"\n")
    except FileNotFoundError:
        return []
    limits = (b"Uid", b"Gid", b"Groups", b"NoNewPrivs", b"Seccomp")
    return [*spaces, *[line for line in lines if line.startswith(limits)]]
