"""A real PostgreSQL of the tests' own, on a Unix socket in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.node_tools import unavailable

PASSWORD = "s3cr@t/pw"


class Server:
    """Its roles `laptop` and `ci` may connect, with a password, and do nothing else."""

    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    def url(self, role="laptop", password=PASSWORD):
        host = quote(str(self.folder), safe="")
        return f"postgresql://{role}:{quote(password, safe='')}@{host}/postgres"

    def sql(self, statement):
        with psycopg.connect(host=str(self.folder), user="postgres", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


@contextmanager
def running():
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        unavailable("PostgreSQL is not installed")
    # Not under pytest's folder, which only its owner may enter and is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="remit-pg-", dir="/tmp") as folder:
        data = Path(folder, "data")
        options = {"cwd": folder, "env": {"LC_ALL": "C"}, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options |= {"user": "nobody", "extra_groups": []}
        subprocess.run(
            [initdb, "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        (data / "pg_hba.conf").write_text("local all postgres trust\nlocal all all scram-sha-256\n")
        postgres = Path(initdb).with_name("postgres")
        command = [postgres, "-D", data, "-k", folder, "-h", "", "-F", "-N", "200"]
        server = Server(Path(folder), subprocess.Popen(command, **options))
        try:
            _add_roles(server)
            yield server
        finally:
            server.stop()


def _add_roles(server):
    deadline = time.monotonic() + 60
    while True:
        try:
            server.sql("SELECT")
            break
        except psycopg.OperationalError:
            if server.process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    for role in ("laptop", "ci"):
        server.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
