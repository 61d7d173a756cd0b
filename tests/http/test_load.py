"""Too many clients, clients that leave or dawdle, and what becomes of the others."""
import socket
import time
import unittest

from harness import FOREVER, SANITIZED, SPIN, Case, Reply, head, process_facts, wait_for

MB = 1 << 20
SMALL_LIMITS = ("--body-mb", "1", "--output-mb", "1")


class Queue(Case):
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

    def test_the_queue_takes_exactly_its_length(self):
        daemon = self.start("--workers", "1", "--queue", "2", *FOREVER)
        (slow,) = self.occupy(daemon, 1)
        waiting = [daemon.call("/run", "6 * 7") for _ in range(2)]
        daemon.await_metric("queue_length", 2)
        self.assert_failure(daemon.run("1"), 503, "busy")
        slow.abandon()
        for call in waiting:
            self.assert_value(call.reply(), 42)


class HangingUp(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start("--workers", "1", *FOREVER)

    def test_it_stops_the_run(self):
        (call,) = self.occupy(self.daemon, 1)
        call.abandon()
        wait_for(lambda: not self.daemon.spinning_workers(), "the worker to die")
        self.assert_value(self.daemon.run("1"), 1)
        self.daemon.await_log('"status": "aborted"')

    def test_it_gives_up_a_place_in_the_queue(self):
        (slow,) = self.occupy(self.daemon, 1)
        waiting = self.daemon.call("/run", SPIN)
        self.daemon.await_metric("queue_length", 1)
        waiting.abandon()
        self.daemon.await_metric("queue_length", 0)
        self.assertTrue(slow.is_waiting())

    def test_a_client_that_only_stops_sending_is_still_answered(self):
        for _ in range(5):
            client = self.connect_to(self.daemon, head(5) + b"6 * 7")
            client.socket.shutdown(socket.SHUT_WR)
            self.assertIn(Reply(client.read_to_end())["status"], ("ok", "busy"))  # if we are slow

    def test_requests_that_the_library_drops_are_logged_and_freed(self):
        for first in b"GET /?" + b"a&" * 9000 + b" HTTP/1.1\r\nHost: test\r\n\r\n", head(-1):
            self.connect_to(self.daemon, first).read_to_end()
        wait_for(lambda: self.daemon.log.count('"aborted"') == 2, "both to be logged")

    def test_in_the_middle_of_a_body(self):
        client = self.connect_to(self.daemon, head(100) + b"1 +")
        self.daemon.await_metric("held_bytes", 3)
        client.socket.close()
        self.daemon.await_metric("held_bytes", 0)


class SlowClients(Case):
    def test_stalling_and_dripping_are_cut_off_and_a_steady_pace_is_not(self):
        daemon = self.start(*FOREVER)
        source, piece = b"ones([1500000])", b" " * 20_000
        silent = [self.connect_to(daemon, first)
                  for first in (b"", b"POST /r", head(9)[:-2], head(9) + b"1")]
        dripping = [self.connect_to(daemon, first)
                    for first in (b"POST /", head(9)[:-2] + b"Slow: ", head(9999))]
        deaf = self.connect_to(daemon)
        deaf.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.send(head(len(source)) + source)
        steady, left = self.connect_to(daemon, head(8 * MB)), 8 * MB
        while daemon.metrics()["connections_cut_off_total"] < 8:
            self.assertGreater(left, len(piece), "some clients were never cut off")
            self.assert_value(daemon.run("6 * 7"), 42)
            for client in dripping:
                client.send(b"1")
            steady.send(piece)
            left -= len(piece)
            time.sleep(0.1)
        steady.send(b"7".rjust(left))
        self.assert_value(Reply(steady.read_to_end()), 7)
        self.assertEqual([client.read_to_end() for client in silent + dripping], [b""] * 7)
        self.assertIn("cut_off", {line["status"] for line in daemon.logged_requests()})
        daemon.await_metric("held_bytes", 0)

    def test_idle_connections_make_way_when_there_are_too_many(self):
        daemon = self.start("--workers", "2", wrapper=("prlimit", "--nofile=68"))
        request = b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"
        oldest = self.connect_to(daemon, request)
        oldest.socket.recv(1, socket.MSG_PEEK)  # it is idle only once it has been answered
        for _ in range(39):
            self.connect_to(daemon, request)
        self.assert_value(daemon.send("/run", "6 * 7", "--max-time", "60"), 42)
        self.assertEqual(Reply(oldest.read_to_end()).code, 200)


class Memory(Case):
    def test_bodies_beyond_the_budget_are_refused_and_small_ones_still_served(self):
        daemon = self.start(*SMALL_LIMITS)
        clients = [self.connect_to(daemon, head(MB)) for _ in range(120)]
        for _ in range(15):  # in turns, so that none of them stalls
            for client in clients:
                client.send(b" " * (MB // 16))
        self.assert_value(daemon.run("6 * 7"), 42)
        self.assert_value(daemon.send("/run", "7".rjust(MB), "--interface", "127.0.0.2"), 7)
        readings = daemon.metrics()
        self.assertLessEqual(readings["held_bytes"], readings["held_limit_bytes"])
        for client in clients:
            client.send(b"1".rjust(MB // 16))
        answers = [Reply(data) for client in clients if (data := client.read_to_end())]
        statuses = [answer["status"] for answer in answers]  # on a slow machine, some are cut off
        self.assertLessEqual(set(statuses), {"ok", "busy"})
        self.assertLess(statuses.count("ok"), len(clients))
        daemon.await_metric("held_bytes", 0)

    @unittest.skipIf(SANITIZED, "the sanitizer makes so large a check very slow")
    def test_a_check_borrows_the_workers_memory_only_if_it_must(self):
        daemon = self.start("--workers", "2", *FOREVER)
        (slow,) = self.occupy(daemon, 1)
        modest, greedy = ("let f = fn x -> x" + "+x*2" * terms + " in f 1"
                          for terms in (50_000, 500_000))
        self.assertEqual(daemon.send("/check", modest)["type"], "int")
        call = daemon.call("/check", greedy)
        daemon.await_metric("queue_length", 1)
        slow.abandon()
        self.assertEqual(call.reply()["type"], "int")

    @unittest.skipIf(SANITIZED, "the sanitizer has an allocator of its own")
    def test_large_compilations_take_turns(self):
        daemon = self.start("--workers", "1", *FOREVER)
        source = "let f = fn x -> x" + "+x*2" * 100_000 + " in f %d"

        def peak_after(count):
            calls = [daemon.call("/run", source % (count + n)) for n in range(count)]
            for n, call in enumerate(calls):
                self.assert_value(call.reply(), 200_001 * (count + n))
            return int(process_facts(daemon.process.pid)["VmHWM"].split()[0])

        alone = peak_after(1)
        self.assertLess(peak_after(8), 2 * alone)
