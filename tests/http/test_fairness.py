"""One client floods the daemon, and another is served all the same.

Nothing here is timed. Each test looks at how much of the flood was served before the newcomer.
"""
import json
import signal
import time

from harness import FOREVER, SPIN, Case, Reply, head, wait_for

OTHER = ("--interface", "127.0.0.2")
FLOOD = 60


def doubling(number):
    """A short source whose types double at every line, until the compiler gives up."""
    lines = [f"let f{n + 1} = fn x -> f{n} (f{n} x) in" for n in range(20)]
    return f"let f0 = fn x -> (x, x) in {' '.join(lines)} f20 {number}"


def post(route, body):
    body = (json.dumps(body) if isinstance(body, dict) else body).encode()
    return head(len(body), route) + body


class Floods(Case):
    def send_together(self, daemon, flood, request):
        """The daemon is paused while the requests are sent, so they all arrive together."""
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            flooders = [self.connect_to(daemon, flooding) for flooding in flood]
            newcomer = self.connect_to(daemon, request, source="127.0.0.2")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        return flooders, newcomer

    def assert_served_early(self, daemon, flood, request, **expected):
        flooders, newcomer = self.send_together(daemon, flood, request)
        answer = Reply(newcomer.read_to_end()).json
        self.assertEqual({key: answer.get(key) for key in expected}, expected)
        for flooder in flooders:
            flooder.socket.close()
        wait_for(lambda: len(daemon.logged_requests()) >= len(flood) + 1, "the flood to end")
        clients = [line["client"] for line in daemon.logged_requests()]
        self.assertLess(clients.index("127.0.0.2"), len(flood) // 2)

    def test_of_compilations(self):
        flood = [post("/check", doubling(n)) for n in range(FLOOD)]
        self.assert_served_early(self.start(), flood, post("/check", "1 + 1"), type="int")

    def test_of_large_compilations(self):
        def large(number):
            return "let f = fn x -> x" + "+x*2" * 50_000 + f" in f {number}"

        flood = [post("/compile", doubling(n).ljust(70_000)) for n in range(FLOOD // 2)]
        self.assert_served_early(self.start(), flood, post("/check", large(1)), type="int")

    def test_of_large_answers(self):
        flood = [post("/run", "normal(1, [100000])")] * FLOOD
        total = {"source": "fn v: tensor<float>['n] -> sum(v)", "args": [[1] * 10_000]}
        self.assert_served_early(self.start(), flood, post("/run", total), value=10_000.0)

    def test_of_connections_that_are_never_idle(self):
        daemon = self.start("--workers", "2", wrapper=("prlimit", "--nofile=68"))  # room for 32
        request = b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"
        flooders = [self.connect_to(daemon, request) for _ in range(40)]
        newcomer = daemon.call("/check", "1 + 1", *OTHER)
        self.addCleanup(newcomer.abandon)
        for _ in range(200):
            if newcomer.is_waiting():
                for flooder in flooders:
                    flooder.send(request)
                time.sleep(0.1)
        self.assertFalse(newcomer.is_waiting())
        self.assertEqual(newcomer.reply()["type"], "int")

    def test_of_new_connections(self):
        """A round of the daemon's serves one request on each connection that it has accepted."""
        daemon, count = self.start(), 200
        request = b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"
        _, newcomer = self.send_together(daemon, [request * 50] * count, post("/check", ""))
        self.assertEqual(Reply(newcomer.read_to_end()).code, 400)
        clients = [line["client"] for line in daemon.logged_requests()]
        self.assertLess(clients.index("127.0.0.2"), 10 * count)

    def test_a_client_that_leaves_takes_its_compilations_with_it(self):
        daemon = self.start()
        count = 4 * FLOOD
        for flooder in [self.connect_to(daemon, post("/check", doubling(n))) for n in range(count)]:
            flooder.socket.close()
        wait_for(lambda: len(daemon.logged_requests()) == count, "the requests to end")
        compiled = daemon.metrics()['stage_duration_seconds_count{stage="compile"}']
        self.assertLess(compiled, count)


class Workers(Case):
    def queue_up(self, daemon, count, *options):
        calls, waiting = [], daemon.metrics()["queue_length"]
        for place in range(1, count + 1):
            calls.append(daemon.call("/run", SPIN, *options))
            self.addCleanup(calls[-1].abandon)
            daemon.await_metric("queue_length", waiting + place)
        return calls

    def test_a_newcomer_waits_for_one_run_to_end(self):
        daemon = self.start("--workers", "2", *FOREVER)
        running = self.occupy(daemon, 2)
        waiting = self.queue_up(daemon, 4)
        newcomer = daemon.call("/run", "6 * 7", *OTHER)
        daemon.await_metric("queue_length", 5)
        running[0].abandon()
        self.assert_value(newcomer.reply(), 42)
        self.assertTrue(all(call.is_waiting() for call in running[1:] + waiting))

    def test_a_full_queue_refuses_the_client_that_has_the_most(self):
        daemon = self.start("--workers", "1", "--queue", "4", *FOREVER)
        (running,) = self.occupy(daemon, 1)
        waiting = self.queue_up(daemon, 4)
        self.assert_failure(daemon.run("1"), 503, "busy", "queue is full")
        newcomers = []
        for displaced in waiting[3], waiting[2]:
            newcomers.append(daemon.call("/run", "6 * 7", *OTHER))
            self.assert_failure(displaced.reply(), 503, "busy", "queue is full")
        self.assert_failure(daemon.send("/run", "1", *OTHER), 503, "busy")  # it would have the most
        running.abandon()
        wait_for(lambda: not all(call.is_waiting() for call in newcomers), "a newcomer's answer")
        waiting[0].abandon()
        for call in newcomers:
            self.assert_value(call.reply(), 42)

    def test_clients_behind_a_trusted_proxy_are_told_apart(self):
        daemon = self.start("--workers", "1", "--trusted-proxy", "127.0.0.1", *FOREVER)
        (running,) = self.occupy(daemon, 1)
        self.queue_up(daemon, 2)
        newcomer = daemon.call("/run", "6 * 7", "-H", "X-Forwarded-For: 192.0.2.1")
        daemon.await_metric("queue_length", 3)
        running.abandon()
        self.assert_value(newcomer.reply(), 42)

    def test_a_batch_gives_way_between_its_cases(self):
        endless = {"source": f"fn n: int -> {SPIN}", "time_ms": 200}
        slow = {"source": "fn n -> fold(n, 0, fn (i, s) -> (s * 3 + i) % 1001)"}
        for request, argument in (endless, 0), (slow, 10_000_000):
            daemon = self.start("--workers", "1", "--batch-ms", "600000", *FOREVER)
            batch = daemon.call("/run", {**request, "cases": [[argument]] * 1000})
            self.addCleanup(batch.abandon)
            daemon.await_metric("workers_busy", 1)
            self.assert_value(daemon.send("/run", "6 * 7", *OTHER), 42)
            self.assertTrue(batch.is_waiting())
            batch.abandon()
