"""Who may ask: the token, origins, rates and proxies."""
import time

from harness import Case, wait_for

GUARDED = {"/run": "1", "/check": "1", "/compile": "1", "/simplify": "%out = add 1 2",
           "/metrics": None}
SITE, OTHER_SITE = "https://one.example", "http://two.example:8000"


def header(name, value):
    return "-H", f"{name}: {value}"


class Token(Case):
    def token_flags(self, contents):
        (self.folder / "token").write_bytes(contents)
        return "--token-file", self.folder / "token"

    def test_it_guards_the_posts_and_the_metrics_alone(self):
        daemon = self.start(*self.token_flags(b"sesame\n"))
        for route, body in GUARDED.items():
            refused = daemon.send(route, body)
            self.assert_failure(refused, 401, "unauthorized", "Bearer")
            self.assertRegex(refused.headers["WWW-Authenticate"], "^Bearer")
            granted = daemon.send(route, body, *header("Authorization", "Bearer sesame"))
            self.assertEqual(granted.code, 200)
        for route in "/healthz", "/openapi.json", "/":
            self.assertEqual(daemon.send(route).code, 200)
        self.assertNotIn("sesame", daemon.log)

    def test_only_the_whole_token_will_do(self):
        daemon = self.start(*self.token_flags(b"\xef\xbb\xbf sesame \r\n"))
        for value in "Bearer sesam", "Bearer sesame1", "Bearer SESAME", "Bearer", "Basic sesame":
            self.assertEqual(daemon.send("/run", "1", *header("Authorization", value)).code, 401)
        self.assert_value(daemon.send("/run", "1", *header("Authorization", "bearer  sesame ")), 1)

    def test_a_useless_file_stops_the_daemon(self):
        self.assert_refuses_to_start(1, "No such file", "--token-file", self.folder / "absent")
        self.assert_refuses_to_start(1, "empty", *self.token_flags(b" \n"))
        self.assert_refuses_to_start(1, "one line", *self.token_flags("abc".encode("utf-16")))

    def test_a_browser_gets_through_its_preflight_and_can_read_a_refusal(self):
        daemon = self.start(*self.token_flags(b"sesame"), "--cors-origin", SITE)
        reply = daemon.send("/run", None, "-X", "OPTIONS", *header("Origin", SITE),
                            *header("Access-Control-Request-Method", "POST"))
        self.assertEqual((reply.code, reply.headers["Access-Control-Allow-Origin"]), (204, SITE))
        self.assertEqual(reply.headers["Access-Control-Allow-Methods"], "POST")
        self.assertIn("Authorization, Content-Type", reply.headers["Access-Control-Allow-Headers"])
        reply = daemon.send("/run", "1", *header("Origin", SITE))
        self.assertEqual((reply.code, reply.headers["Access-Control-Allow-Origin"]), (401, SITE))
        self.assertIn("X-Request-Id", reply.headers["Access-Control-Expose-Headers"])


class Origins(Case):
    def allowed(self, daemon, origin):
        replies = (daemon.send("/run", "1", *header("Origin", origin), "-X", method)
                   for method in ("POST", "OPTIONS"))
        (allowed,) = {reply.headers.get("Access-Control-Allow-Origin") for reply in replies}
        return allowed

    def test_none_by_default(self):
        self.assertIsNone(self.allowed(self.start(), SITE))

    def test_any(self):
        self.assertEqual(self.allowed(self.start("--cors-origin", "*"), SITE), "*")

    def test_several_by_flags_or_by_the_environment(self):
        for daemon in (self.start("--cors-origin", SITE, "--cors-origin", OTHER_SITE + "/",
                                  BAGLD_CORS_ORIGIN="*"),
                       self.start(BAGLD_CORS_ORIGIN=f"{SITE}, {OTHER_SITE}")):
            for origin in SITE, OTHER_SITE:
                self.assertEqual(self.allowed(daemon, origin), origin)
            for origin in SITE + ".evil.example", SITE[:-1], "null":
                self.assertIsNone(self.allowed(daemon, origin))
            self.assertEqual(daemon.run("1").headers["Vary"], "Origin")

    def test_what_is_no_origin_stops_the_daemon(self):
        for origin in "one.example", SITE + "/page":
            self.assert_refuses_to_start(1, "--cors-origin must be", "--cors-origin", origin)


class Rates(Case):
    def post_as(self, daemon, client):
        return daemon.send("/check", "1", *header("X-Forwarded-For", client))

    def test_a_client_is_limited_and_recovers(self):
        daemon, began = self.start("--rate", "2"), time.monotonic()
        replies = [self.post_as(daemon, f"192.0.2.{number}") for number in range(12)]
        codes = [reply.code for reply in replies]
        self.assertEqual(codes[:2], [200, 200])
        self.assertLessEqual(codes.count(200), 2 + 2 * (time.monotonic() - began))
        self.assert_failure(replies[codes.index(429)], 429, "rate_limited", "2 a second")
        self.assertEqual(daemon.send("/healthz").code, 200)
        wait_for(lambda: daemon.run("1").code == 200, "the limit to lift")

    def test_clients_behind_a_proxy_are_limited_apart(self):
        daemon = self.start("--rate", "1", "--trusted-proxy", "127.0.0.0/8")
        wait_for(lambda: self.post_as(daemon, "192.0.2.100").code == 429, "the limit")
        for number in range(5):
            self.assertEqual(self.post_as(daemon, f"192.0.2.{number}").code, 200)

    def client_seen(self, daemon, *lines):
        daemon.send("/check", "1", *(word for line in lines
                                     for word in header("X-Forwarded-For", line)))
        return daemon.logged_requests()[-1]["client"]

    def test_the_client_is_the_last_hop_that_is_no_proxy(self):
        daemon = self.start("--trusted-proxy", "127.0.0.1,10.0.0.0/9,fd00::/8")
        for client, *lines in (("127.0.0.1",),
                               ("192.0.2.2", "192.0.2.1, 192.0.2.2,10.127.0.1, fd00::1"),
                               ("192.0.2.2", "192.0.2.1", "192.0.2.2:4000", "10.0.0.1"),
                               ("10.128.0.1", "192.0.2.1, 10.128.0.1"),
                               ("2001:db8::1", "[2001:db8::1]:80"),
                               ("::", "192.0.2.1, unknown")):
            self.assertEqual(self.client_seen(daemon, *lines), client, lines)

    def test_a_stranger_is_not_believed(self):
        daemon = self.start("--trusted-proxy", "10.0.0.0/8")
        self.assertEqual(self.client_seen(daemon, "192.0.2.1"), "127.0.0.1")

    def test_what_is_no_network_stops_the_daemon(self):
        for network in "10.0.0.0/33", "10.0.0/8", "10.0.0.0/", "proxy":
            self.assert_refuses_to_start(1, "--trusted-proxy must be", "--trusted-proxy", network)
