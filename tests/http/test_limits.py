"""Programs that take too much."""
import time
import unittest

from harness import FOREVER, SANITIZED, SPIN, Case, process_facts, wait_for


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

    @unittest.skipIf(SANITIZED, "the sanitizer has an allocator of its own")
    def test_a_fragmented_heap_stays_within_the_limit(self):
        """Each phase keeps small tensors that lay between larger ones, and then the run spins."""
        phases = "".join(f"""
            let (d, k) = fold({5_000_000 // size}, (fn z: int -> x, k), fn (i, (d, k)) ->
              let a = uniform(i, [{size}]) in let b = uniform(i, [40]) in
              (fn z: int -> a[z] + d z, fn z: int -> b[z] + k z)) in
            let x = d 0 in""" for size in (1000, 2100, 4400, 9000))
        daemon = self.start("--memory-mb", "64", *FOREVER)
        call = daemon.call("/run", f"""let k = fn z: int -> 0.0 in let x = 0.0 in {phases}
            fold(30000000, int(x + k 0), fn (i, s) -> (s * 3 + i) % 1001)""")
        (worker,) = wait_for(daemon.spinning_workers, "the run to start")
        peak_kb = 0
        while "VmHWM" in (facts := process_facts(worker)):
            peak_kb = int(facts["VmHWM"].split()[0])
            time.sleep(0.02)
        self.assertEqual(call.reply()["status"], "ok")
        self.assertTrue(40 < peak_kb / 1024 <= 1.25 * 64 + 32, peak_kb)

    def test_the_compilers_memory_depends_on_the_source_alone(self):
        lines = " ".join(f"let f{n + 1} = fn x -> f{n} (f{n} x) in" for n in range(20))
        source = f"let f0 = fn x -> (x, x) in {lines} fn s: string -> let t = f20 1 in 7"
        daemon = self.start()
        small, large = (daemon.run(source, args=["x" * size]) for size in (1, 100_000))
        self.assertEqual(small["status"], "compile_error")
        self.assertEqual(small["diagnostics"], large["diagnostics"])

    def test_what_check_tells_is_bounded(self):
        source = "".join(f"let a{n} = {n}.0 in\n" for n in range(30_000)) + "a0"
        daemon = self.start("--output-mb", "1")
        reply = daemon.send("/check", source)
        self.assertEqual((reply["type"], reply["warnings"][0]["code"]), ("float", "bindings-cut"))
        self.assertEqual(reply["warnings"][0]["span"]["start"]["line"], len(reply["bindings"]) + 1)
        self.assertLessEqual(len(reply.body), 2**20)
        reply = daemon.send("/check?dump=ast,types", source)
        self.assertTrue(reply["dump"]["types"].endswith("…\n"))
        self.assertLessEqual(len(reply.body), 2**20)

    def test_a_type_cannot_pass_the_output_limit(self):
        def doubled(start, times):
            return start + "let a = (a, a) in " * times + "a"

        daemon = self.start("--output-mb", "1")
        reply = daemon.send("/check", doubled(f"let a = zeros([{10**18}, 0]) in ", 15))
        self.assert_failure(reply, 200, "output_limit", "1 MB")
        name = "n" * 4000
        for start in f"fn a: tensor<float>['{name}] -> ", f"let a = ({name} = 1) in ":
            reply = daemon.send("/check", doubled(start, 13))
            self.assert_failure(reply, 200, "compile_error", "too large to write down")

    def test_printing_stops_at_the_output_limit(self):
        daemon = self.start("--output-mb", "1", *FOREVER)
        reply = daemon.run("letrec say = fn n -> say (print(n) + 1) in say 0 + 1")
        self.assert_failure(reply, 200, "output_limit", "1 MB")
        self.assertTrue(reply["output"].startswith("0\n1\n2\n"))

    def test_output(self):
        daemon = self.start("--output-mb", "1", *FOREVER)
        self.assert_value(daemon.run("ones([200000])"), [1.0] * 200_000)
        for source in "ones([220000])", "ones([2000000])", "zeros([1000000000000, 0])":
            self.assert_failure(daemon.run(source), 200, "output_limit", "1 MB")
