"""Takes orders on loopback and queues an event for each. It prints its address first."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from orders import event_for


def append(file, value):
    with open(file, "a") as stream:
        print(json.dumps(value), file=stream)


class Orders(BaseHTTPRequestHandler):
    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        append("requests.jsonl", sorted(order))
        try:
            append("queue.jsonl", event_for(order))
            self.send_response(201)
        except KeyError as field:
            self.send_response(422, f"The order lacks {field}")
        self.end_headers()

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Orders)
print(f"http://127.0.0.1:{server.server_port}/orders", flush=True)
server.serve_forever()
