"""What the Python client's tests share. BAGL_BUILD names the folder of the programs."""
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "clients" / "python"
BUILD = Path(os.environ.get("BAGL_BUILD", "build")).resolve()
PATIENCE = 120  # seconds; it ends a test that hangs, and measures nothing

sys.path.insert(0, str(PACKAGE))
for name in [name for name in os.environ if name.startswith(("BAGLD_", "BAGL_URL", "BAGL_TOKEN"))]:
    del os.environ[name]


@contextlib.contextmanager
def daemon(*flags, listen="127.0.0.1:0"):
    """Starts a bagld on loopback, and yields its address."""
    command = [BUILD / "bagld", "--listen", listen, "--cache", ":memory:", *flags]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not (found := re.search(r"listening on (\S+)\n", Path(log.name).read_text())):
                assert process.poll() is None and time.monotonic() < deadline, \
                    f"bagld did not start: {Path(log.name).read_text()}"
                time.sleep(0.005)
            yield found[1]
        finally:
            process.terminate()


class Case(unittest.TestCase):
    """The tests of a class share one daemon, at `url`. Each has a new `folder`."""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.url = stack.enter_context(daemon())

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output_of(self, *command, path=PACKAGE, **options):
        """Runs a command that can import the client, and whose default service is the daemon."""
        variables = {**os.environ, "PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1",
                     "BAGL_URL": self.url, "IPYTHONDIR": str(self.folder), "no_proxy": "*",
                     "XDG_CACHE_HOME": str(self.folder)}
        done = subprocess.run(command, env=variables, cwd=self.folder, capture_output=True,
                              encoding="utf-8", timeout=PATIENCE, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout
