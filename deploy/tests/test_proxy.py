"""Real nginx, with deploy/nginx.conf, before two daemons on loopback."""
import contextlib
import http.client
import json
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, ROOT, SPIN, Call, Case, Socket, head, wait_for

CLIENTS = 8
REQUESTS_PER_PHASE = 300
MOST_REQUESTS = 20000  # for one client
# It takes a few milliseconds, so that a daemon always has some in hand.
SUM = "fn n -> letrec go = fn i -> fn s -> if i > n then s else go (i + 1) (s + i) in go 0 0"


def replace(pattern, replacement, text):
    text, count = re.subn(pattern, replacement, text)
    assert count == 1, f"nginx.conf has {count} of {pattern}"
    return text


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class ProxyTest(Case):
    def start_cluster(self, *flags):
        daemons = [self.start("--cache", ":memory:", *flags) for _ in range(2)]
        # Bound but not listening, it keeps the port from everybody but nginx.
        with socket.socket() as holder:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            self.port = holder.getsockname()[1]
            self.start_nginx([daemon.url.removeprefix("http://") for daemon in daemons])
        return daemons

    def start_nginx(self, addresses):
        text = (ROOT / "deploy/nginx.conf").read_text()
        text = replace(r"listen 8080;", f"listen 127.0.0.1:{self.port};", text)
        text = replace(r"worker_processes auto;", "worker_processes 2;", text)
        text = replace(r"(?: *server [\d.:]+( .*;\n))+",
                       "".join(rf"server {address}\1" for address in addresses), text)
        (self.folder / "nginx.conf").write_text(text)
        self.folder.chmod(0o755)  # under root, nginx's workers run as nobody
        log = self.folder / "nginx.log"
        with log.open("w") as errors:
            nginx = subprocess.Popen(
                ["nginx", "-p", self.folder, "-c", "nginx.conf"], stderr=errors)
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.terminate)
        wait_for(lambda: accepts(self.port) or nginx.poll() is not None, "nginx")
        self.assertIsNone(nginx.poll(), log.read_text())

    def send(self, route, body=None, *options):
        return Call(f"http://127.0.0.1:{self.port}{route}", body, *options).reply()

    def keep_asking(self, answered, finished):
        """It never retries, so a request that nginx fails is a failure of the test."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            for n in range(200000, 200000 + MOST_REQUESTS):
                connection.request("POST", "/run", json.dumps({"source": SUM, "args": [n]}))
                reply = connection.getresponse()
                body = reply.read()
                self.assertEqual(reply.status, 200, body)
                self.assertEqual(json.loads(body).get("value"), n * (n + 1) // 2, body)
                answered.append(n)
                if finished.is_set():
                    return
        self.fail("the load ran out before the test did")

    def lose_one_under_load(self, end):
        daemons = self.start_cluster()
        answered, finished = [], threading.Event()
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self.keep_asking, answered, finished) for _ in range(CLIENTS)]

            def await_answers():
                goal = len(answered) + REQUESTS_PER_PHASE
                wait_for(lambda: len(answered) >= goal or any(c.done() for c in clients), "load")

            try:
                await_answers()
                shares = [daemon.log.count('"/run"') for daemon in daemons]
                end(daemons[0])
                await_answers()
            finally:
                finished.set()
        for client in clients:
            client.result()
        self.assertGreater(min(shares), 0, "both daemons should have had a share")

    def test_no_request_fails_when_a_daemon_is_stopped(self):
        self.lose_one_under_load(lambda daemon: daemon.stop())

    def test_no_request_fails_when_a_daemon_is_killed(self):
        self.lose_one_under_load(lambda daemon: daemon.kill())

    def test_a_busy_daemon_is_passed_over(self):
        busy, _ = self.start_cluster("--workers", "1", "--queue", "0", "--time-ms", "100000")
        self.addCleanup(busy.call("/run", SPIN).abandon)
        wait_for(busy.spinning_workers, "the endless run")
        for _ in range(4):
            self.assert_value(self.send("/run", "6 * 7"), 42)

    def test_a_client_cannot_choose_its_address(self):
        self.start_cluster("--rate", "1", "--trusted-proxy", "127.0.0.1/32")
        codes = (self.send("/check", "1", "-H", f"X-Forwarded-For: 192.0.2.{n}").code
                 for n in range(200))
        self.assertIn(429, codes)

    def test_a_client_cannot_hold_every_connection(self):
        self.start_cluster()
        # nginx asks for the body only once it has counted the request.
        opening = head(100).replace(b"\r\n\r\n", b"\r\nExpect: 100-continue\r\n\r\n")
        for _ in range(32):
            stalled = Socket(f"http://127.0.0.1:{self.port}", opening).socket
            self.addCleanup(stalled.close)
            self.assertIn(b"100 Continue", stalled.recv(100))
        reply = self.send("/run", "1")
        self.assert_failure(reply, 429, "rate_limited", "32 requests")
        self.assertIn("Retry-After", reply.headers)
        self.assert_value(self.send("/run", "6 * 7", "--interface", "127.0.0.2"), 42)

    def test_a_long_query_passes(self):
        self.start_cluster()
        self.assert_value(self.send(f"/run?args=[{'+' * 20000}41]", "fn n -> n + 1"), 42)

    def test_a_body_that_nginx_cannot_store_is_refused_for_now(self):
        self.start_cluster()
        (self.folder / "body").rmdir()
        self.assert_failure(self.send("/run", "1" + " " * (1 << 20)), 503, "busy")

    def test_the_refusals_of_nginx_are_json(self):
        daemons = self.start_cluster()
        self.assert_value(self.send("/run", "1" + " " * ((8 << 20) - 1)), 1)
        self.assert_failure(self.send("/run", "1" + " " * (8 << 20)), 413, "too_large", "8 MB")
        self.assert_failure(self.send("/metrics"), 404, "not_found")
        for daemon in daemons:
            daemon.stop()
        reply = self.send("/run", "1")
        self.assert_failure(reply, 503, "busy")
        self.assertIn("Retry-After", reply.headers)
