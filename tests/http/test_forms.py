"""Requests as multipart/form-data."""
import json

from harness import Case, Reply

FORM = ("-H", "Content-Type: multipart/form-data; boundary=cut")
JOIN = "fn a: string -> fn b: string -> (a, b)"


def form(*parts):
    """A part is (name, text), or (name, text, file name)."""
    body = b""
    for name, text, *file in parts:
        named = "".join(f'; filename="{filename}"' for filename in file)
        body += f'--cut\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'.encode()
        body += (text.encode() if isinstance(text, str) else text) + b"\r\n"
    return body + b"--cut--\r\n"


class Forms(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start("--body-mb", "1")

    def submit(self, *parts, route="/run"):
        return self.daemon.send(route, form(*parts), *FORM)

    def test_as_curl_sends_it(self):
        (self.folder / "half.bagl").write_text("fn x: float -> fn n -> x / float(6 / n)\n")
        (self.folder / "x.json").write_bytes(b"\xef\xbb\xbf 9 \r\n")

        def send(last):
            return self.daemon.send("/run?optimize=false", None, "-F", "time_ms=4000",
                                    "-F", f"source=@{self.folder}/half.bagl",
                                    "-F", f"arg=@{self.folder}/x.json", "-F", f"arg={last}")

        self.assert_value(send(3), 4.5)
        self.assertIn("half.bagl:1:", send(0)["diagnostics"][0]["rendered"])

    def test_bytecode_as_a_file(self):
        compiled = self.daemon.send("/compile", "fn n -> n * 2").body
        for name in "source", "bytecode":
            self.assert_value(self.submit((name, compiled, "twice.baglc"), ("arg", "21")), 42)

    def test_parts_may_end_anywhere_in_the_readers_buffer(self):
        second = "\r\n--cu\r\n"
        for size in range(1800, 1960):
            body = form(("source", JOIN), ("arg", json.dumps("a" * size)),
                        ("arg", "\r\n" + json.dumps(second)))
            head = (f"POST /run HTTP/1.1\r\nHost: test\r\n{FORM[1]}\r\nConnection: close\r\n"
                    f"Content-Length: {len(body)}\r\n\r\n").encode()
            client = self.connect_to(self.daemon, head + body)
            self.assert_value(Reply(client.read_to_end()), ["a" * size, second])

    def test_an_empty_argument_is_not_dropped(self):
        self.assert_failure(self.submit(("source", JOIN), ("arg", ""), ("arg", '"b"')),
                            400, "bad_request", "Argument 1", "Malformed JSON")

    def test_wrong_parts(self):
        source = ("source", "1")
        for parts, cause in (([source, source], "one program"), ([("arg", "1")], "no program"),
                             ([source, ("colour", "red")], "Unknown field `colour`"),
                             ([source, ("arg", "1"), ("args", "[1]")], "`args` is given twice"),
                             ([source, ("arg", "1,2", "points.txt")], "points.txt"),
                             ([source, ("file", "let a = 1")], "file name"),
                             ([source] + [("file", "let a = 1", "a.bagl")] * 2, "twice"),
                             ([source] + [("arg", "1")] * 512, "at most 512 parts")):
            self.assert_failure(self.submit(*parts), 400, "bad_request", cause)

    def test_malformed_forms(self):
        whole = form(("source", "6 * 7"), ("arg", "1"))
        encoded = whole.replace(b"\r\n\r\n", b"\r\nContent-Transfer-Encoding: base64\r\n\r\n")
        for body, cause in ((whole[:-12], "cut short"), (b"6 * 7", "boundary"), (b"", "malformed"),
                            (whole.replace(b' name="arg"', b""), "no name"),
                            (encoded, "Content-Transfer-Encoding"),
                            (form(("source", "1", "x" * 5000)), "header line")):
            self.assert_failure(self.daemon.send("/run", body, *FORM), 400, "bad_request", cause)
        self.assert_failure(self.daemon.send("/run", whole, "-H", FORM[1].partition(";")[0]),
                            400, "bad_request", "needs a `boundary`")
        self.assert_failure(self.daemon.send("/run", whole, "-H", FORM[1] + "; charset=UTF-8"),
                            400, "bad_request", "the last parameter")

    def test_the_body_limit_holds(self):
        self.assert_failure(self.submit(("source", "1".rjust(2**20))), 413, "too_large")
        self.daemon.await_metric("held_bytes", 0)
