"""Framing, JSON-RPC, the life cycle and the limits."""

import subprocess
import unittest

from client import SERVER, URI, ServerTest, frame, span

PARSE, INVALID, UNKNOWN, PARAMS, EARLY, FAILED = -32700, -32600, -32601, -32602, -32002, -32803


class CommandLine(unittest.TestCase):
    def run_server(self, *arguments, given=b""):
        return subprocess.run([SERVER, *arguments], input=given, capture_output=True, timeout=60)

    def test_help_and_version(self):
        for flag, pattern in ("--help", b"^Usage: bagl-lsp"), ("--version", rb"^bagl-lsp \d+\.\d"):
            result = self.run_server(flag)
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stdout, pattern)

    def test_misuse(self):
        result = self.run_server("--port")
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        self.assertIn(b"--port", result.stderr)

    def test_exit_status(self):
        start = frame({"id": 1, "method": "initialize", "params": {"capabilities": {}}})
        stop, leave = frame({"id": 2, "method": "shutdown"}), frame({"method": "exit"})
        for given, status in [(start + stop + leave, 0), (start + stop, 0), (start + leave, 1),
                              (leave + start + stop, 1), (stop + leave, 1), (b"", 1),
                              (start + stop[:-3], 1), (start + b"Content-Le", 1)]:
            with self.subTest(given):
                self.assertEqual(self.run_server("--stdio", given=given).returncode, status)


class LifeCycle(ServerTest):
    capabilities = None

    def test_phases(self):
        self.assertEqual(self.request("textDocument/hover")["error"]["code"], EARLY)
        self.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": "dropped"}})
        self.assertEqual(self.call("initialize", {})["capabilities"], {
            "positionEncoding": "utf-16", "textDocumentSync": {"openClose": True, "change": 1},
            "hoverProvider": True, "definitionProvider": True, "referencesProvider": True,
            "renameProvider": {"prepareProvider": True}, "documentFormattingProvider": True,
            "completionProvider": {"triggerCharacters": [".", '"']},
            "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
            "documentSymbolProvider": True, "inlayHintProvider": True,
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}}})
        self.assertEqual(self.request("initialize", {})["error"]["code"], INVALID)
        self.assertIsNone(self.call("shutdown"))
        self.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": "dropped"}})
        for method in "textDocument/hover", "shutdown", "initialize":
            self.assertEqual(self.request(method)["error"]["code"], INVALID)
        self.notify("exit")
        self.assertEqual(self.server.wait(), 0)


class Messages(ServerTest):
    def assert_refused(self, data, code, request_id=None):
        self.write(data)
        response = self.read()
        self.assertEqual((response["id"], response["error"]["code"]), (request_id, code), data[:80])
        self.assertEqual(self.hover("let $x = 1 in x"), "x : int")

    def test_malformed_json(self):
        for body in b"", b"{", b'{"a": 1} 2', b'"\xff"', b'"\\ud80"', "é".encode(), b"[" * 100000:
            self.assert_refused(frame(body), PARSE)

    def test_malformed_requests(self):
        for body in b"[]", b"3", b"{}", {"id": [], "method": "shutdown"}, {"method": 1}:
            self.assert_refused(frame(body), INVALID)
        self.assert_refused(frame({"id": 7}), INVALID, 7)
        self.assert_refused(frame(b'{"id": 7, "method": "shutdown"}'), INVALID, 7)

    def test_malformed_frames(self):
        for length in b"", b"-2", b"two", b"2x", b"9" * 30:
            self.assert_refused(b"Content-Length: %s\r\n\r\n{}" % length, PARSE)
        self.assert_refused(b"Content-Type: text\r\n\r\n" + b" " * 5000, PARSE)
        self.assert_refused(b'{"jsonrpc": "2.0", "id": 1, "method": "shutdown"}\n', PARSE)

    def test_header_spellings(self):
        body = b'{"jsonrpc": "2.0", "id": "a", "method": "none"}'
        for header in (b"content-length:%d\n\n", b"\r\nContent-Length:  %d \r\n\r\n",
                       b"Content-Length: %d\r\nContent-Type: a/b; charset=utf-8\r\n\r\n"):
            self.assert_refused(header % len(body) + body, UNKNOWN, "a")
        self.assert_refused(frame(b"\xef\xbb\xbf" + body), UNKNOWN, "a")

    def test_unknown_methods(self):
        self.notify("$/cancelRequest", {"id": 1})
        self.notify("no/such")
        self.write(frame({"id": 1, "result": None}))
        for method in "no/such", "$/such", "shutdown\0":
            self.assertEqual(self.request(method)["error"]["code"], UNKNOWN)

    def test_invalid_params(self):
        self.open("1")
        known = {"textDocument": {"uri": URI}}
        for params in (None, [], known, {**known, "position": {"line": -1, "character": 0}},
                       {**known, "position": {"line": "0", "character": 0}},
                       {"textDocument": {"uri": "other"}, "position": span(0, 0, 0)["end"]}):
            self.assertEqual(self.request("textDocument/hover", params)["error"]["code"], PARAMS)
        backwards = self.request("textDocument/inlayHint", {**known, "range": span(0, 1, 0)})
        self.assertEqual(backwards["error"]["code"], PARAMS)

    def test_malformed_notifications_are_logged(self):
        self.open("let x = 1 in x")
        known = {"textDocument": {"uri": URI}}
        for method, params in [("didOpen", None), ("didOpen", known), ("didChange", known),
                               ("didChange", {**known, "contentChanges": [{"text": 1}]}),
                               ("didChange", {"contentChanges": []})]:
            self.notify("textDocument/" + method, params)
            self.assertEqual(self.read()["method"], "window/logMessage")
        self.assertEqual([symbol["name"] for symbol in self.ask("documentSymbol")], ["x"])

    def test_message_limit(self):
        body = b'{"jsonrpc": "2.0", "id": 5, "method": "none"}'.ljust(32 << 20)
        self.assert_refused(frame(body), UNKNOWN, 5)
        self.assert_refused(frame(body + b" "), INVALID)

    def test_a_huge_length_is_refused_before_its_body(self):
        self.write(b"Content-Length: 99999999999\r\n\r\n")
        self.assertIn("32 MB", self.read()["error"]["message"])

    def test_document_limit(self):
        text = "let x = 1 in x".ljust(4 << 20)
        self.assertEqual(self.open(text), [])
        self.assertEqual([error["code"] for error in self.change({"text": text + " "})],
                         ["too-large"])
        self.assertEqual(self.ask("documentSymbol"), [])
        self.assertEqual(self.change({"range": span(0, 20, 21), "text": ""}), [])

    def test_answer_limit(self):
        self.open("let a = [1.0] in " + "let b = a in " * 100001 + "b")
        params = {"textDocument": {"uri": URI}, "position": span(0, 4, 4)["start"],
                  "range": span(0, 0, 1 << 30)}
        for method in "references", "inlayHint", "documentSymbol":
            response = self.request("textDocument/" + method, params)
            self.assertEqual(response["error"]["code"], FAILED)
