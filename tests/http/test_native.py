"""The native tier: when it is used, and that nothing that befalls it changes an answer."""
import contextlib
import os
import shutil
import signal
import sqlite3
import unittest
from pathlib import Path

from harness import BUILD, FOREVER, SANITIZED, SPIN, Case, children, cpu_ticks, wait_for

SQUARES = "fn v: tensor<float>['n] -> sum(v * v)"
# The interpreter takes about a minute over LONG turns of this, and machine code about a second.
WAVES = """fn turns -> floor(fold(turns, 0.0, fn (i, total) ->
  total + max(build([4096], fn j -> if j % 2 == 0 then float(j) else float(i % 7)))) / 4094.0)"""
LONG = 400_000
# A compilation of some seconds, which leaves time to get in its way.
SLOW_TO_COMPILE = "fn v: tensor<float>[100] -> " + "".join(
    f"let v = v * mean(tanh(v + {n}.5)) + sin(v) * max(v) in " for n in range(400)
) + "if sum(v) == 0.5 then 0 else 100"


def tier_of(answer):
    return answer["usage"]["tier"]


class Native(Case):
    def compilers(self, daemon):
        return {pid for pid in children(daemon.fork_server("bagl-native")) if cpu_ticks(pid) >= 3}

    def test_a_short_run_is_interpreted_and_compiles_nothing(self):
        daemon = self.start()
        self.assertEqual(tier_of(daemon.run("6 * 7")), "interpreter")
        self.assertEqual(daemon.metrics()["native_compilations_total"], 0)

    def test_a_long_run_starts_again_as_machine_code_and_the_next_starts_there(self):
        daemon = self.start("--workers", "2", *FOREVER)
        for turns in LONG, 1:
            reply = daemon.run(WAVES, args=[turns])
            self.assert_value(reply, float(turns))
            self.assertEqual(tier_of(reply), "native")
        self.assertEqual(tier_of(daemon.run(WAVES, args=[1], tier="interpreter")), "interpreter")
        self.assertEqual(daemon.metrics()["native_compilations_total"], 1)

    @unittest.skipIf(SANITIZED, "no run is brief under a sanitizer")
    def test_code_that_saves_nothing_is_set_aside_until_a_run_is_long(self):
        daemon = self.start("--workers", "2", *FOREVER)
        daemon.run(WAVES, args=[0], tier="native")
        wait_for(lambda: tier_of(daemon.run(WAVES, args=[0])) == "interpreter", "a brief run")
        self.assertEqual(tier_of(daemon.run(WAVES, args=[LONG])), "native")

    @unittest.skipIf(SANITIZED, "no run is brief under a sanitizer")
    def test_code_that_was_set_aside_comes_back_with_no_place_for_a_race(self):
        daemon = self.start("--workers", "1")
        daemon.run(WAVES, args=[0], tier="native")
        wait_for(lambda: tier_of(daemon.run(WAVES, args=[0])) == "interpreter", "a brief run")
        self.assertEqual(daemon.run(WAVES, args=[LONG], time_ms=100)["status"], "time_limit")
        self.assertEqual(tier_of(daemon.run(WAVES, args=[1])), "native")

    def test_a_long_case_gets_code_for_its_own_shape(self):
        daemon = self.start("--workers", "2", "--batch-ms", "600000", *FOREVER)
        source = f"fn v: tensor<float>['n] -> {WAVES} + sum(v)"
        _, case = daemon.run(source, cases=[[[1], 0], [[1, 2], LONG // 4]])["results"]
        self.assertEqual((case["value"], tier_of(case)), (LONG // 4 + 3, "native"))

    def test_with_one_worker_the_code_is_made_after_the_run(self):
        daemon = self.start("--workers", "1", "--time-ms", "300")
        self.assertEqual(daemon.run(WAVES, args=[LONG])["status"], "time_limit")
        daemon.await_metric("native_compilations_total", 1)
        self.assertEqual(tier_of(daemon.run(WAVES, args=[1])), "native")

    def test_code_is_for_one_shape_and_one_set_of_libraries(self):
        daemon = self.start()
        reply = daemon.run(SQUARES, cases=[[[1, 2]], [[3, 4]], ["misfit"], [[1, 2, 3]]],
                           tier="native")
        self.assertEqual([(case.get("value"), tier_of(case)) for case in reply["results"]],
                         [(5.0, "native"), (25.0, "native"), (None, "interpreter"),
                          (14.0, "native")])
        self.assertEqual(daemon.metrics()["native_compilations_total"], 2)
        self.assertEqual(tier_of(daemon.run(SQUARES, args=[[1, 2, 3, 4]])), "interpreter")

    def test_an_error_is_the_interpreters_own(self):
        daemon = self.start()
        source = "fn n -> sum(build([100], fn i -> log(float(n - i))))"
        native, interpreted = (daemon.run(source, args=[70], tier=tier)["diagnostics"]
                               for tier in ("native", "interpreter"))
        self.assertEqual((native, len(native)), (interpreted, 1))

    def test_limits_hold(self):
        daemon = self.start()
        self.assertEqual(daemon.run(SPIN, tier="native", time_ms=300)["status"], "time_limit")
        for source in ("letrec f = fn n -> 1 + f (n + 1) in f 0",
                       "letrec f = fn v: tensor<float>[999] -> f (v * 0.5) + v in f (ones([999]))"):
            reply = daemon.run(source, tier="native", memory_mb=16)
            self.assertEqual(reply["status"], "memory_limit", source)
        self.assertEqual(daemon.metrics()["worker_failures_total"], 0)

    def test_deep_recursion_that_fits_is_native(self):
        reply = self.start().run("letrec f = fn n -> if n == 0 then 0 else 1 + f (n - 1) in f",
                                 args=[1_000_000], tier="native")
        self.assert_value(reply, 1_000_000)
        self.assertEqual(tier_of(reply), "native")

    def test_no_memory_is_writable_and_executable(self):
        daemon = self.start(*FOREVER)
        self.addCleanup(daemon.call("/run", {"source": SPIN, "tier": "native"}).abandon)
        (worker,) = wait_for(daemon.spinning_workers, "the run")
        try:
            maps = Path(f"/proc/{worker}/maps").read_text()
        except PermissionError:
            self.skipTest("only root may look into a worker")
        self.assertRegex(maps, r"r-xp.*bagl-code")
        self.assertNotRegex(maps, r" .wx. ")

    def test_the_dump_shows_assembly_or_says_why_there_is_none(self):
        daemon = self.start()
        for route in "/run", "/check":
            reply = daemon.send(route, {"source": SQUARES, "args": [[1, 2]], "dump": ["native"]})
            self.assertIn("bagl_entry:", reply["dump"]["native"])
        bytecode = daemon.send("/compile", "1 + 1").body
        self.assertEqual(tier_of(daemon.send("/run?tier=native", bytecode)), "interpreter")
        self.assertIn("no machine code",
                      daemon.send("/run?dump=native", bytecode)["dump"]["native"])

    def test_a_killed_compiler_leaves_the_interpreters_answer_and_is_not_tried_again(self):
        daemon = self.start(*FOREVER)
        request = {"source": SLOW_TO_COMPILE, "args": [[0.1] * 100], "tier": "native"}
        call = daemon.call("/run", request)
        (compiler,) = wait_for(lambda: self.compilers(daemon), "the compiler")
        os.kill(compiler, signal.SIGKILL)
        for reply in call.reply(), daemon.send("/run", request):
            self.assert_value(reply, 100)
            self.assertEqual(tier_of(reply), "interpreter")
        metrics = daemon.metrics()
        self.assertEqual((metrics["native_failures_total"], metrics["native_compilations_total"]),
                         (1, 0))

    def test_without_a_compiler_every_run_is_interpreted(self):
        for name in "bagld", "bagl-worker":
            shutil.copy(BUILD / name, self.folder)
        daemon = self.start(program=self.folder / "bagld")
        self.assertIn("no working bagl-native", daemon.log)
        reply = daemon.run("6 * 7", tier="native")
        self.assert_value(reply, 42)
        self.assertEqual((tier_of(reply), daemon.metrics()["native_failures_total"]),
                         ("interpreter", 1))

    def test_a_race_gives_way_to_another_run(self):
        daemon = self.start("--workers", "2", *FOREVER)
        self.addCleanup(daemon.call("/run", SPIN).abandon)
        wait_for(lambda: len(daemon.spinning_workers()) == 2, "the race")
        self.assert_value(daemon.run("6 * 7"), 42)
        wait_for(lambda: len(daemon.spinning_workers()) == 1, "the race to end")

    def test_code_outlasts_a_restart_but_a_damaged_row_is_never_entered(self):
        for is_damaged, compilations in (False, 1), (False, 0), (True, 1):
            if is_damaged:
                with contextlib.closing(sqlite3.connect(self.folder / "bagl/cache.db")) as database:
                    changed = database.execute(
                        "UPDATE programs SET bytecode = CAST(substr(bytecode, 1, 100) || "
                        "zeroblob(length(bytecode) - 100) AS BLOB) WHERE variant LIKE 'native %'")
                    self.assertEqual(changed.rowcount, 1)
                    database.commit()
            daemon = self.start()
            reply = daemon.run(SQUARES, args=[[3, 4]], tier="native")
            self.assert_value(reply, 25.0)
            self.assertEqual((tier_of(reply), daemon.metrics()["native_compilations_total"]),
                             ("native", compilations))
            daemon.stop()
