"""A connection to the lock server, on which nothing waits without a limit.

psycopg's own calls wait for ever on a server that has stopped answering, so questions go through
its libpq layer, where asking and hearing the answer are separate steps.
"""

import selectors
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus

from remit.errors import RemitError
from remit.lock import postgres_url
from remit.text import printable

ANSWER_SECONDS = 5
Rows = list[list[str]]

# The server gives up on a silent client after 60 s, long after that client has stopped its run.
# No time limit of the server's or the role's may end a wait or a turn.
_SETTINGS = """
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),
        ('tcp_keepalives_count', '3'), ('tcp_user_timeout', '60000'),
        ('statement_timeout', '0'), ('lock_timeout', '0'),
        ('transaction_timeout', '0'), ('idle_session_timeout', '0')
    ) AS ours (name, wanted) USING (name)
"""


class ServerError(RemitError):
    """The lock server cannot be reached, or stopped answering."""

    exit_code = 69

    def __init__(self, reason: str) -> None:
        self.reason = reason
        super().__init__(f"cannot use the lock server in REMIT_LOCK_URL: {reason}. Nothing ran.")


class Connection:
    def __init__(self, url: str) -> None:
        self._url = postgres_url.checked(url)
        self._asked: float | None = None
        self._rows: Rows = []
        self._farewell = ""  # Why the server ended the session, if it said.
        with self._failures():
            self._connection = psycopg.connect(
                self._url,
                application_name="remit",
                connect_timeout=ANSWER_SECONDS,
                target_session_attrs="primary",  # A replica has advisory locks of its own.
                keepalives=1,
                keepalives_idle=5,
                keepalives_interval=2,
                keepalives_count=3,
            )
        self._libpq = self._connection.pgconn
        self._connection.add_notice_handler(self._note)

    def fileno(self) -> int:
        return self._libpq.socket

    def outlast_time_limits(self) -> None:
        self.query(_SETTINGS)

    def query(self, sql: str, *values: object) -> Rows:
        self.settle()
        self.ask(sql, *values)
        return self.settle()

    def ask(self, sql: str, *values: object) -> None:
        with self._failures():
            self._libpq.send_query_params(sql.encode(), [str(value).encode() for value in values])
            self._libpq.flush()
        self._asked = time.monotonic()

    def answered(self, within: float) -> bool:
        """Whether the last question has its answer, after waiting for it at most this long."""
        deadline = time.monotonic() + within
        with self._failures(), selectors.DefaultSelector() as selector:
            selector.register(self.fileno(), selectors.EVENT_READ)
            while not self._read():
                if not selector.select(deadline - time.monotonic()):
                    return False
        return True

    def settle(self) -> Rows:
        """The answer to the last question."""
        if not self.answered(self._patience()):
            raise _silence()
        return self._rows

    def check(self) -> None:
        """Raise ServerError if the server has gone. This never waits, and is to be called often."""
        if self.answered(0):
            self.ask("SELECT")
        elif self._patience() < 0:
            raise _silence()

    def close(self) -> None:
        """End the session, whoever else has a copy of the socket."""
        self._connection.close()

    def _patience(self) -> float:
        return ANSWER_SECONDS - (time.monotonic() - self._asked if self._asked else 0)

    def _read(self) -> bool:
        self._libpq.consume_input()
        while not self._libpq.is_busy():
            if (result := self._libpq.get_result()) is None:
                self._asked = None
                return True
            if result.status != ExecStatus.TUPLES_OK:
                message = result.error_field(DiagnosticField.MESSAGE_PRIMARY)
                raise psycopg.Error((message or result.error_message).decode(errors="replace"))
            self._rows = [
                [
                    (result.get_value(row, column) or b"").decode()
                    for column in range(result.nfields)
                ]
                for row in range(result.ntuples)
            ]
        return False

    def _note(self, notice: psycopg.errors.Diagnostic) -> None:
        self._farewell = notice.message_primary or ""

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, UnicodeError) as error:
            text = postgres_url.without_password(self._farewell or str(error), self._url)
            raise ServerError(printable(text.partition("\n")[0].rstrip(". "))) from None


def _silence() -> ServerError:
    return ServerError(f"no answer for {ANSWER_SECONDS} s")
