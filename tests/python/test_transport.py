"""Connections, tokens and retries. A scripted server on loopback gives the refusals."""
import contextlib
import email.utils
import http.client
import http.server
import json
import os
import ssl
import tempfile
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

from harness import daemon

import bagl

ONE = (200, {}, {"ok": True, "status": "ok", "type": "int", "value": 1})


def refusal(code, retry_after):
    return code, {"Retry-After": retry_after}, {"ok": False, "status": "busy", "message": "Later"}


@contextlib.contextmanager
def scripted(*replies):
    """Yields a server's address, and a list that gets the client's port for each request."""
    waiting, ports = list(replies), []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            ports.append(self.client_address[1])
            code, headers, answer = waiting.pop(0)
            body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(code)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", ports
        finally:
            server.shutdown()


class Retries(unittest.TestCase):
    def setUp(self):
        patch = mock.patch("bagl.transport.time", wraps=time)
        self.clock = patch.start()
        self.clock.sleep = mock.Mock()
        self.addCleanup(patch.stop)

    def waits(self):
        return [call.args[0] for call in self.clock.sleep.call_args_list]

    def test_it_waits_as_long_as_it_is_told_on_one_connection(self):
        with scripted(refusal(429, "3"), refusal(503, "soon"), ONE) as (url, ports), \
                bagl.Client(url) as client:
            self.assertEqual(client.function("1")(), 1)
        self.assertEqual((self.waits(), len(ports), len(set(ports))), ([3, 1], 3, 1))

    def test_the_wait_may_be_a_date(self):
        self.clock.time = lambda: 1000
        with scripted(refusal(503, email.utils.formatdate(1020, usegmt=True)), ONE) as (url, _), \
                bagl.Client(url) as client:
            client.function("1")()
        self.assertEqual(self.waits(), [20])

    def test_retries_are_bounded_in_number_and_in_length(self):
        for replies, retries, requests in (([refusal(503, "1")] * 4, 2, 3),
                                           ([refusal(503, "86400"), ONE], 5, 1),
                                           ([refusal(400, "1"), ONE], 5, 1)):
            with scripted(*replies) as (url, ports), bagl.Client(url, retries=retries) as client, \
                    self.assertRaisesRegex(bagl.ServiceError, "Later") as caught:
                client.function("1")()
            self.assertEqual((len(ports), caught.exception.http_status), (requests, replies[0][0]))

    def test_a_tls_connection_that_was_closed_while_idle_is_replaced(self):
        getresponse, faults = http.client.HTTPConnection.getresponse, [None, ssl.SSLEOFError, None]

        def fail_the_second(connection):
            response = getresponse(connection)
            if fault := faults.pop(0):
                raise fault
            return response

        with scripted(ONE, ONE, ONE) as (url, ports), bagl.Client(url) as client, \
                mock.patch.object(http.client.HTTPConnection, "getresponse", fail_the_second):
            self.assertEqual([client.function("1")() for _ in range(2)], [1, 1])
        self.assertEqual(len(set(ports)), 2)

    def test_a_proxys_page_is_not_taken_for_an_answer(self):
        with scripted((502, {}, b"<h1>Bad gateway</h1>")) as (url, _), bagl.Client(url) as client, \
                self.assertRaisesRegex(bagl.ServiceError, "answered 502"):
            client.function("1")()


class RealDaemons(unittest.TestCase):
    def test_a_token(self):
        token = "a-token-that-is-long-enough"
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text(token)
            self.check_token(token, daemon("--token-file", file.name))

    def check_token(self, token, service):
        with service as url:
            with bagl.Client(url, token) as client:
                self.assertEqual(client.function("6 * 7")(), 42)
            with mock.patch.dict(os.environ, BAGL_URL=url, BAGL_TOKEN=token):
                with bagl.Client() as client:
                    self.assertEqual(client.function("6 * 7")(), 42)
                # The variable's token goes only to the variable's address.
                with bagl.Client(url) as client, self.assertRaises(bagl.ServiceError) as caught:
                    client.function("1")()
        self.assertEqual((caught.exception.http_status, caught.exception.status),
                         (401, "unauthorized"))

    def test_it_outlasts_a_restart(self):
        with daemon() as url:
            client = bagl.Client(url)
            self.addCleanup(client.close)
            answer = client.function("6 * 7")
            self.assertEqual(answer(), 42)
        with daemon(listen=url.removeprefix("http://")):
            self.assertEqual(answer(), 42)

    def test_a_body_over_the_limit_is_refused_in_the_services_words(self):
        with daemon("--body-mb", "1") as url, bagl.Client(url) as client, \
                self.assertRaises(bagl.ServiceError) as caught:
            client.function("fn s: string -> s")("x" * 20_000_000)
        self.assertEqual(caught.exception.status, "too_large")

    def test_an_address_must_be_http(self):
        for url in ("ftp://127.0.0.1", "http://", "http://user:secret@127.0.0.1"):
            self.assertRaises(ValueError, bagl.Client, url)
