"""Drives baglc on files, as a user does."""
import os
import pty
import resource
import signal

from harness import ENDLESS, MISTYPED, SQUARE, BaglcCase


class Files(BaglcCase):
    def test_runs_source(self):
        for flags in [], ["-r"], ["-O0"]:
            self.assert_prints([*flags, "square.bagl"], "144\n")
        self.assert_prints(["square.bagl", "-O0"], "144\n")

    def test_reads_files_as_windows_saves_them(self):
        self.assert_prints([self.write("w.bagl", "\ufefflet x = 2 in // two\r\nx * x\r\n")], "4\n")

    def test_an_empty_file_is_unit(self):
        self.assert_prints([self.write("empty.bagl", "")], "()\n")

    def test_prints_a_large_tensor_whole(self):
        vector = str([float(i) for i in range(5000)])
        self.assert_prints([self.write("v.bagl", vector)], vector + "\n")

    def test_compiles_beside_the_source(self):
        self.assert_prints(["-c", "square.bagl"], "")
        (self.folder / "square.bagl").unlink()
        self.assert_prints(["square.baglc"], "144\n")

    def test_compiling_a_name_with_another_extension_appends(self):
        self.assert_prints(["-c", self.write("model.v2", SQUARE)], "")
        self.assert_prints(["model.v2.baglc"], "144\n")

    def test_bytecode_is_known_by_its_contents(self):
        self.assert_prints(["-c", "-o", "out", "square.bagl"], "")
        self.assert_prints(["out"], "144\n")
        self.assertFalse((self.folder / "square.baglc").exists())

    def test_compiles_and_runs_at_once(self):
        self.assert_prints(["-c", "-r", "square.bagl"], "144\n")
        self.assert_prints(["square.baglc"], "144\n")

    def test_compiling_runs_nothing(self):
        self.assert_prints(["-c", self.write("fails.bagl", "1 / 0")], "")

    def test_bytecode_is_reproducible_and_depends_on_the_level(self):
        for flags in ["-o", "a"], ["-o", "b"], ["-O0", "-o", "plain"]:
            self.assert_prints([*flags, "square.bagl"], "")
        self.assertEqual(self.read("a"), self.read("b"))
        self.assertNotEqual(self.read("a"), self.read("plain"))

    def test_a_compile_error_leaves_the_output_alone(self):
        self.write("mistyped.baglc", "precious")
        self.assert_fails(["-c", "mistyped.bagl"], 1, "Cannot unify")
        self.assertEqual(self.read("mistyped.baglc"), b"precious")

    def test_a_failed_write_leaves_the_output_alone(self):
        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
        self.write("square.baglc", "precious")
        before = sorted(self.folder.iterdir())
        self.assert_one_line(["-c", "square.bagl"], 2, "square.baglc", preexec_fn=fill_the_disk)
        self.assertEqual(self.read("square.baglc"), b"precious")
        self.assertEqual(sorted(self.folder.iterdir()), before)

    def test_never_overwrites_the_source(self):
        self.assert_one_line(["-o", "./square.bagl", "square.bagl"], 2, "source")
        self.assertEqual(self.read("square.bagl"), SQUARE.encode())

    def test_writes_through_a_link(self):
        (self.folder / "link").symlink_to(self.write("target", "old"))
        self.assert_prints(["-o", "link", "square.bagl"], "")
        self.assert_prints(["target"], "144\n")

    def test_dumps_come_before_the_value(self):
        listings = set()
        for stage in "ast", "types", "ir", "bytecode":
            done = self.baglc("-O0", f"--dump-{stage}", "square.bagl")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertRegex(done.stdout, r"(?s).\n144\n$")
            listings.add(done.stdout)
        self.assertEqual(len(listings), 4)
        self.assertIn("int -> int", self.baglc("--dump-types", "square.bagl").stdout)

    def test_bytecode_lists_as_its_source_does(self):
        listing = self.baglc("-c", "-r", "--dump-bytecode", "square.bagl").stdout
        self.assert_prints(["--dump-bytecode", "square.baglc"], listing)
        self.assert_one_line(["--dump-ast", "square.baglc"], 2, "already compiled")

    def test_a_compile_error_shows_its_line(self):
        self.assert_fails(["mistyped.bagl"], 1, "error: Cannot unify", "--> mistyped.bagl:2:15",
                          "2 | let b: bool = a in b")

    def test_independent_errors_come_together(self):
        self.assert_fails([self.write("two.bagl", "let a = nope in\nlet b = nada in 1")], 1,
                          "Unbound variable: nope", "Unbound variable: nada")

    def test_a_run_time_error_shows_its_line(self):
        self.write("z.bagl", "let f = fn n ->\n  10 / n in f 0")
        self.assert_fails(["z.bagl"], 1, "Division by zero", "z.bagl:2:", "10 / n")
        self.assert_prints(["-c", "z.bagl"], "")
        self.assert_fails(["z.baglc"], 1, "Division by zero", ":2:")

    def test_endless_recursion_meets_the_memory_limit(self):
        self.assert_fails([self.write("deep.bagl", "letrec f = fn n -> 1 + f (n + 1) in f 0")], 1,
                          "Memory limit of 256 MB")

    def test_deep_nesting_compiles_under_a_small_stack_limit(self):
        def shrink_the_stack():
            _, hard = resource.getrlimit(resource.RLIMIT_STACK)
            resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, hard))
        self.write("nested.bagl", "(1 + " * 450 + "1" + ")" * 450)
        self.assertEqual(self.baglc("nested.bagl", preexec_fn=shrink_the_stack).stdout, "451\n")

    def test_unreadable_input_gets_one_line(self):
        self.assert_one_line(["absent.bagl"], 2, "absent.bagl", "No such file")
        self.assert_one_line(["."], 2, "Is a directory")
        os.truncate(self.folder / self.write("huge.bagl", ""), 2 << 30)
        self.assert_one_line(["huge.bagl"], 2, "larger than 1024 MB")

    def test_damaged_bytecode_gets_one_line(self):
        self.assert_prints(["-c", "square.bagl"], "")
        whole = self.read("square.baglc")
        for size in 0, 3, 8, len(whole) // 2, len(whole) - 1:
            self.write("cut.baglc", whole[:size])
            for flags in [], ["--dump-bytecode"]:
                self.assert_one_line([*flags, "cut.baglc"], 1, "cut.baglc is not valid bytecode")

    def test_misuse_gets_one_line(self):
        self.assert_one_line(["--fast", "square.bagl"], 2, "--fast")
        self.assert_one_line(["-O3", "square.bagl"], 2, "-O3")
        self.assert_one_line(["square.bagl", "-o"], 2, "argument")
        self.assert_one_line(["square.bagl", "mistyped.bagl"], 2, "one file")
        self.assert_one_line(["-c"], 2, "no file")
        self.assert_one_line(["-o", "absent/out", "square.bagl"], 2, "absent/out", "No such file")

    def test_lost_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assert_one_line(["square.bagl"], 2, "No space left", stdout=full)

    def test_help_and_version(self):
        self.assertIn("--dump-bytecode", self.baglc("--help").stdout)
        self.assertRegex(self.baglc("--version").stdout, r"^baglc \d+\.\d+\.\d+\n$")

    def on_a_terminal(self, **environment):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            self.baglc("mistyped.bagl", stderr=terminal, env={"TERM": "xterm", **environment})
            return screen.read(4096)

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.assertTrue(self.on_a_terminal().startswith(b"\x1b["))
        self.assertTrue(self.on_a_terminal(NO_COLOR="1").startswith(b"error: "))
        self.assertNotIn("\x1b", self.baglc("mistyped.bagl", env={"TERM": "xterm"}).stderr)


