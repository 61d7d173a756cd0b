"""A scripted client. In the texts that it takes, `$` marks the cursor."""

import itertools
import json
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SERVER = Path(os.environ.get("BAGL_BUILD", ROOT / "build")).resolve() / "bagl-lsp"
URI = "file:///a%20folder/main.bagl"
PATIENCE = 60  # seconds, after which a server that hangs is killed

CAPABLE = {"textDocument": {
    "hover": {"contentFormat": ["markdown", "plaintext"]},
    "completion": {"completionItem": {"documentationFormat": ["markdown"]}},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    "signatureHelp": {"signatureInformation": {
        "documentationFormat": ["markdown"], "parameterInformation": {"labelOffsetSupport": True}}},
}}


def position(text, index):
    lines = text[:index].replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def edited(text, edits):
    """The text after an editor has made these edits, none of which may overlap another."""
    lines = [line.encode("utf-16-le", "surrogatepass") for line in text.splitlines(keepends=True)]
    starts = [0, *itertools.accumulate(map(len, lines))]
    whole, pieces, copied = b"".join(lines), [], 0
    for edit in edits:
        start, end = (starts[edit["range"][side]["line"]] + 2 * edit["range"][side]["character"]
                      for side in ("start", "end"))
        assert copied <= start <= end
        pieces += [whole[copied:start], edit["newText"].encode("utf-16-le")]
        copied = end
    return b"".join([*pieces, whole[copied:]]).decode("utf-16-le", "surrogatepass")


def frame(body):
    if not isinstance(body, bytes):
        body = json.dumps({"jsonrpc": "2.0", **body}, ensure_ascii=False)
        body = body.encode(errors="backslashreplace")  # which escapes a lone surrogate as JSON does
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class ServerTest(unittest.TestCase):
    capabilities = {}  # None leaves the server uninitialized

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name).resolve()
        self.folder = self.scratch / "my wörk #1"
        self.folder.mkdir()
        self.server = subprocess.Popen(
            [SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={**os.environ, "XDG_CACHE_HOME": str(self.scratch / "cache")})
        watchdog = threading.Timer(PATIENCE, self.server.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.addCleanup(self.check_quiet_end)
        self.last_id = 0
        if self.capabilities is not None:
            self.call("initialize", {"capabilities": self.capabilities,
                                     "rootUri": self.folder.as_uri()})
            self.notify("initialized", {})

    def check_quiet_end(self):
        """Nothing is left unread, and no sanitizer has spoken."""
        self.assertEqual(self.server.communicate(), (b"", b""))
        self.assertIn(self.server.returncode, (0, 1))

    def write(self, data):
        self.server.stdin.write(data)
        self.server.stdin.flush()

    def read(self):
        name, size = self.server.stdout.readline().split(b": ")
        self.assertEqual((name, self.server.stdout.readline()), (b"Content-Length", b"\r\n"))
        message = json.loads(self.server.stdout.read(int(size)))
        self.assertEqual(message["jsonrpc"], "2.0")
        return message

    def notify(self, method, params=None):
        self.write(frame({"method": method, "params": params}))

    def request(self, method, params=None):
        self.last_id += 1
        self.write(frame({"id": self.last_id, "method": method, "params": params}))
        response = self.read()
        self.assertEqual(response["id"], self.last_id)
        return response

    def call(self, method, params=None):
        return self.request(method, params)["result"]

    def diagnostics(self, uri=URI):
        message = self.read()
        self.assertEqual(message["method"], "textDocument/publishDiagnostics")
        self.assertEqual(message["params"]["uri"], uri)
        return message["params"]["diagnostics"]

    def open(self, text, uri=URI):
        self.notify("textDocument/didOpen", {"textDocument": {
            "uri": uri, "languageId": "bagl", "version": 1, "text": text}})
        return self.diagnostics(uri)

    def change(self, *changes):
        self.notify("textDocument/didChange",
                    {"textDocument": {"uri": URI, "version": 2}, "contentChanges": changes})
        return self.diagnostics()

    def ask(self, method, **params):
        return self.call("textDocument/" + method, {"textDocument": {"uri": URI}, **params})

    def ask_at(self, method, text, **params):
        self.open(text.replace("$", ""))
        return self.ask(method, position=position(text, text.index("$")), **params)

    def hover(self, text):
        answer = self.ask_at("hover", text)
        return answer and answer["contents"]["value"]

    def complete(self, text):
        return {item["label"]: item for item in self.ask_at("completion", text)["items"]}
