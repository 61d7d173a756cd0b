"""What /run, /check and /compile say about a program."""
import hashlib
import random

from harness import ROOT, SPIN, Case

PRODUCT = "fn m: tensor<float>['r, 'c] -> fn v: tensor<float>['c] -> dot(m, v)"
MISTYPED = "/* é */ let flag = true in\nlet n: int = flag in n"


class Answers(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start("--time-ms", "60000")

    def test_a_whole_answer(self):
        source = "[1.0, 2.5] * 2.0"
        answer = self.daemon.send("/run", source).json
        usage = answer.pop("usage")
        self.assertEqual(answer, {
            "ok": True, "status": "ok", "type": "tensor<float>[2]", "value": [2.0, 5.0],
            "display": "[2.0, 5.0]", "diagnostics": [], "warnings": [], "cached": False,
            "hash": hashlib.sha256(source.encode()).hexdigest()})
        self.assertEqual(list(usage),
                         ["compile_ms", "queue_ms", "run_ms", "cpu_ms", "memory_bytes", "tier"])
        self.assertGreater(usage["run_ms"], 0)

    def test_each_kind_of_value(self):
        for source, value, display in [
            ("9223372036854775807", 2**63 - 1, "9223372036854775807"),
            ("0.1 + 0.2", 0.1 + 0.2, "0.30000000000000004"),
            ("exp(1000.0)", "inf", "inf"),
            ("1 < 2", True, "true"),
            ("// nothing", None, "()"),
            ("fn x -> x", None, "<function>"),
            ("(1, ([2.0], false))", [1, [[2.0], False]], "(1, ([2.0], false))"),
            (r'"あ <b> \"%s\"\n"', 'あ <b> "%s"\n', r'"あ <b> \"%s\"\n"'),
        ]:
            with self.subTest(source):
                self.assert_value(self.daemon.run(source), value, display=display)

    def test_the_example_of_the_readme(self):
        reply = self.daemon.send("/run", (ROOT / "examples/train_xor.bagl").read_bytes())
        self.assertEqual(reply["status"], "ok", reply.body)

    def test_arguments(self):
        self.assert_value(self.daemon.run("grad (fn x -> x * x * x)", args=[2]), 12.0)
        self.assert_value(self.daemon.run(PRODUCT, args=[[[1, 2], [3, 4], [5, 6]], [1, 2]]),
                          [5.0, 11.0, 17.0], type="tensor<float>[3]")
        self.assert_value(self.daemon.run(PRODUCT, args=[[[1]], [2]]), [2.0], cached=True)
        swap = "fn (v: tensor<float>['n], s: string) -> (s, v)"
        self.assert_value(self.daemon.run(swap, args=[[[1, "nan"], "a\0b"]]),
                          ["a\0b", [1.0, "nan"]], type="(string, tensor<float>[2])")

    def test_arguments_are_checked_before_anything_runs(self):
        reply = self.daemon.run(f"let n = {SPIN} in {PRODUCT}", args=[[[1, 2]], [1, 2, 3]])
        self.assert_failure(reply, 200, "argument_error", "Argument 2", "[3]", "[2]")

    def test_a_large_tensor_comes_back_exactly(self):
        numbers = random.Random(1)
        values = [numbers.random() * 10.0**numbers.randint(-300, 300) for _ in range(100_000)]
        reply = self.daemon.run("fn v: tensor<float>['n] -> v", args=[values])
        self.assert_value(reply, values)
        self.assertIn("…", reply["display"])

    def test_a_compile_error(self):
        for route, code in ("/run", 200), ("/check", 200), ("/compile", 422):
            reply = self.daemon.send(route, {"source": MISTYPED, "filename": "model.bagl"})
            self.assert_failure(reply, code, "compile_error", "int", "bool")
            (error,) = reply["diagnostics"]
            self.assertEqual(error["span"], {"start": {"line": 2, "column": 14, "offset": 41},
                                             "end": {"line": 2, "column": 18, "offset": 45}})
            self.assertIn("--> model.bagl:2:14", error["rendered"])

    def test_invalid_utf8_in_source(self):
        self.assert_failure(self.daemon.send("/run", b'"caf\xe9"'), 200, "compile_error", "UTF-8")

    def test_a_runtime_error_points_at_the_source_when_cached_too(self):
        for cached in False, True:
            reply = self.daemon.run("fn d ->\n  10 / d", args=[0])
            self.assert_failure(reply, 200, "runtime_error", "Division by zero")
            self.assertEqual(reply["cached"], cached)
            self.assertIn("main.bagl:2:3", reply["diagnostics"][0]["rendered"])
            self.assertIn("10 / d", reply["diagnostics"][0]["rendered"])

    def test_check_runs_nothing(self):
        answer = self.daemon.send("/check", SPIN).json
        self.assertEqual((answer["status"], answer["type"]), ("ok", "int"))
        self.assertNotIn("value", answer)

    def test_check_lists_bindings_despite_errors(self):
        first = self.daemon.send("/check", MISTYPED)["bindings"][0]
        self.assertEqual((first["name"], first["type"], first["span"]["start"]),
                         ("flag", "bool", {"line": 1, "column": 13, "offset": 13}))

    def test_check_solves_the_type_for_arguments(self):
        reply = self.daemon.send("/check", {"source": PRODUCT, "args": [[[1, 2]], [3, 4]]})
        self.assertEqual(reply["type"], "tensor<float>[1]")

    def test_listings_of_a_cached_program(self):
        stages = ["ast", "types", "ir", "bytecode"]
        self.assertNotIn("dump", self.daemon.run("fn n -> n * n").json)
        for route in "/run", "/check":
            listings = self.daemon.send(route, {"source": "fn n -> n * n", "dump": stages})["dump"]
            self.assertEqual(list(listings), stages)
            self.assertIn("IMUL", listings["bytecode"])

    def test_the_log_holds_no_text_of_a_client(self):
        self.daemon.run('"confidential" + 1', filename="confidential")
        self.daemon.send("/confidential", {"confidential": 1})
        self.assertNotIn("confidential", self.daemon.log)
