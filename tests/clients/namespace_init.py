"""The first process in a client's namespaces: namespace_init.py CHANNEL PORT COMMAND...

It brings loopback up, hands a listening socket out through the descriptor CHANNEL, and runs
COMMAND. When it exits, the kernel ends whatever else is left in the namespace.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def main(descriptor, port, *command):
    with socket.socket(fileno=int(descriptor)) as channel, socket.socket() as listener:
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(channel, [b"."], [listener.fileno()])
    client = subprocess.Popen(command)
    while True:
        pid, status = os.wait()  # Orphans too: they are ours to reap.
        if pid == client.pid:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
