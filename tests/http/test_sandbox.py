"""Workers that break the rules or die. rogue_worker.c explains the deeds."""
import os
import resource
import shutil
import signal
import unittest

from harness import BUILD, SANITIZED, SPIN, Case, Reply, head, process_facts, wait_for

FORBIDDEN = ["open", "socket", "fork", "exec", "signal", "signal-thread", "trace",
             "map-executable", "make-executable", "map-shared", "map-file", "read-elsewhere",
             "write-elsewhere", "limits", "other-convention"]
FILTER_MODE = "2"


class RogueWorkers(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(BUILD / "bagld", self.folder)
        shutil.copy(BUILD / "tests/rogue-worker", self.folder / "bagl-worker")
        self.daemon = self.start(program=self.folder / "bagld")

    def attempt(self, deed):
        return self.daemon.run("fn deed: string -> deed", args=[deed])

    def test_a_forbidden_call_kills_the_worker_and_the_daemon_carries_on(self):
        for count, deed in enumerate(FORBIDDEN, 1):
            self.assert_failure(self.attempt(deed), 500, "internal_error", "worker died")
            wait_for(lambda: self.daemon.log.count("a worker ") == count, "the cause of death")
            self.assertEqual(self.daemon.log.count("forbidden system call"), count, deed)
            self.assert_value(self.attempt("nothing"), "nothing")

    @unittest.skipIf(SANITIZED, "a sanitizer has its own way to abort")
    def test_an_abort_is_logged_as_one(self):
        for count, deed in enumerate(["abort", "fail-assertion"], 1):
            self.assert_failure(self.attempt(deed), 500, "internal_error", "worker died")
            wait_for(lambda: self.daemon.log.count("a worker ") == count, "the cause of death")
            self.assertEqual(self.daemon.log.count("a worker aborted"), count, self.daemon.log)

    def test_a_worker_that_ignores_its_time_limit_is_killed(self):
        reply = self.daemon.run("fn deed: string -> deed", cases=[["a"], ["spin"], ["b"]],
                                time_ms=500)
        self.assertEqual([result["status"] for result in reply["results"]],
                         ["ok", "time_limit", "ok"])
        wait_for(lambda: not self.daemon.spinning_workers(), "the worker to die")

    def test_permitted_calls(self):
        for deed in "map-data", "mbind":
            self.assert_value(self.attempt(deed), deed)

    def test_a_reply_is_not_trusted(self):
        self.assert_failure(self.attempt("reply-nonsense"), 500, "internal_error", "malformed")
        self.assert_failure(self.attempt("reply-endlessly"), 500, "internal_error")
        self.assert_value(self.attempt("nothing"), "nothing")


class Processes(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start("--workers", "2", "--time-ms", "600000")

    def confined_workers(self):
        """Each has one filter more than the fork server, which may have a container's."""
        inherited = int(process_facts(self.daemon.fork_server()).get("Seccomp_filters", 0))
        return {pid for pid in self.daemon.workers()
                if (facts := process_facts(pid)).get("Seccomp") == FILTER_MODE
                and int(facts.get("Seccomp_filters", 1)) > inherited}

    def await_waiting_workers(self):
        wait_for(lambda: len(self.confined_workers()) == 4, "two workers and two spares")
        return self.confined_workers()

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.daemon.process.pid}/fd"))

    def spin(self):
        call = self.daemon.call("/run?tier=interpreter", SPIN)
        self.addCleanup(call.abandon)
        (worker,) = wait_for(self.daemon.spinning_workers, "the run to start")
        return call, worker

    def test_workers_are_confined_ahead_of_need_and_never_reused(self):
        first = self.await_waiting_workers()
        for _ in first:
            self.assert_value(self.daemon.run("1"), 1)
        wait_for(lambda: not first & self.daemon.workers(), "the used workers to end")

    def test_a_killed_worker_fails_one_request(self):
        call, worker = self.spin()
        os.kill(worker, signal.SIGKILL)
        self.assert_failure(call.reply(), 500, "internal_error")
        self.daemon.await_log("killed by signal 9")
        self.assert_value(self.daemon.run("1"), 1)

    def test_killed_idle_workers_fail_no_request(self):
        workers = self.await_waiting_workers()
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        wait_for(lambda: not any(map(process_facts, workers)), "the workers to die")
        self.assert_value(self.daemon.run("1"), 1)

    def test_a_killed_fork_server_is_replaced(self):
        call, _ = self.spin()
        os.kill(self.daemon.fork_server(), signal.SIGKILL)
        self.assert_failure(call.reply(), 500, "internal_error")
        self.daemon.await_log("starting another")
        self.assert_value(self.daemon.run("1"), 1)

    def await_recovery(self):
        wait_for(lambda: self.daemon.send("/healthz").code == 200, "the daemon to recover")
        self.assert_value(self.daemon.run("6 * 7"), 42)
        self.daemon.await_log("workers can be started again")

    def test_a_stopped_fork_server_is_noticed_and_replaced(self):
        ready, stopped = self.await_waiting_workers(), self.daemon.fork_server()
        os.kill(stopped, signal.SIGSTOP)
        for _ in ready:
            self.daemon.run("1")
        self.assert_failure(self.daemon.run("1", time_ms=100), 503, "busy", "No worker")
        self.assertEqual(self.daemon.send("/healthz").code, 503)
        self.assertIn("does not answer", self.daemon.log)
        self.await_recovery()
        self.assertNotEqual(self.daemon.fork_server(), stopped)

    def test_a_fork_server_that_goes_on_again_is_kept(self):
        stopped = self.daemon.fork_server()
        os.kill(stopped, signal.SIGSTOP)
        self.daemon.await_log("does not answer")
        os.kill(stopped, signal.SIGCONT)
        self.await_recovery()
        self.assertEqual(self.daemon.fork_server(), stopped)

    def test_running_out_of_descriptors(self):
        ready, pid = self.await_waiting_workers(), self.daemon.process.pid
        before = self.descriptors()
        clients = [self.connect_to(self.daemon) for _ in range(len(ready) + 2)]
        wait_for(lambda: self.descriptors() == before + len(clients), "the connections")
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        # No descriptor below this is free, and it is enough for poll to take those that are open.
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (len(clients) + 2, usual[1]))
        codes = []
        for client in clients[1:]:
            client.send(head(1) + b"1")
            codes.append(Reply(client.read_to_end()).code)
        self.assertEqual(codes[-1], 503)
        clients[0].send(b"GET /healthz HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
        self.assertEqual(Reply(clients[0].read_to_end()).code, 503)
        self.assertIn("Too many open files", self.daemon.log)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
        self.await_recovery()

    def test_no_descriptor_or_zombie_is_left_behind(self):
        self.await_waiting_workers()
        before, seen = self.descriptors(), set()
        for ending in lambda call, worker: call.abandon(), lambda call, worker: os.kill(worker, 9):
            call, worker = self.spin()
            seen |= self.daemon.workers()
            ending(call, worker)
            wait_for(lambda: not os.path.exists(f"/proc/{worker}"), "the worker to be reaped")
        for source in ["1", "1 / 0", "(", SPIN] * 3:
            self.daemon.run(source, time_ms=20)
        wait_for(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in seen), "the reaping")
        wait_for(lambda: self.descriptors() == before, "the descriptors to be closed")
        self.assertEqual(self.daemon.metrics()["worker_failures_total"], 1)

    def test_workers_die_with_the_daemon(self):
        self.spin()
        family = {self.daemon.fork_server(), *self.daemon.workers()}
        self.daemon.kill()
        wait_for(lambda: not any(map(process_facts, family)), "the workers to die")
