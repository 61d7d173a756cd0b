"""Programs that take too much, and what becomes of the requests around them."""
from harness import SPIN, Case, wait_for

FOREVER = ("--time-ms", "600000")


class Limits(Case):
    def test_time(self):
        daemon = self.start("--time-ms", "150")
        self.assert_failure(daemon.run(SPIN), 200, "time_limit", "150 ms")
        self.assert_failure(daemon.run(SPIN, time_ms=20), 200, "time_limit", "20 ms")

    def test_a_run_that_is_out_of_time_is_killed(self):
        daemon = self.start(*FOREVER)
        self.assert_failure(daemon.run(SPIN, time_ms=300), 200, "time_limit")
        wait_for(lambda: not daemon.spinning_workers(), "the worker to die")

    def test_memory(self):
        daemon = self.start("--memory-mb", "32", *FOREVER)
        deep = "letrec f = fn n -> 1 + f (n + 1) in f 0"
        self.assert_failure(daemon.run(deep), 200, "memory_limit", "32 MB")
        tensor = "fn x: float -> uniform(1, [1000000]) * x"
        self.assert_failure(daemon.run(tensor, args=[1], memory_mb=4), 200, "memory_limit", "4 MB")

    def test_all_of_the_memory_limit_can_be_used_beside_blas(self):
        source = """fn x: float ->
            let ballast = ones([7000000]) * x in
            let m = ones([300, 300]) * x in
            sum(dot(m, m)) + sum(ballast)"""
        reply = self.start("--memory-mb", "128", *FOREVER).run(source, args=[1], optimize=False)
        self.assert_value(reply, 300.0**3 + 7e6)
        self.assertGreater(reply["usage"]["memory_bytes"], 56_000_000)

    def test_output(self):
        daemon = self.start("--output-mb", "1", *FOREVER)
        self.assert_value(daemon.run("ones([200000])"), [1.0] * 200_000)
        for source in "ones([220000])", "ones([2000000])":
            self.assert_failure(daemon.run(source), 200, "output_limit", "1 MB")


class Load(Case):
    def occupy(self, daemon, count):
        """Starts runs that last until the test is over."""
        calls = [daemon.call("/run", SPIN) for _ in range(count)]
        for call in calls:
            self.addCleanup(call.abandon)
        self.addCleanup(daemon.kill)
        wait_for(lambda: len(daemon.spinning_workers()) == count, "the runs to start")
        return calls

    def test_a_slow_run_stalls_no_other(self):
        daemon = self.start("--workers", "2", *FOREVER)
        (slow,) = self.occupy(daemon, 1)
        for number in range(5):
            self.assert_value(daemon.run(f"{number} + 1"), number + 1)
        self.assertTrue(slow.is_waiting())

    def test_only_runs_need_a_free_worker(self):
        daemon = self.start("--workers", "2", "--queue", "0", *FOREVER)
        slow = self.occupy(daemon, 2)
        self.assertEqual(daemon.send("/healthz").code, 200)
        self.assertEqual(daemon.send("/check", "1")["type"], "int")
        self.assertEqual(daemon.send("/compile", "1").body[:4], b"BAGL")
        refused = daemon.run("1")
        self.assert_failure(refused, 503, "busy", "queue is full")
        self.assertEqual(refused.headers["Retry-After"], "1")
        self.assertTrue(all(call.is_waiting() for call in slow))

    def test_each_client_gets_its_own_answer(self):
        daemon = self.start("--workers", "2", *FOREVER)
        calls = [daemon.call("/run", {"source": f"fn n -> n * {n % 3}", "args": [n]})
                 for n in range(40)]
        for n, call in enumerate(calls):
            self.assert_value(call.reply(), n * (n % 3))
