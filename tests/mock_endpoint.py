"""An OpenAI-compatible endpoint on loopback, which answers and fails as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ebbtide.models.language_model.exam import KNOWN_PAIRS

KNOWN = {(each.earlier, each.later): each for each in KNOWN_PAIRS}


def completion(content):
    return 200, {}, json.dumps({"choices": [{"message": {"content": content}}]}).encode()


def says(verdict, outdated=""):
    return completion(json.dumps({"verdict": verdict, "outdated": outdated}))


def fails(status, body=b"", **headers):
    return status, headers, body


class MockEndpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()

    def reset(self):
        self.requests = []
        # The pairs that it was sent, other than the known ones.
        self.notes = []
        self.on_known = lambda pair: says(pair.choice, pair.outdated)
        self.on_notes = lambda earlier, later: says("compatible")

    def answer(self, path, headers, body):
        self.requests.append((path, headers, body))
        pair = tuple(json.loads(body["messages"][-1]["content"]).values())
        if pair in KNOWN:
            return self.on_known(KNOWN[pair])
        self.notes.append(pair)
        return self.on_notes(*pair)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # With none, it hangs up.
        if reply := self.server.answer(self.path, self.headers, body):
            status, headers, content = reply
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()
                self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_endpoint():
    with MockEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
