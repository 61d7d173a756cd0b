"""Libraries, warnings, expected types and the other things that a compilation has besides code."""
import base64
import struct

from harness import Case

USES_FIT = 'import "lib/fit.bagl"\nfn n -> fit n'
FILES = {"lib/fit.bagl": 'import "./util.bagl"\nimport "../top.bagl"\n'
                         'let fit = fn n -> over n + top',
         "lib/util.bagl": "// Divides.\nlet over = fn n -> 12 / n",
         "top.bagl": "let top = 100"}
NARROWS = "fn x: tensor<float>['n, 'd] -> x - broadcast(mean(x, 1), x, 0)"


class Programs(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start()

    def run_twice(self, source, **fields):
        """The second answer is the cache's, from a daemon that has compiled nothing."""
        first = self.daemon.run(source, **fields).json
        self.daemon.stop()
        self.daemon = self.start()
        second = self.daemon.run(source, **fields).json
        self.assertEqual((first["cached"], second["cached"]), (False, True))
        self.assertEqual({**first, "cached": True, "usage": None}, {**second, "usage": None})
        return second

    def test_libraries_are_part_of_the_key(self):
        self.assert_value(self.daemon.run(USES_FIT, files=FILES, args=[3]), 104)
        self.assert_value(self.daemon.run(USES_FIT, files=dict(reversed(FILES.items())), args=[4]),
                          103, cached=True)
        changed = {**FILES, "top.bagl": "let top = 200"}
        self.assert_value(self.daemon.run(USES_FIT, files=changed, args=[3]), 204, cached=False)
        self.assert_failure(self.daemon.run(USES_FIT), 200, "compile_error", "lib/fit.bagl")

    def test_the_servers_own_disk_is_not_read(self):
        (self.folder / "secret.bagl").write_text("let secret = 7")
        reply = self.daemon.run(f'import "{self.folder}/secret.bagl"\nsecret')
        self.assertEqual(reply["diagnostics"][0]["code"], "import-failed")
        self.assert_failure(self.daemon.run("1", files={"std/nn": ""}), 400, "bad_request", "std/")

    def test_an_error_in_a_library_names_it(self):
        (error,) = self.run_twice(USES_FIT, files=FILES, args=[0])["diagnostics"]
        self.assertEqual((error["filename"], error["span"]["start"]["line"]), ("lib/util.bagl", 2))
        self.assertIn("let over = fn n -> 12 / n", error["rendered"])
        self.assertEqual(error["notes"][0]["filename"], "lib/fit.bagl")
        broken = {**FILES, "top.bagl": "let top = 1 + true"}
        self.assertEqual(self.daemon.run(USES_FIT, files=broken)["diagnostics"][0]["filename"],
                         "top.bagl")

    def test_warnings_come_from_the_cache_too(self):
        answer = self.run_twice(NARROWS, args=[[[1]]])
        self.assertEqual([(warning["severity"], warning["code"]) for warning in answer["warnings"]],
                         [("warning", "size-narrowed")])
        renamed = self.daemon.run(NARROWS, filename="centre.bagl")
        self.assertIn("centre.bagl", renamed["warnings"][0]["rendered"])

    def test_missing_arguments(self):
        def codes(**fields):
            reply = self.daemon.run("fn a -> fn b -> a + b", **fields)
            return [warning["code"] for warning in reply["warnings"]]

        self.assertEqual([codes(), codes(args=[1]), codes(args=[1, 2]), codes(cases=[[1], [2]])],
                         [[], ["missing-arguments"], [], ["missing-arguments"]])

    def test_an_expected_type_is_part_of_the_key(self):
        square = "fn x -> x * x"
        self.assert_value(self.daemon.run(square, args=[3]), 9)
        self.assert_value(self.daemon.run(square, args=[3], expect_type="float -> float"), 9.0)
        self.assert_failure(self.daemon.run(square, expect_type="bool"), 200, "compile_error")

    def test_named_tuples_are_objects(self):
        answer = self.run_twice("fn x: float -> (w = [x], rest = (1, (b = x)))", args=[2])
        self.assertEqual(answer["value"], {"w": [2.0], "rest": [1, {"b": 2.0}]})
        self.assertEqual(answer["display"], "(w = [2.0], rest = (1, (b = 2.0)))")

    def test_binary_tensors(self):
        packed = base64.b64encode(struct.pack("<2d", 1.5, float("inf"))).decode()
        self.assert_value(self.daemon.run("([[1.5], [inf]], 2.0)", tensors="binary"),
                          [{"shape": [2, 1], "base64": packed}, 2.0])

    def test_output_survives_an_error(self):
        reply = self.daemon.run("fn n -> 1 / (print(n) - 3)", args=[3])
        self.assertEqual((reply["status"], reply["output"]), ("runtime_error", "3\n"))
        endless = "letrec f = fn n -> f (if n < 3 then print(n) + 1 else n) in f 1 + 1"
        reply = self.daemon.run(endless, cpu_ms=50)
        self.assertEqual((reply["status"], reply["output"]), ("time_limit", "1\n2\n"))

    def test_a_recursion_gets_one_note(self):
        source = "letrec f = fn n -> if n == 0 then 1 / n else 1 + f (n - 1) in\nfn n -> 1 + f n"
        for depth, last in (3, "Called from here"), (100, "Earlier calls are left out"):
            (error,) = self.daemon.run(source, args=[depth])["diagnostics"]
            self.assertEqual([note["message"] for note in error["notes"]],
                             ["Called from here several times", last])

    def test_check_tells_the_parameters_and_the_builtins(self):
        reply = self.daemon.send("/check", {
            "source": 'import "a"\nfn x: float -> fn n -> grow x + sqrt(float(n))',
            "files": {"a": "let grow = fn x -> exp(x)"}})
        self.assertEqual(reply["parameters"],
                         [{"name": "x", "type": "float"}, {"name": "n", "type": "int"}])
        self.assertEqual(reply["builtins"], ["exp", "float", "sqrt"])
        self.assertEqual([binding["name"] for binding in reply["bindings"]], ["x", "n"])

    def test_format(self):
        for source, formatted in (("1+true // no\r\n", "1 + true  // no\n"),
                                  ("let a=1", "let a = 1\n")):
            reply = self.daemon.send("/format", source)
            self.assertEqual((reply["status"], reply["source"]), ("ok", formatted))
        self.assert_failure(self.daemon.send("/format", "(1 +"), 200, "compile_error")
        self.assert_failure(self.daemon.send("/format?language=uir", "%a = add 1 1"),
                            400, "bad_request", "Only Bagl source")
