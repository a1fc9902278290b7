"""A model server that plays a script of steps, and records what the client tells it."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Conversation:
    """A script and how it went.

    A step may be a function. When its turn comes it is called with the results so far, and gives
    back the step to take: so it can follow a refusal's advice, or act as a peer in between.
    """

    steps: tuple
    opening: str = ""
    """All that the model was told before its first step."""
    results: list = field(default_factory=list)
    """What the model saw after each step."""

    def advance(self, opening, results):
        """Take note of a request's content, and give back the next step, if one is left."""
        self.opening = self.opening or opening
        self.results = results
        if len(results) == len(self.steps):
            return None
        step = self.steps[len(results)]
        return step(results) if callable(step) else step


def server_sent(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            stream = self.server.answer(self.path, json.loads(body))
        except Exception as error:
            self.server.errors.append(error)
            stream = None
        if stream is None:
            # Clients retry a server's error for minutes, but give up on this one.
            self.send_error(400)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(stream.encode())

    def log_message(self, format, *arguments):
        pass


@contextmanager
def serving(listener, answer):
    """Serve a listening socket. `answer(path, request)` gives an event stream, or None."""
    with ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.answer, server.errors = listener, answer, []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield
        finally:
            server.shutdown()
        if server.errors:
            raise server.errors[0]
