"""The second language, .uir, through the service."""
import hashlib

from harness import FOREVER, Case

SUM = "%a = add 40 2\n%t = assert %a {}\n"
REDUNDANT = "%x = param 0 dtype=i32\n%y = add %x 0\n%z = mul %y 1\n%out = add %z %x\n"


def doubling_calls(levels):
    """Each level calls the one below twice, on arguments that it has never had."""
    lines = ["%p = param 0 dtype=i32", "%f0 = add %p 1"]
    for n in range(1, levels + 1):
        lines += [f"%h{n} = call %f{n - 1} %p", f"%f{n} = call %f{n - 1} %h{n}"]
    return "\n".join(lines + [f"%r = call %f{levels} 0", "%t = assert %r 0"])


def chain(length):
    steps = "".join(f"%v{n + 1} = add %v{n} 1\n" for n in range(length))
    return f"%v0 = add 0 0\n{steps}%t = assert %v{length} {length}\n"


class Graphs(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start(*FOREVER)

    def send(self, route, source, **fields):
        return self.daemon.send(route, {"source": source, "language": "uir", **fields})

    def assert_error_at(self, reply, status, line, *parts):
        self.assert_failure(reply, 200, status, *parts)
        self.assertEqual(reply["diagnostics"][0]["span"]["start"]["line"], line)
        self.assertIn(f"main.uir:{line}:", reply["diagnostics"][0]["rendered"])

    def test_asserts_that_hold(self):
        source = SUM.format(42)
        self.assert_value(self.send("/run", source), None, type="void",
                          hash=hashlib.sha256(source.encode()).hexdigest())
        saved = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()
        self.assert_value(self.daemon.send("/run?language=uir", saved), None)
        self.assertEqual(self.daemon.metrics()['stage_duration_seconds_count{stage="run"}'], 2)

    def test_each_way_to_fail(self):
        self.assert_error_at(self.send("/run", SUM.format(41)), "assert_failed", 2, "%t")
        self.assert_error_at(self.send("/run", SUM.format("%b")), "compile_error", 2, "%b")
        self.assert_error_at(self.send("/run", "%a = div 1 0\n%t = assert %a 0"),
                             "runtime_error", 1)

    def test_limits(self):
        self.assert_failure(self.send("/run", doubling_calls(60), time_ms=20),
                            200, "time_limit", "20 ms")
        self.assert_failure(self.send("/run", chain(50_000), memory_mb=1),
                            200, "memory_limit", "1 MB")

    def test_a_chain_nearly_as_long_as_a_body_may_be(self):
        self.assert_value(self.send("/run", chain(300_000)), None)

    def test_check_runs_nothing(self):
        reply = self.send("/check", "%a = div 1 0\n%out = cmplt %a 1\n%t = assert %a 0")
        self.assertEqual((reply["status"], reply["type"]), ("ok", "bool"))
        self.assertEqual([(binding["name"], binding["type"]) for binding in reply["bindings"]],
                         [("a", "i32"), ("out", "bool"), ("t", "void")])
        self.assert_error_at(self.send("/check", "%a = add 1 1.0"), "compile_error", 1)

    def test_simplify(self):
        for reply in self.send("/simplify", REDUNDANT), self.daemon.send("/simplify", REDUNDANT):
            self.assertEqual((reply["type"], reply["operations"]),
                             ("i32", {"before": 3, "after": 1}))
            trial = reply["source"] + "%got = call %out 21\n%test = assert %got 42\n"
            self.assert_value(self.send("/run", trial), None)
        self.assert_failure(self.send("/simplify", SUM.format(42)), 200, "compile_error", "%out")

    def test_a_simplified_source_counts_as_output(self):
        steps = "".join(f"%v{n + 1} = mul %v{n} %v{n}\n" for n in range(80_000))
        source = f"%v0 = param 0 dtype=f32\n{steps}%out = add %v80000 1.0"
        reply = self.start("--output-mb", "1").send("/simplify", source)
        self.assert_failure(reply, 200, "output_limit", "1 MB")

    def test_what_belongs_to_the_other_language(self):
        source = SUM.format(42)
        for reply in (self.daemon.send("/simplify", "1 + 1"), self.send("/compile", source),
                      self.send("/simplify", REDUNDANT, language="bagl"),
                      self.send("/run", source, args=[1]), self.send("/run", source, dump=["ir"]),
                      self.send("/run", None, bytecode="QkFHTA==")):
            self.assert_failure(reply, 400, "bad_request", "uir")