class OtherInputs(BaglcCase):
    def test_standard_input(self):
        self.assertEqual(self.baglc("-", input=SQUARE).stdout, "144\n")
        self.assert_fails(["-"], 1, "--> <stdin>:2:15", input=MISTYPED)

    def test_bytecode_through_pipes(self):
        with open(self.folder / "piped", "wb") as output:
            self.baglc("-o", "-", "-", input=SQUARE, stdout=output)
        with open(self.folder / "piped", "rb") as bytecode:
            self.assertEqual(self.baglc("-", stdin=bytecode).stdout, "144\n")

    def test_an_expression(self):
        self.assert_prints(["-e", "6 * 7"], "42\n")
        self.assert_prints(["-e", "-1.5"], "-1.5\n")
        self.assert_prints(["-e", ""], "()\n")
        self.assert_fails(["-e", "1 / 0"], 1, "Division by zero", "<expression>:1:1")
        self.assert_fails(["-e", "let x = 5"], 1, "Expected `in`")
        self.assert_prints(["-e", "6 * 7", "-o", "answer"], "")
        self.assert_prints(["answer"], "42\n")

    def test_flags_that_contradict_each_other(self):
        for arguments, cause in [
            (["-e", "1", "square.bagl"], "one program"),
            (["-e", "1", "-e", "2"], "one program"),
            (["-c", "-e", "1"], "-o"),
            (["-c", "-"], "-o"),
            (["--check", "-c", "square.bagl"], "--check"),
            (["--check", "-r", "square.bagl"], "--check"),
            (["-c", "--args", "[1]", "square.bagl"], "--args"),
            (["-o", "-", "--json", "square.bagl"], "standard output"),
            (["-o", "-", "--dump-ir", "square.bagl"], "standard output"),
            (["sum.uir"], "uirc run sum.uir"),
            (["-", "--args", "@-"], "standard input"),
            (["--json"], "no file"),
            (["--check"], "no file"),
        ]:
            self.assert_one_line(arguments, 2, cause, input="")


