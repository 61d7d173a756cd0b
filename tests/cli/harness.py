"""What the command-line tests share. BAGL_BUILD names the folder of the programs."""
import atexit
import contextlib
import json
import os
import re
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

BUILD = Path(os.environ.get("BAGL_BUILD", "build")).resolve()
BAGLC = BUILD / "baglc"
SQUARE = "let square = fn n -> n * n in square 12\n"
MISTYPED = "let a = 1 in\nlet b: bool = a in b\n"
ENDLESS = "letrec spin = fn n -> if n < 0 then 0 else spin (1 - (1 - n))"

# baglc keeps machine code in the user's cache folder, where tests must leave nothing.
CACHE = tempfile.TemporaryDirectory()
atexit.register(CACHE.cleanup)
os.environ["XDG_CACHE_HOME"] = CACHE.name


@contextlib.contextmanager
def service(program, *flags):
    """Starts a bagld on loopback, and yields a function that posts a JSON request to it."""
    command = [program, "--listen", "127.0.0.1:0", "--cache", ":memory:", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", cwd="/") as daemon:
        def post(route, **fields):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(address[1] + route, json.dumps(fields).encode(), 60) as response:
                return json.load(response)
        try:
            log = ""
            while not (address := re.search(r"listening on (http://[0-9.:]+)", log)):
                line = daemon.stderr.readline()
                assert line, f"bagld did not start: {log}"
                log += line
            yield post
        finally:
            daemon.terminate()


class BaglcCase(unittest.TestCase):
    """Runs baglc in a new folder that holds two programs."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("square.bagl", SQUARE)
        self.write("mistyped.bagl", MISTYPED)

    def write(self, name, contents):
        data = contents.encode() if isinstance(contents, str) else contents
        (self.folder / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def baglc(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([BAGLC, *arguments], cwd=self.folder, encoding="utf-8", timeout=120,
                              **options)

    def assert_prints(self, arguments, expected):
        done = self.baglc(*arguments)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, expected, ""))

    def assert_fails(self, arguments, status, *parts, **options):
        done = self.baglc(*arguments, **options)
        self.assertEqual((done.returncode, done.stdout or ""), (status, ""), done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
        return done.stderr

    def assert_one_line(self, arguments, status, *parts, **options):
        self.assertEqual(self.assert_fails(arguments, status, *parts, **options).count("\n"), 1)
