"""Programs that take too much."""
from harness import FOREVER, SPIN, Case, wait_for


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