class Checking(BaglcCase):
    def test_prints_the_type_and_runs_nothing(self):
        self.assert_prints(["--check", "-e", "1 / 0"], "int\n")
        self.assert_prints(["--check", "-e", "fn x -> x"], "'a -> 'a\n")

    def test_reports_errors(self):
        self.assert_fails(["--check", "mistyped.bagl"], 1, "Cannot unify")

    def test_verifies_bytecode(self):
        self.assert_prints(["-c", "square.bagl"], "")
        self.assert_prints(["--check", "square.baglc"], "int\n")
        self.write("cut.baglc", self.read("square.baglc")[:-1])
        self.assert_one_line(["--check", "cut.baglc"], 1, "not valid bytecode")

    def test_lists_every_stage(self):
        self.assertIn("HALT", self.baglc("--check", "--dump-bytecode", "square.bagl").stdout)


class Limits(BaglcCase):
    def test_time_stops_a_loop(self):
        self.assert_one_line(["--time-ms", "50", "-e", f"{ENDLESS} in spin 0"], 1,
                             "Time limit of 50 ms")

    def test_time_stops_a_single_product(self):
        self.assert_one_line(["--time-ms=20", "-e", "let m = ones([3000, 3000]) in sum(dot(m, m))"],
                             1, "Time limit of 20 ms")

    def test_time_holds_when_the_alarm_was_blocked(self):
        self.assert_fails(["--time-ms=20", "-e", f"{ENDLESS} in spin 0"], 1, "Time limit",
                          preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK,
                                                                    [signal.SIGALRM]))

    def test_a_listing_outlives_the_time_limit(self):
        done = self.baglc("--time-ms=20", "--dump-types", "-e", f"{ENDLESS} in spin 0")
        self.assertIn("spin : int -> int", done.stdout)

    def test_a_run_within_its_limits_is_left_alone(self):
        self.assert_prints(["--time-ms", "60000", "--memory-mb", "1", "square.bagl"], "144\n")

    def test_memory(self):
        program = ["-e", "let v = uniform(1, [1000000]) in int(max(v) - min(v) + 0.5)"]
        self.assert_fails(["--memory-mb", "4", *program], 1, "Memory limit of 4 MB")
        self.assert_prints(["--memory-mb", "64", *program], "1\n")

    def test_a_limit_is_a_whole_number(self):
        for flag in "--time-ms", "--memory-mb":
            for value in "0", "-1", "1.5", "10s", "", "4294967297", "9" * 30:
                self.assert_one_line([flag, value, "square.bagl"], 2, flag, "whole number")
