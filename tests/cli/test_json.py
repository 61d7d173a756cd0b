"""--args and --json, which must agree with the service."""
import json

from harness import BUILD, ENDLESS, MISTYPED, SQUARE, BaglcCase, service

DOT = "fn a: tensor<float>['n] -> fn b: tensor<float>['n] -> a * b"


class Arguments(BaglcCase):
    def test_are_read_by_type(self):
        self.assert_prints(["-e", "grad (fn x -> x * x * x)", "--args", "[2]"], "12.0\n")
        self.assert_prints(["-e", DOT, "--args", "[[1, 2], [3, 4]]"], "[3.0, 8.0]\n")

    def test_come_from_a_file_or_a_pipe(self):
        self.write("data.json", "\ufeff[[1, 2],\r\n [3, 4]]\r\n")
        self.assert_prints(["-e", DOT, "--args", "@data.json"], "[3.0, 8.0]\n")
        self.assertEqual(self.baglc("-e", DOT, "--args=@-", input="[[2], [3]]").stdout, "[6.0]\n")

    def test_reach_bytecode(self):
        self.assert_prints(["-e", DOT, "-o", "dot.baglc"], "")
        self.assert_prints(["dot.baglc", "--args", "[[1, 2], [3, 4]]"], "[3.0, 8.0]\n")

    def test_solve_the_checked_type(self):
        self.assert_prints(["--check", "-e", DOT, "--args", "[[1, 2], [3, 4]]"],
                           "tensor<float>[2]\n")

    def test_a_mismatch_is_an_error_in_the_program(self):
        self.assert_one_line(["-e", DOT, "--args", "[[1, 2], [3]]"], 1, "error: ", "[1]", "[2]")
        self.assert_one_line(["square.bagl", "--args", "[1]"], 1, "error: ")

    def test_malformed_ones_are_misuse(self):
        self.assert_one_line(["-e", DOT, "--args", "[1,"], 2, "--args", "JSON")
        self.assert_one_line(["-e", DOT, "--args", ""], 2, "--args", "JSON")
        self.assert_one_line(["-e", DOT, "--args", "2.0"], 2, "array")
        self.assert_one_line(["-e", DOT, "--args", "@absent.json"], 2, "absent.json", "No such")


class Json(BaglcCase):
    def answer(self, status, *arguments):
        done = self.baglc("--json", *arguments)
        self.assertEqual((done.returncode, done.stderr, done.stdout.count("\n")), (status, "", 1))
        return json.loads(done.stdout)

    def test_is_the_answer_of_the_service(self):
        cases = [
            ("ok", SQUARE, [], {}),
            ("ok", "(ones([40, 40]), \"é\", fn x -> x)", [], {}),
            ("ok", DOT, ["--args", "[[1], [2]]"], {"args": [[1], [2]]}),
            ("ok", SQUARE, ["-O0", "--dump-ir"], {"optimize": False, "dump": ["ir"]}),
            ("ok", SQUARE, ["--check"], {}),
            ("compile_error", MISTYPED, [], {}),
            ("compile_error", MISTYPED, ["--check"], {}),
            ("argument_error", DOT, ["--args", "[[1], [2, 3]]"], {"args": [[1], [2, 3]]}),
            ("runtime_error", "1 / 0", [], {}),
            ("time_limit", f"{ENDLESS} in spin 0", ["--time-ms", "30"], {"time_ms": 30}),
            ("memory_limit", "ones([999, 999])", ["--memory-mb", "2"], {"memory_mb": 2}),
        ]
        with service(BUILD / "bagld") as post:
            for status, source, flags, fields in cases:
                with self.subTest(source=source, flags=flags):
                    ours = self.answer(int(status != "ok"), *flags, self.write("main.bagl", source))
                    theirs = post("/check" if "--check" in flags else "/run", source=source,
                                  **fields)
                    self.assertEqual(ours["status"], status)
                    self.assertEqual(ours.pop("usage").keys(), theirs.pop("usage").keys())
                    self.assertEqual(ours, {**theirs, "cached": False})

    def test_bytecode_keeps_its_type(self):
        self.assertNotIn("value", self.answer(0, "-c", "square.bagl"))
        answer = self.answer(0, "square.baglc")
        self.assertEqual((answer["value"], answer["type"]), (144, "int"))

    def test_refusals(self):
        self.assertEqual(self.answer(1, self.write("cut.baglc", "BAGL\0"))["status"], "bad_request")
        self.assertEqual(self.answer(2, "-e", DOT, "--args", "[")["status"], "bad_request")

    def test_a_file_that_fails_is_no_success(self):
        self.assert_one_line(["--json", "absent.bagl"], 2, "No such file")
        self.assert_one_line(["--json", "-o", "absent/out", "square.bagl"], 2, "No such file")
