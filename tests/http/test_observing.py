"""The log, the metrics, and the pages that describe the service."""
import contextlib
import http.client
import json
import re
import shutil
import subprocess

import contract
from harness import BUILD, FOREVER, PATIENCE, ROOT, SPIN, Case, command

PROMTOOL = shutil.which("promtool") or BUILD / "tools/prometheus/usr/bin/promtool"
OPENAPI_VALIDATOR = ROOT / "tests/http/node_modules/.bin/validate-api"


class Log(Case):
    def test_each_request_has_one_line_with_its_id(self):
        daemon = self.start()
        replies = [daemon.run("6 * 7"), daemon.run("("), daemon.send("/run", b""),
                   daemon.send("/%0a%22%ff"), daemon.send("/healthz")]
        lines = daemon.logged_requests()
        self.assertEqual([(line["request_id"], line["http"], line["status"]) for line in lines],
                         [(reply.headers["X-Request-Id"], reply.code, reply["status"])
                          for reply in replies])
        self.assertEqual(len({line["request_id"] for line in lines}), len(replies))
        self.assertEqual([lines[0][key] for key in ("method", "path", "client", "hash", "usage")],
                         ["POST", "/run", "127.0.0.1", replies[0]["hash"], replies[0]["usage"]])

    def test_the_query_is_left_out(self):
        daemon = self.start()
        self.assert_value(daemon.send('/run?source="confidential"', {}), "confidential")
        self.assertNotIn("confidential", daemon.log)

    def test_only_a_proxy_may_choose_the_id_and_only_a_plain_one(self):
        def id_for(daemon, wish):
            reply = daemon.send("/healthz", None, "-H", f"X-Request-Id: {wish}")
            return reply.headers["X-Request-Id"]

        trusting = self.start("--trusted-proxy", "127.0.0.1")
        self.assertEqual(id_for(trusting, "abc-123"), "abc-123")
        self.assertNotEqual(id_for(trusting, 'a"b'), 'a"b')
        self.assertNotEqual(id_for(self.start(), "abc-123"), "abc-123")

    def test_a_reader_that_lags_holds_nobody_up_and_loses_nothing(self):
        count = 1000  # whose lines are more than a pipe holds
        with subprocess.Popen(**command(self.folder), stderr=subprocess.PIPE, text=True) as daemon:
            with contextlib.ExitStack() as stack:
                stack.callback(daemon.terminate)
                address = daemon.stderr.readline().rpartition("/")[2].strip()
                client = http.client.HTTPConnection(address, timeout=PATIENCE)
                stack.callback(client.close)
                for _ in range(count):
                    client.request("GET", "/healthz")
                    client.getresponse().read()
                ids = {json.loads(daemon.stderr.readline())["request_id"] for _ in range(count)}
        self.assertEqual(len(ids), count)


class Metrics(Case):
    def test_they_count_what_happened_and_promtool_accepts_them(self):
        daemon = self.start("--workers", "1", "--queue", "7", *FOREVER)
        for source in "6 * 7", "6 * 7", "1 / 0", "(":
            daemon.run(source)
        daemon.run(SPIN, time_ms=300)
        daemon.send("/nowhere")
        self.occupy(daemon, 1)
        expected = {'requests_total{route="/run",outcome="ok"}': 2,
                    'requests_total{route="/run",outcome="runtime_error"}': 1,
                    'requests_total{route="/run",outcome="compile_error"}': 1,
                    'requests_total{route="/run",outcome="time_limit"}': 1,
                    'requests_total{route="/run",outcome="internal_error"}': 0,
                    'requests_total{route="other",outcome="not_found"}': 1,
                    'request_duration_seconds_bucket{route="/run",le="+Inf"}': 5,
                    'stage_duration_seconds_count{stage="run"}': 4,
                    "workers": 1, "workers_busy": 1, "queue_length": 0, "queue_capacity": 7,
                    "cache_hits_total": 1, "cache_misses_total": 4}
        readings = daemon.metrics()
        self.assertEqual({name: readings.get(name) for name in expected}, expected)
        self.assertLess(readings['request_duration_seconds_bucket{route="/run",le="0.25"}'], 5)
        self.assertGreater(readings['request_duration_seconds_sum{route="/run"}'], 0.3)
        verdict = subprocess.run([PROMTOOL, "check", "metrics"], capture_output=True,
                                 input=daemon.send("/metrics").body)
        self.assertEqual((verdict.returncode, verdict.stderr), (0, b""))

    def test_each_is_documented(self):
        page = self.start().send("/metrics").body.decode()
        manual = (ROOT / "docs/api.md").read_text()
        for name in re.findall(r"# TYPE bagl_(\w+)", page):
            self.assertIn(f"`{name}`", manual)


class Pages(Case):
    def test_the_openapi_document_is_valid_and_is_what_the_daemon_serves(self):
        verdict = subprocess.run([OPENAPI_VALIDATOR, contract.PATH], capture_output=True, text=True)
        self.assertEqual(json.loads(verdict.stdout), {"valid": True})
        daemon = self.start()
        self.assertEqual(daemon.send("/openapi.json").body, contract.PATH.read_bytes())
        self.assertEqual(contract.DOCUMENT["info"]["version"], daemon.send("/healthz")["version"])
        routes = re.findall(r"[A-Z]+ (/[\w.]*)", daemon.send("/nowhere").message)
        self.assertCountEqual(routes, contract.DOCUMENT["paths"])

    def test_the_contract_notices_a_wrong_reply(self):
        reply = self.start().run("6 * 7")
        reply.body = reply.body.replace(b'"ok": true', b'"ok": false')
        with self.assertRaisesRegex(Exception, "True was expected"):
            contract.check("/run", reply)

    def test_the_playground(self):
        daemon = self.start()
        page = daemon.send("/?example=1")
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        bare = daemon.send("/", None, "--head")
        self.assertEqual((bare.body, int(bare.headers["Content-Length"])), (b"", len(page.body)))
        current = daemon.send("/", None, "-H", f"If-None-Match: {page.headers['ETag']}")
        self.assertEqual((current.code, current.body), (304, b""))
