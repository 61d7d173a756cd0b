"""Starting, configuring and stopping the daemon."""
import os
import shutil
import signal
import subprocess

from harness import (BUILD, FOREVER, PATIENCE, SPIN, Case, Reply, children, command, head,
                     wait_for)

AS_PROCESS_1 = ("unshare", "--map-root-user", "--pid", "--fork", "--kill-child")


class Lifecycle(Case):
    def output_of(self, flag):
        return subprocess.check_output(**command(self.folder, flag), text=True, timeout=PATIENCE)

    def install(self, name, place):
        (self.folder / place).mkdir(parents=True)
        return shutil.copy(BUILD / name, self.folder / place)

    def test_health_gives_the_version(self):
        reply = self.start().send("/healthz")
        self.assertEqual((reply.code, reply["ok"]), (200, True))
        self.assertEqual(self.output_of("--version"), f"bagld {reply['version']}\n")

    def test_help(self):
        self.assertIn("--cache-mb N", self.output_of("--help"))

    def test_the_last_flag_wins_over_the_others_and_the_environment(self):
        daemon = self.start("--time-ms", "1", "--time-ms=3000", BAGLD_TIME_MS="2",
                            BAGLD_MEMORY_MB="48")
        self.assertIn("maximum of 3000", daemon.run("1", time_ms=9999).message)
        self.assertIn("maximum of 48", daemon.run("1", memory_mb=9999).message)

    def test_misuse(self):
        self.assert_refuses_to_start(2, "unknown flag '--port'", "--port=1")
        self.assert_refuses_to_start(2, "--workers needs a value", "--workers")
        self.assert_refuses_to_start(2, "--workers must be a whole number", "--workers", "0")
        self.assert_refuses_to_start(2, "BAGLD_QUEUE must be a whole number", BAGLD_QUEUE="-1")

    def test_an_address_that_cannot_be_used(self):
        taken = self.start().url.removeprefix("http://")
        self.assert_refuses_to_start(1, "expected HOST:PORT", "--listen", "127.0.0.1")
        self.assert_refuses_to_start(1, "in use", "--listen", taken)

    def test_the_worker_is_found_in_libexec(self):
        program = self.install("bagld", "bin")
        self.assert_refuses_to_start(1, "cannot find bagl-worker", program=program)
        self.install("bagl-worker", "libexec/bagl")
        self.assert_value(self.start(program=program).run("6 * 7"), 42)

    def test_termination_waits_for_the_runs_in_hand(self):
        daemon = self.start("--time-ms", "1500")
        call = daemon.call("/run", SPIN)
        wait_for(daemon.spinning_workers, "the run to start")
        daemon.stop()
        self.assert_failure(call.reply(), 200, "time_limit")

    def test_draining_finishes_the_queue_and_refuses_newcomers(self):
        daemon = self.start("--workers", "1", *FOREVER)
        (slow,) = self.occupy(daemon, 1)
        queued = daemon.call("/run", "6 * 7")
        daemon.await_metric("queue_length", 1)
        daemon.process.terminate()
        daemon.await_log("then stopping")
        self.assertEqual(daemon.send("/healthz").code, 503)
        refused = daemon.run("1")
        self.assert_failure(refused, 503, "busy", "shutting down")
        self.assertEqual(refused.headers["Connection"], "close")
        slow.abandon()
        self.assert_value(queued.reply(), 42)
        self.assertEqual(daemon.process.wait(PATIENCE), 0)

    def test_draining_serves_an_upload_in_hand_and_outlasts_a_stalled_one(self):
        daemon = self.start()
        uploading, stalled = (self.connect_to(daemon, head(5) + b"6 *") for _ in range(2))
        daemon.await_metric("held_bytes", 6)
        daemon.process.terminate()
        uploading.send(b" 7")
        self.assert_value(Reply(uploading.read_to_end()), 42)
        self.assertEqual((daemon.process.wait(PATIENCE), stalled.read_to_end()), (0, b""))

    def test_as_process_1_it_reaps_orphans_and_heeds_sigterm(self):
        if subprocess.run([*AS_PROCESS_1, "true"], capture_output=True).returncode:
            self.skipTest("this system lets us make no PID namespace")
        # The leak checker needs a /proc of its own namespace.
        daemon = self.start(wrapper=AS_PROCESS_1, ASAN_OPTIONS="detect_leaks=0")
        self.addCleanup(daemon.kill)
        (first,) = children(daemon.process.pid)
        fork_server = min(children(first))
        family = {fork_server, *wait_for(lambda: children(fork_server), "workers")}
        os.kill(fork_server, signal.SIGKILL)
        wait_for(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in family), "the reaping")
        self.assert_value(daemon.run("6 * 7"), 42)
        os.kill(first, signal.SIGTERM)
        self.assertEqual(daemon.process.wait(PATIENCE), 0)
