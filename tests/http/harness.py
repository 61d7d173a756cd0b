"""Starts daemons, and talks to them. Every reply is checked against schema/openapi.json."""
import contextlib
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import urlsplit

import contract

BUILD = Path(os.environ["BAGL_BUILD"]).resolve()
ROOT = Path(__file__).resolve().parents[2]
# In seconds. It ends a test that hangs, and measures nothing.
PATIENCE = int(os.environ.get("BAGL_PATIENCE", 120))
SPIN = "letrec spin = fn n -> spin (1 - n) in spin 0 + 1"
FOREVER = ("--time-ms", "600000")
SANITIZED = "-fsanitize" in (BUILD / "flags").read_text()


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return result


def process_facts(pid):
    """The fields of /proc/PID/status; none once the process has ended."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
        facts = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
        return {} if facts["State"][0] in "ZX" else facts
    return {}


def children(parent):
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return {pid for pid in pids if process_facts(pid).get("PPid") == str(parent)}


def cpu_ticks(pid):
    with contextlib.suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])
    return 0


class Reply:
    def __init__(self, output):
        output = output.removeprefix(b"HTTP/1.1 100 Continue\r\n\r\n")
        head, _, self.body = output.partition(b"\r\n\r\n")
        first, *lines = head.decode().split("\r\n")
        self.code = int(first.split()[1])
        self.headers = dict(line.split(": ", 1) for line in lines)

    @property
    def json(self):
        """Refuses what Python alone would accept: NaN, Infinity and other encodings."""
        return json.loads(self.body.decode("utf-8"), parse_constant=int)

    def __getitem__(self, key):
        return self.json[key]

    @property
    def message(self):
        return (self.json.get("diagnostics") or [self.json])[0]["message"]


class Call:
    """One curl in the background. The body is bytes, text, a dict for JSON, or None for a GET."""

    def __init__(self, url, body, *options):
        body = json.dumps(body) if isinstance(body, dict) else body
        self.path, self.options = urlsplit(url).path, options
        with tempfile.TemporaryFile() as upload:
            if body is not None:
                upload.write(body.encode() if isinstance(body, str) else body)
                upload.seek(0)
                options += ("--data-binary", "@-")
            self.process = subprocess.Popen(
                ["curl", "-q", "-sSig", "--noproxy", "*", "-m", str(PATIENCE), *options, url],
                stdin=upload, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def reply(self):
        output, errors = self.process.communicate()
        if self.process.returncode:
            raise ConnectionError(errors.decode())
        reply = Reply(output)
        if not {"--head", "OPTIONS", "-w"} & set(self.options):  # these have no body, or several
            contract.check(self.path, reply)
        return reply

    def is_waiting(self):
        return self.process.poll() is None

    def abandon(self):
        if self.is_waiting():
            self.process.kill()
        with self.process:  # which closes its pipes and waits
            pass


class Socket:
    """A client that sends bytes when and as it likes."""

    def __init__(self, url, first=b"", source="127.0.0.1"):
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), PATIENCE,
                                               (source, 0))
        self.send(first)

    def send(self, data):
        """False once the daemon has closed the connection."""
        with contextlib.suppress(ConnectionError):
            self.socket.sendall(data)
            return True
        return False

    def read_to_end(self):
        data = bytearray()
        with contextlib.suppress(ConnectionError):
            while piece := self.socket.recv(1 << 16):
                data += piece
        return bytes(data)


def head(length, route="/run"):
    return (f"POST {route} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n"
            f"Content-Length: {length}\r\n\r\n").encode()


def command(folder, *flags, program=BUILD / "bagld", wrapper=(), **variables):
    """Arguments for subprocess that keep a daemon to a free port and to the folder."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BAGLD_")}
    return {"args": [*wrapper, program, "--listen", "127.0.0.1:0", *flags],
            "env": {**inherited, "XDG_CACHE_HOME": str(folder), **variables}}


class Daemon:
    def __init__(self, folder, *flags, **options):
        descriptor, self.log_path = tempfile.mkstemp(".log", dir=folder)
        self.process = subprocess.Popen(**command(folder, *flags, **options), stderr=descriptor)
        os.close(descriptor)
        self.url = self.await_log(r"listening on (http://\S+)\n")[1]

    @property
    def log(self):
        """The whole lines so far. A read can see the first part of a write that is under way."""
        written = Path(self.log_path).read_bytes()
        return written[:written.rfind(b"\n") + 1].decode()

    def logged_requests(self):
        return [json.loads(line) for line in self.log.splitlines() if line.startswith("{")]

    def metrics(self, *options):
        lines = self.send("/metrics", None, *options).body.decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name.removeprefix("bagl_"): float(value) for name, _, value in samples}

    def await_metric(self, name, value):
        wait_for(lambda: self.metrics().get(name) == value, f"{name} to be {value}")

    def await_log(self, pattern):
        wait_for(lambda: re.search(pattern, self.log) or self.process.poll() is not None, pattern)
        if not (found := re.search(pattern, self.log)):
            raise ChildProcessError(f"bagld has ended:\n{self.log}")
        return found

    def stop(self):
        """Fails unless it exits cleanly, which is also how a sanitizer's findings show."""
        if self.process.returncode is not None:
            return
        self.process.terminate()
        if self.process.wait(PATIENCE) != 0 or re.search("Sanitizer|runtime error", self.log):
            raise ChildProcessError(f"bagld exited with {self.process.returncode}:\n{self.log}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, route, body=None, *options):
        return Call(self.url + route, body, *options)

    def send(self, route, body=None, *options):
        return self.call(route, body, *options).reply()

    def run(self, source, **fields):
        return self.send("/run", {"source": source, **fields})

    def fork_server(self, name="bagl-worker"):
        (pid,) = (child for child in children(self.process.pid)
                  if Path(f"/proc/{child}/comm").read_text().strip() == name)
        return pid

    def workers(self):
        return children(self.fork_server())

    def spinning_workers(self):
        return {pid for pid in self.workers() if cpu_ticks(pid) >= 5}


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *flags, **options):
        daemon = Daemon(self.folder, *flags, **options)
        self.addCleanup(daemon.stop)
        return daemon

    def connect_to(self, daemon, first=b"", **options):
        client = Socket(daemon.url, first, **options)
        self.addCleanup(client.socket.close)
        return client

    def occupy(self, daemon, count):
        """Starts runs that last until they are abandoned, at the latest when the test is over."""
        calls = [daemon.call("/run?tier=interpreter", SPIN) for _ in range(count)]
        for call in calls:
            self.addCleanup(call.abandon)
        wait_for(lambda: len(daemon.spinning_workers()) == count, "the runs to start")
        return calls

    def assert_refuses_to_start(self, status, cause, *flags, **options):
        done = subprocess.run(**command(self.folder, *flags, **options), capture_output=True,
                              text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(cause, done.stderr)

    def assert_value(self, reply, value, **fields):
        expected = {"ok": True, "status": "ok", "value": value, "diagnostics": [], **fields}
        answer = reply.json
        self.assertEqual({key: answer.get(key) for key in expected}, expected, reply.body[:500])
        self.assertEqual((reply.code, type(answer["value"])), (200, type(value)))

    def assert_failure(self, reply, code, status, *parts):
        self.assertEqual((reply.code, reply["ok"], reply["status"]), (code, False, status),
                         reply.body[:500])
        self.assertEqual(reply.headers["Content-Type"], "application/json")
        for part in parts:
            self.assertIn(part, reply.message)
