"""Starting, configuring and stopping the daemon."""
import shutil
import subprocess

from harness import BUILD, PATIENCE, SPIN, Case, command, wait_for


class Lifecycle(Case):
    def exit_of(self, *flags, **options):
        return subprocess.run(**command(self.folder, *flags, **options), capture_output=True,
                              text=True, timeout=PATIENCE)

    def assert_refuses(self, status, cause, *flags, **options):
        done = self.exit_of(*flags, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(cause, done.stderr)

    def install(self, name, place):
        (self.folder / place).mkdir(parents=True)
        return shutil.copy(BUILD / name, self.folder / place)

    def test_health_gives_the_version(self):
        reply = self.start().send("/healthz")
        self.assertEqual((reply.code, reply["ok"]), (200, True))
        self.assertEqual(self.exit_of("--version").stdout, f"bagld {reply['version']}\n")

    def test_help(self):
        self.assertIn("--cache-mb N", self.exit_of("--help").stdout)

    def test_the_last_flag_wins_over_the_others_and_the_environment(self):
        daemon = self.start("--time-ms", "1", "--time-ms=3000", BAGLD_TIME_MS="2",
                            BAGLD_MEMORY_MB="48")
        self.assertIn("maximum of 3000", daemon.run("1", time_ms=9999).message)
        self.assertIn("maximum of 48", daemon.run("1", memory_mb=9999).message)

    def test_misuse(self):
        self.assert_refuses(2, "unknown flag '--port'", "--port=1")
        self.assert_refuses(2, "--workers needs a value", "--workers")
        self.assert_refuses(2, "--workers must be a whole number", "--workers", "0")
        self.assert_refuses(2, "BAGLD_QUEUE must be a whole number", BAGLD_QUEUE="-1")

    def test_an_address_that_cannot_be_used(self):
        self.assert_refuses(1, "expected HOST:PORT", "--listen", "127.0.0.1")
        self.assert_refuses(1, "in use", "--listen", self.start().url.removeprefix("http://"))

    def test_the_worker_is_found_in_libexec(self):
        program = self.install("bagld", "bin")
        self.assert_refuses(1, "cannot find bagl-worker", program=program)
        self.install("bagl-worker", "libexec/bagl")
        self.assert_value(self.start(program=program).run("6 * 7"), 42)

    def test_termination_waits_for_the_runs_in_hand(self):
        daemon = self.start("--time-ms", "1500")
        call = daemon.call("/run", SPIN)
        wait_for(daemon.spinning_workers, "the run to start")
        daemon.stop()
        self.assert_failure(call.reply(), 200, "time_limit")
