"""baglc's choice of tier, and its cache of machine code."""
import json
import os
import shutil
import socket
import subprocess

from harness import BAGLC, ENDLESS, BaglcCase

# The interpreter takes minutes over this many turns, and machine code about a second.
LONG = "1000000"
WAVES = """fn turns -> fold(turns, 0.0, fn (i, total) ->
  total + max(build([4096], fn j -> if j % 2 == 0 then float(j) else float(i % 7)))) / 4094.0"""


class Tiers(BaglcCase):
    def setUp(self):
        super().setUp()
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}
        self.entries = self.folder / "cache/bagl/code"

    def answer(self, *arguments):
        done = self.baglc("--json", *arguments, env=self.environment)
        self.assertEqual(done.stderr, "")
        answer = json.loads(done.stdout)
        return answer.get("value", answer["status"]), answer["usage"]["tier"]

    def test_a_long_run_moves_to_machine_code(self):
        self.assertEqual(self.answer("-e", WAVES, "--arg", LONG), (float(LONG), "native"))
        self.assertEqual(len(list(self.entries.iterdir())), 1)

    def test_an_unoptimised_run_stays_interpreted(self):
        self.assertEqual(self.answer("-O0", "-e", WAVES, "--arg", "1000"), (1000.0, "interpreter"))
        self.assertFalse(self.entries.exists())

    def test_the_flag_chooses(self):
        for tier in "interpreter", "native":
            self.assertEqual(self.answer("square.bagl", "--tier", tier), (144, tier))
        self.assert_fails(["square.bagl", "--tier", "jit"], 2, "auto, interpreter or native")

    def test_errors_and_output_are_the_same_in_both_tiers(self):
        for last in "2", "0":
            source = f"fold(3, 0, fn (i, total) -> total + 6 / print(if i < 2 then 1 else {last}))"
            runs = [self.baglc("-e", source, "--tier", tier, env=self.environment)
                    for tier in ("interpreter", "native")]
            first, second = ((run.returncode, run.stdout, run.stderr) for run in runs)
            self.assertEqual(first, second)
            self.assertTrue(first[1].startswith(f"1\n1\n{last}\n"), first)

    def test_the_time_limit_stops_machine_code(self):
        for tier in "auto", "native":
            self.assertEqual(self.answer("-e", ENDLESS + " in spin 0", "--tier", tier,
                                         "--time-ms", "300")[0], "time_limit")

    def test_a_changed_library_gets_new_code(self):
        (self.folder / "app").mkdir()
        self.write("app/main.bagl", 'import "../rate.bagl"\nfn x -> rate * x')
        for rate in 2, 3:
            self.write("rate.bagl", f"let rate = {rate}")
            self.assertEqual(self.answer("app/main.bagl", "--arg", "7", "--tier", "native"),
                             (7 * rate, "native"))

    def test_a_damaged_entry_is_made_again(self):
        self.answer("square.bagl", "--tier", "native")
        (entry,) = self.entries.iterdir()
        sound = entry.read_bytes()
        entry.write_bytes(sound[:200] + bytes(len(sound) - 200))
        self.assertEqual(self.answer("square.bagl", "--tier", "native"), (144, "native"))
        self.assertEqual(entry.read_bytes(), sound)

    def test_the_cache_is_bounded(self):
        self.entries.mkdir(mode=0o700, parents=True)
        for age in range(5):
            (self.entries / f"old{age}").write_bytes(bytes(10 << 20))
            os.utime(self.entries / f"old{age}", (0, 1000 - age))
        self.answer("square.bagl", "--tier", "native")
        self.assertEqual(sorted(entry.name for entry in self.entries.glob("old*")),
                         ["old0", "old1", "old2"])

    def test_without_the_compiler_the_interpreter_answers(self):
        alone = shutil.copy(BAGLC, self.folder)
        done = subprocess.run([alone, "-e", "6 * 7", "--tier", "native", "--dump-native"],
                              env=self.environment, capture_output=True, text=True, timeout=120)
        self.assertRegex(done.stdout, r"^There is no machine code: bagl-native is missing.*\n42\n$")

    def test_the_wait_for_the_compiler_counts_as_compiling(self):
        alone = shutil.copy(BAGLC, self.folder)
        slow = self.folder / "bagl-native"
        slow.write_text("#!/bin/sh\nsleep 0.1\n")
        slow.chmod(0o700)
        done = subprocess.run([alone, "-e", "6 * 7", "--tier", "native", "--json"],
                              env=self.environment, capture_output=True, text=True, timeout=120)
        self.assertGreaterEqual(json.loads(done.stdout)["usage"]["compile_ms"], 100)

    def test_the_compiler_is_silent_if_its_parent_has_already_ended(self):
        compiler = BAGLC.with_name("bagl-native")
        ours, theirs = socket.socketpair()
        ours.close()
        with theirs:
            done = subprocess.run(["sh", "-c", '"$0" 3<&0', compiler], stdin=theirs,
                                  capture_output=True, text=True, timeout=120)
        self.assertEqual(done.stderr, "")
        done = subprocess.run([compiler], capture_output=True, text=True, timeout=120)
        self.assertIn("not by hand", done.stderr)

    def test_a_derivative_on_the_tape_leaves_the_rest_native(self):
        # Each of the nine slopes of `f n` is n times the first item of w.
        source = """fn (w: tensor<float>[2], turns) ->
          letrec f = fn n -> fn v: tensor<float>[9] ->
            if n == 0 then log(print(w[1])) * 0.0 else f (n - 1) v + w[0] * sum(v) in
          fold(turns, 0.0, fn (n, total) -> total + try(sum(grad (f n) (ones([9]))), 0.5))"""
        for w, value, printed in ([2, 1], 2 * 9 * 6, "1.0\n" * 4), ([2, -1], 2, "-1.0\n" * 4):
            done = self.baglc("--json", "--tier", "native", "-e", source, "--arg", f"[{w}, 4]",
                              env=self.environment)
            answer = json.loads(done.stdout)
            self.assertEqual((answer["value"], answer["output"], answer["usage"]["tier"]),
                             (value, printed, "native"))

    def test_the_dump_is_assembly(self):
        done = self.baglc("--check", "--dump-native", "square.bagl", env=self.environment)
        self.assertIn("bagl_entry:", done.stdout)
