"""HTTP itself, by RFC 9110 and RFC 9112, in requests that curl would not send."""
import subprocess

from harness import Case, Reply

# From version 1.0 on, libmicrohttpd answers by itself if the first coding is not `chunked`.
LIBRARY_REFUSES_CODINGS = subprocess.run(
    ["pkg-config", "--atleast-version=1.0", "libmicrohttpd"]).returncode == 0
CHUNKS = b"5\r\n6 * 7\r\n0\r\n\r\n"
NEXT = b"GET /healthz HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"


class Protocol(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start()

    def converse(self, first_line, headers, body=b""):
        """Sends a second request behind the first. Gives the first reply, and how many came."""
        lines = [first_line, "Host: test", *headers, "", ""]
        data = self.connect_to(self.daemon, "\r\n".join(lines).encode() + body + NEXT).read_to_end()
        first, *others = data.split(b"HTTP/1.1 ")[1:]
        return Reply(b"HTTP/1.1 " + first), 1 + len(others)

    def assert_closes(self, headers, body, code, part, first_line="POST /run HTTP/1.1"):
        reply, count = self.converse(first_line, headers, body)
        self.assertEqual((reply.code, count), (code, 1), reply.body)
        self.assertIn(part, reply.body.decode())

    def test_two_lengths(self):
        for first, second in (5, 1), (1, 5):
            self.assert_closes([f"Content-Length: {first}", f"content-length: {second}"], b"6 * 7",
                               400, "Content-Length")
        reply, count = self.converse("POST /run HTTP/1.1", ["Content-Length: 5"] * 2, b"6 * 7")
        self.assertEqual((reply["value"], count), (42, 2))

    def test_a_length_beside_chunks_closes_the_connection(self):
        reply, count = self.converse("POST /run HTTP/1.1", ["Transfer-Encoding: chunked"], CHUNKS)
        self.assertEqual((reply["value"], count), (42, 2))
        self.assert_closes(["Content-Length: 3", "Transfer-Encoding: chunked"], CHUNKS, 200, "42")

    def test_transfer_codings(self):
        for codings, code in ((["gzip"], 400), (["chunked, gzip"], 400), ([""], 400),
                              (["chunked", "gzip"], 400), (["gzip, chunked"], 501),
                              (["gzip", "chunked"], 501), (["chunked", "chunked"], 501)):
            with self.subTest(codings):
                headers = [f"Transfer-Encoding: {coding}" for coding in codings]
                if LIBRARY_REFUSES_CODINGS and codings[0] != "chunked":
                    self.assert_closes(headers, CHUNKS, 400, "Transfer-Encoding")
                else:
                    self.assert_closes(headers, CHUNKS, code, "chunked")
        self.assert_closes(["Transfer-Encoding: chunked", "Connection: keep-alive"], CHUNKS, 400,
                           "HTTP/1.0", "POST /run HTTP/1.0")

    def test_headers_that_a_proxy_might_read_otherwise(self):
        self.assert_closes(["Content-Length : 5"], b"6 * 7", 400, "space")
        self.assert_closes(["Host: other", "Content-Length: 5"], b"6 * 7", 400, "Host")

    def test_content_codings(self):
        for codings, code in (["br"], 415), (["identity", "gzip"], 415), (["Identity"], 200):
            headers = ["Content-Length: 1", *(f"Content-Encoding: {coding}" for coding in codings)]
            reply, count = self.converse("POST /run HTTP/1.1", headers, b"1")
            self.assertEqual((reply.code, count), (code, 2))

    def test_a_whole_url_as_the_target(self):
        for target in "http://test/run?args=[7]", "HTTPS://test:8080/run?args=[7]":
            reply, _ = self.converse(f"POST {target} HTTP/1.1", ["Content-Length: 13"],
                                     b"fn n -> 6 * n")
            self.assertEqual(reply["value"], 42)
        page, _ = self.converse("GET http://healthz HTTP/1.1", [])
        self.assertIn("text/html", page.headers["Content-Type"])

    def test_escapes_in_a_path(self):
        for target, code in (("/healthz%00zz", 404), ("%2fhealthz", 404), ("/%68ealthz", 200),
                             ("/healthz?%00%2F", 200)):
            self.assertEqual(self.converse(f"GET {target} HTTP/1.1", [])[0].code, code, target)

    def test_the_limit_on_headers_is_32_kb_whatever_fills_it(self):
        def cookies(size, each):
            return "Cookie: " + "; ".join(f"c{n:04}=".ljust(each - 2, "x")
                                          for n in range(size // each))

        for size in 17_000, 32_500, 32_800, 36_000:
            for query, headers in (("", [cookies(size, size)]), ("", [cookies(size, 200)]),
                                   ("", [f"Padding: {'x' * size}"]),
                                   (f"?args=[{'+' * size}]", [])):
                with self.subTest(size=size, headers=str(headers)[:30]):
                    reply, _ = self.converse(f"POST /run{query} HTTP/1.1",
                                             ["Content-Length: 1", *headers], b"7")
                    self.assertEqual(reply.code, 200 if size < 32_768 else 431)

    def test_headers_that_nearly_fill_the_librarys_memory_are_still_answered(self):
        codes = {self.converse("GET /healthz HTTP/1.1", ["Abcdefgh: 1234"] * count)[0].code
                 for count in range(950, 1040)}
        self.assertEqual(codes, {200, 431})

    def test_a_target_that_nearly_fills_the_librarys_memory_is_still_answered(self):
        for query in "a&" * 2000, *("x" * size for size in range(81_700, 81_900, 20)):
            self.assertIn(self.converse(f"GET /healthz?{query} HTTP/1.1", [])[0].code, (414, 431))
