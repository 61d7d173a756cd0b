"""The forms that a request may take, and the refusal of each that it may not."""
import base64
import gzip
import json
import math
import struct

from jsonschema import Draft202012Validator

from contract import DOCUMENT
from harness import Case

JSON = ("-H", "Content-Type: application/json; charset=utf-8")
CHUNKED = ("-H", "Transfer-Encoding: chunked")
BOM = b"\xef\xbb\xbf"
# Version 1, with one function: PUSH_STRING of bytes that are not UTF-8, PRINT, PUSH_INT 7, RETURN.
VERSION_1 = (b"BAGL" + struct.pack(">7i", 1, 0, 1, 0, 0, 0, 4)
             + b"\3\0\0\0\2a\xff" + b"\x28" + b"\0\0\0\0\7" + b"\x23")


class Requests(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start("--body-mb", "1")

    def assert_bad(self, route, body, *parts, options=()):
        self.assert_failure(self.daemon.send(route, body, *options), 400, "bad_request", *parts)

    def test_source_as_people_save_it(self):
        for body in b"6 * 7", BOM + b"// six sevens\r\n6 *\r\n7\r\n", b"\n\t 6 * 7 \n\n":
            with self.subTest(body):
                self.assert_value(self.daemon.send("/run", body), 42)
                self.assert_value(self.daemon.send("/run", body, *CHUNKED), 42)

    def test_source_is_never_form_decoded(self):
        self.assert_value(self.daemon.send("/run", 'if 1+1 == 2 && true then "%20" else ""'), "%20")

    def test_json_with_or_without_its_header(self):
        for body in b'{"source":"6 * 7"}', BOM + b'\r\n {"source": "6 * 7", "args": null}\r\n':
            with self.subTest(body):
                self.assert_value(self.daemon.send("/run", body), 42)
                self.assert_value(self.daemon.send("/run", body, *JSON), 42)

    def test_fields_in_the_query(self):
        route = "/run?args=%5B4.5%5D&time_ms=4000&optimize=False&language=bagl&dump=ir,bytecode&"
        reply = self.daemon.send(route, "fn x -> x * 2.0")
        self.assert_value(reply, 9.0)
        self.assertEqual(list(reply["dump"]), ["ir", "bytecode"])

    def test_bytecode_raw_and_in_base64(self):
        compiled = self.daemon.send("/compile", "fn n -> n * 2")
        self.assertEqual(compiled.headers["Content-Type"], "application/octet-stream")
        self.assert_value(self.daemon.send("/run?args=[21]", compiled.body), 42, type="int")
        request = {"bytecode": base64.encodebytes(compiled.body).decode(), "args": [4]}
        self.assert_value(self.daemon.send("/run", request), 8)
        self.assertEqual(self.daemon.send("/check", compiled.body)["type"], "int -> int")

    def test_version_1_bytecode_with_its_output(self):
        reply = self.daemon.send("/run", VERSION_1)
        self.assert_value(reply, 7, type="int")
        self.assertIn("a\ufffd", reply["output"])

    def test_damaged_bytecode(self):
        for size in 5, 16, len(VERSION_1) - 1:
            self.assert_bad("/run", VERSION_1[:size], "Invalid bytecode")
        self.assert_bad("/run", {"bytecode": "not base64!"}, "base64")

    def test_malformed_json(self):
        self.assert_bad("/run", b'{"source":\n "1",}', "line 2, column 6")
        self.assert_bad("/run", b'{"source": "\xff"}', "Malformed JSON")
        self.assert_bad("/run", b'{"source": "1", \xc3}', "Malformed JSON")
        self.assert_bad("/run", b'{"source": "1", "source": "2"}', "duplicate")
        self.assert_bad("/run", b'{"source": "1", "args": [1e999]}', "too large")
        self.assert_bad("/run", b'{"args": [100000000000000000000,]}', "column 33")
        self.assert_bad("/run?args=[1e+2]", "fn x: float -> x", "%2B")
        self.assert_bad("/run", b'{"args": ' + b"[" * 100_000, "depth")
        self.assert_bad("/run?args=[1", "1", "`args`", "Malformed JSON")

    def test_quotes_that_a_shell_has_mangled(self):
        for options in (), JSON:
            self.assert_bad("/run", "'{source:1+2}'", "quoting", "cmd.exe", options=options)
        self.assert_bad("/run", "{source:1+2}", "shell removed the quotes")

    def test_floats_as_python_writes_them(self):
        reply = self.daemon.run("fn v -> v", args=[[math.nan, math.inf, -math.inf]])
        self.assert_value(reply, ["nan", "inf", "-inf"])
        for name in "time_ms", "cpu_ms":
            self.assert_bad("/run", {"source": "1", name: math.nan}, "whole number")

    def test_every_field_may_be_null_in_the_openapi_document_too(self):
        schema = {"$ref": "#/components/schemas/Request", "components": DOCUMENT["components"]}
        request = dict.fromkeys(DOCUMENT["components"]["schemas"]["Request"]["properties"])
        request["source"] = "6 * 7"
        Draft202012Validator(schema).validate(request)
        self.assert_value(self.daemon.send("/run", request), 42)
        self.assert_bad("/run", {"colour": 1}, *request)

    def test_a_plus_sign_in_the_query(self):
        self.assert_value(self.daemon.send("/run?args=[1e%2B2,+3]", "fn x -> fn n -> x"), 100.0)

    def test_an_integer_beyond_64_bits_is_a_float(self):
        source = "fn s: string -> fn n: int -> fn v: tensor<float>[2] -> (s, n, v)"
        text = 'a\\" 100000000000000000000'
        reply = self.daemon.run(source, args=[text, -2**63, [2**63, -10**30]])
        self.assert_value(reply, [text, -2**63, [2.0**63, -1e30]])
        self.assert_failure(self.daemon.run("fn n -> n + 1", args=[2**63]),
                            200, "argument_error", "64 bits")

    def test_json_of_many_small_parts(self):
        self.assert_bad("/run", b'{"args": [' + b"{}," * 340_000 + b"0]}", "no program")
        column = b'{"source": "fn m: tensor<float>[\'n, 1] -> sum(m)", "args": [[%s[1]]]}'
        self.assert_value(self.daemon.send("/run", column % (b"[1]," * 250_000)), 250_001.0)

    def test_the_json_header_asks_for_an_object(self):
        for body in b"6 * 7", b"[1]", json.dumps({"source": "1"}).encode("utf-16"):
            self.assert_bad("/run", body, "JSON object in UTF-8", options=JSON)

    def test_wrong_fields(self):
        wrong = {"source": 1, "args": 2, "language": "c", "optimize": "no", "time_ms": 0,
                 "memory_mb": 1.5, "dump": ["tokens"], "filename": "a\0b", "timeout": 5,
                 "bytecode": "QkFHTA==", "files": {"a": 1}, "expect_type": 1, "tensors": "npy",
                 "tier": "jit"}
        for name, value in wrong.items():
            with self.subTest(name):
                self.assert_bad("/run", {"source": "1", name: value}, f"`{name}`")
        self.assert_bad("/run", {"source": "1", "time_ms": "100"}, "not a string")
        self.assert_bad("/run", {"source": "1", "time_ms": 5001}, "maximum of 5000")
        self.assert_bad("/run", {"source": "1", "memory_mb": 257}, "maximum of 256")
        self.assert_bad("/run?time_ms=5", {"source": "1", "time_ms": 6}, "twice")
        self.assert_bad("/run?%ff%22%0a=1", "1", 'Unknown field `\ufffd"\n`')

    def test_no_program(self):
        self.assert_bad("/run", b"", "empty")
        self.assert_bad("/run", {}, "no program")

    def test_compressed_body(self):
        reply = self.daemon.send("/run", gzip.compress(b"1"), "-H", "Content-Encoding: gzip")
        self.assert_failure(reply, 415, "unsupported_encoding", "uncompressed")
        self.assertEqual(reply.headers["Accept-Encoding"], "identity")

    def test_body_limit(self):
        largest = b"1".rjust(2**20)
        for options in (), ("-H", "Expect:"), CHUNKED:
            with self.subTest(options):
                self.assert_value(self.daemon.send("/run", largest, *options), 1)
                self.assert_failure(self.daemon.send("/run", b" " + largest, *options),
                                    413, "too_large", "1 MB")

    def test_routes_and_methods(self):
        self.assert_failure(self.daemon.send("/execute", "1"), 404, "not_found", "POST /run")
        for route, body, allowed in ("/run", None, "POST"), ("/healthz", "1", "GET, HEAD"):
            reply = self.daemon.send(route, body)
            self.assert_failure(reply, 405, "method_not_allowed")
            self.assertEqual(reply.headers["Allow"], allowed)

    def test_a_connection_serves_many_requests(self):
        earlier = self.daemon.url + "/run", self.daemon.url + "/nowhere"
        output = self.daemon.send("/run", "6 * 7", "-w", "[%{num_connects}]", *earlier).body
        self.assertEqual((output.count(b'"value": 42'), output.count(b"[0]")), (2, 2))
