"""Many cases in one request, and the limit on processor time."""
import json
import os
import signal

from harness import FOREVER, SPIN, Case, wait_for

# The argument chooses what the run does: 0 fails, -1 never ends and -2 recurses without end.
MOODY = """
letrec spin = fn n -> if n < 0 then spin n else n in
letrec down = fn n -> 1 + down (n + 1) in
fn n -> if n == -1 then spin n else if n == -2 then down 0 else 12 / n"""


def column(reply, name):
    return [result.get(name) for result in reply["results"]]


class Batches(Case):
    def test_each_case_has_its_own_fate(self):
        reply = self.start().run(MOODY, cases=[["a"], [3], [0], [-1], [1, 2], [-2], [4], [True]],
                                 time_ms=1000, memory_mb=1)
        self.assertEqual((reply["status"], reply["type"], reply["diagnostics"]),
                         ("ok", "int -> int", []))
        self.assertEqual(column(reply, "status"),
                         ["argument_error", "ok", "runtime_error", "time_limit", "argument_error",
                          "memory_limit", "ok", "argument_error"])
        self.assertEqual(column(reply, "value"), [None, 4, None, None, None, None, 3, None])
        self.assertIn("12 / n", reply["results"][2]["diagnostics"][0]["rendered"])
        self.assertGreaterEqual(reply["results"][3]["usage"]["run_ms"], 1000)

    def test_each_case_has_its_own_type(self):
        reply = self.start().run("fn v: tensor<float>['n] -> v * 2.0", cases=[[[1]], [[1, 2]]])
        self.assertEqual(column(reply, "type"), ["tensor<float>[1]", "tensor<float>[2]"])
        self.assertEqual(column(reply, "value"), [[2.0], [2.0, 4.0]])

    def test_the_longest_batch_and_the_shortest(self):
        daemon = self.start()
        cases = [[[n] * 100] for n in range(1000)]  # more than goes to one worker
        reply = daemon.run("fn v: tensor<float>['n] -> sum(v)", cases=cases)
        self.assertEqual(column(reply, "value"), [100.0 * n for n in range(1000)])
        self.assertEqual(daemon.run("1", cases=[])["results"], [])
        self.assertEqual(column(daemon.run("1", cases=[[], []]), "value"), [1, 1])

    def test_a_worker_that_is_stopped_between_cases_has_not_failed(self):
        daemon = self.start()
        calls = [daemon.call("/run", {"source": "fn n -> print(normal(n, [200]))[0]",
                                      "cases": [[n] for n in range(1000)], "tier": "interpreter"})
                 for _ in range(4)]
        self.assertEqual({call.reply()["status"] for call in calls}, {"ok"})
        self.assertNotIn("a worker exited", daemon.log)

    def test_wrong_batches(self):
        daemon = self.start()
        for fields, part in (({"cases": [[1]] * 1001}, "at most 1000"), ({"cases": [1]}, "case 1"),
                             ({"cases": [[1]], "args": [1]}, "not both"), ({"cases": 1}, "array")):
            self.assert_failure(daemon.run("fn n -> n + 1", **fields), 400, "bad_request", part)
        reply = daemon.run("fn n -> n +", cases=[[1]])
        self.assertEqual((reply["status"], "results" in reply.json), ("compile_error", False))

    def test_check_validates_each_case(self):
        reply = self.start().send("/check", {"source": MOODY, "cases": [[-1], ["a"]]})
        self.assertEqual(column(reply, "status"), ["ok", "argument_error"])

    def test_a_worker_that_dies_fails_one_case(self):
        daemon = self.start(*FOREVER)
        call = daemon.call("/run?tier=interpreter", {"source": MOODY, "cases": [[3], [-1], [4]]})
        (worker,) = wait_for(daemon.spinning_workers, "the second case to start")
        os.kill(worker, signal.SIGKILL)
        self.assertEqual(column(call.reply(), "status"), ["ok", "internal_error", "ok"])

    def test_the_whole_batch_has_a_time_limit(self):
        daemon = self.start("--batch-ms", "1500", *FOREVER)
        reply = daemon.run(MOODY, cases=[[3], [-1], [4], ["a"]])
        self.assertEqual(column(reply, "status"),
                         ["ok", "time_limit", "time_limit", "argument_error"])
        self.assertIn("1500 ms", reply["results"][2]["diagnostics"][0]["message"])

    def test_the_whole_answer_has_an_output_limit(self):
        daemon = self.start("--output-mb", "1")
        source = "fn v: tensor<float>['n] -> v"
        large, small = [[1] * 80_000], [[1]]  # the first takes 400 KB as a value
        reply = daemon.run(source, cases=[large, large, large, small])
        self.assertEqual(column(reply, "status"), ["ok", "ok", "output_limit", "ok"])
        body = json.dumps({"source": source, "cases": [[[1] * 300]] * 1000})
        reply = daemon.send("/run", body)
        self.assertEqual(set(column(reply, "status")), {"ok", "output_limit"})
        self.assertLessEqual(len(reply.body), 2**20)


class ProcessorTime(Case):
    def test_it_is_limited_for_each_case(self):
        reply = self.start(*FOREVER).run(MOODY, cases=[[-1], [3], [-1]], cpu_ms=100)
        self.assertEqual(column(reply, "status"), ["time_limit", "ok", "time_limit"])
        self.assertIn("100 ms of processor time", reply["results"][0]["diagnostics"][0]["message"])
        self.assertGreater(reply["results"][2]["usage"]["cpu_ms"], 0)

    def test_time_without_a_processor_does_not_count(self):
        daemon = self.start(*FOREVER)
        call = daemon.call("/run", {"source": SPIN, "cpu_ms": 500, "tier": "interpreter"})
        (worker,) = wait_for(daemon.spinning_workers, "the run to start")
        os.kill(worker, signal.SIGSTOP)
        self.assert_failure(daemon.run(SPIN, time_ms=600), 200, "time_limit")
        os.kill(worker, signal.SIGCONT)
        usage = call.reply()["usage"]
        self.assertGreater(usage["run_ms"], usage["cpu_ms"] + 500)

    def test_it_is_at_most_the_wall_time(self):
        daemon = self.start()
        self.assert_failure(daemon.run("1", cpu_ms=101, time_ms=100), 400, "bad_request", "100")
        self.assert_failure(daemon.run("1", cpu_ms=0), 400, "bad_request", "`cpu_ms`")
