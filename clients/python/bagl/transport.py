"""Posts requests over connections that are kept open, and asks again when the service says to."""
from __future__ import annotations

import contextlib
import email.utils
import http.client
import os
import ssl
import time
from dataclasses import dataclass
from typing import Sequence
from urllib.parse import urlsplit

from .arrays import Bytes
from .decode import parse_answer
from .errors import Answer, ServiceError

RETRIED_STATUSES = (429, 503)
USUAL_WAIT_SECONDS = 1.0  # if Retry-After is missing or cannot be read
LONGEST_WAIT_SECONDS = 60.0  # a refusal that asks for more is raised at once
CLOSED_ERRORS = (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


@dataclass(frozen=True)
class Body:
    content_type: str
    pieces: Sequence[Bytes]  # sent one after another, so that large ones are never joined


def _seconds_to_wait(retry_after: str) -> float:
    """The header holds either a number of seconds or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else USUAL_WAIT_SECONDS


class Transport:
    """Threads may share one: each request takes an idle connection, or opens another."""

    def __init__(self, url: str, token: str | None, timeout: float | None, retries: int):
        address = urlsplit(url if "://" in url else f"http://{url}")
        if address.scheme not in ("http", "https") or not address.hostname or address.username:
            raise ValueError("the service's address must be like http://localhost:8080")
        self._connection_type = (http.client.HTTPSConnection if address.scheme == "https"
                                 else http.client.HTTPConnection)
        self._host, self._prefix = address.netloc, address.path.rstrip("/")
        self.url = f"{address.scheme}://{self._host}{self._prefix}"
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._timeout, self._retries = timeout, retries
        self._idle: list[http.client.HTTPConnection] = []
        self._process = os.getpid()

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def post(self, route: str, body: Body) -> Answer:
        """Returns the answer to a request that the service took, however the program fared."""
        retries_left = self._retries
        while True:
            try:
                response, content = self._exchange(route, body)
            except (OSError, http.client.HTTPException) as error:
                raise ServiceError(f"no answer from {self.url}: {error}") from error
            if response.status not in RETRIED_STATUSES or retries_left <= 0:
                break
            wait = _seconds_to_wait(response.getheader("Retry-After", ""))
            if wait > LONGEST_WAIT_SECONDS:
                break
            time.sleep(wait)
            retries_left -= 1
        return self._read_answer(response, content)

    def _read_answer(self, response: http.client.HTTPResponse, content: bytes) -> Answer:
        try:
            answer = parse_answer(content)
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or "ok" not in answer or "status" not in answer:
            raise ServiceError(f"{self.url} answered {response.status} {response.reason}, and not "
                               "as bagld does", response.status)
        if response.status != 200:
            raise ServiceError(answer.get("message", answer["status"]), response.status,
                               answer["status"])
        return answer

    def _take_idle(self) -> http.client.HTTPConnection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _exchange(self, route: str, body: Body) -> tuple[http.client.HTTPResponse, bytes]:
        # A forked child that used its parent's connection could be given the parent's answer.
        if self._process != os.getpid():
            self.close()
            self._process = os.getpid()
        # The service may have closed an idle connection. A run has no effects, so ask again.
        if idle := self._take_idle():
            with contextlib.suppress(*CLOSED_ERRORS):
                return self._exchange_on(idle, route, body)
        return self._exchange_on(self._connection_type(self._host, timeout=self._timeout),
                                 route, body)

    def _exchange_on(self, connection: http.client.HTTPConnection, route: str,
                     body: Body) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {**self._headers, "Content-Type": body.content_type,
                   "Content-Length": str(sum(map(len, body.pieces)))}
        try:
            if connection.sock is None:
                connection.connect()
            # A body that is far too large is refused before it has all been sent.
            with contextlib.suppress(*CLOSED_ERRORS):
                connection.request("POST", self._prefix + route, body.pieces, headers)
            response = connection.getresponse()
            content = response.read()
        except BaseException:
            connection.close()  # which also stops the run, after Ctrl-C
            raise
        self._idle.append(connection)
        return response, content
