"""A service, and the programs that are called on it."""
from __future__ import annotations

import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any, Iterable, Mapping

from .decode import converter_for
from .encode import call_body, cases_body, json_body
from .errors import Answer, BaglWarning, ProgramError, error_of
from .transport import Body, Transport

DEFAULT_URL = "http://localhost:8080"
MAX_CASES = 1000  # in one request


@dataclass(frozen=True)
class Result:
    """All that a successful run gave."""
    value: Any
    type: str
    output: str  # what the program printed
    usage: dict[str, Any]


@dataclass(frozen=True)
class Check:
    """What the compiler knows of a program that has no errors."""
    type: str
    builtins: list[str]  # the ones that it and its libraries use


def _outcome_of(answer: Answer) -> Result | ProgramError:
    if not answer["ok"]:
        return error_of(answer)
    return Result(converter_for(answer["type"])(answer["value"]), answer["type"],
                  answer.get("output", ""), answer.get("usage", {}))


def _print_output(outcome: Result | ProgramError) -> Any:
    """Prints what the program printed, and gives its value or its error."""
    if outcome.output:
        print(outcome.output, end="")
    return outcome.value if isinstance(outcome, Result) else outcome


def _warn(answer: Answer) -> None:
    """Issues the answer's warnings at the line that called this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for warning in answer.get("warnings", ()):
        warnings.warn(warning["rendered"].rstrip(), BaglWarning, stacklevel=level)


class Function:
    """A program on a service. It is compiled at its first use, and then found in the cache."""

    def __init__(self, transport: Transport, fields: Mapping[str, Any]):
        self._transport = transport
        self._fields = fields

    def __call__(self, *arguments: Any) -> Any:
        """Gives the program's value for these arguments, or raises a ProgramError."""
        value = _print_output(self._run_once(arguments))
        if isinstance(value, ProgramError):
            raise value
        return value

    def map(self, cases: Iterable[Any]) -> list[Any]:
        """Gives a value or a ProgramError for each case, from one request for every 1,000.

        A case is a tuple or list of arguments, and anything else is a lone argument. Only an error
        that is common to all the cases, such as a CompileError, is raised.
        """
        return [_print_output(outcome) for outcome in self.run_cases(cases)]

    def run(self, *arguments: Any) -> Result:
        """As a call, but gives the whole Result and prints nothing."""
        outcome = self._run_once(arguments)
        if isinstance(outcome, ProgramError):
            raise outcome
        return outcome

    def run_cases(self, cases: Iterable[Any]) -> list[Result | ProgramError]:
        """As `map`, but gives whole Results and prints nothing."""
        listed = [case if isinstance(case, (tuple, list)) else (case,) for case in cases]
        outcomes: list[Result | ProgramError] = []
        for start in range(0, len(listed), MAX_CASES):
            answer = self._post("/run", cases_body(self._fields, listed[start:start + MAX_CASES]))
            if not answer["ok"]:
                raise error_of(answer)
            outcomes.extend(_outcome_of(result) for result in answer["results"])
        return outcomes

    def check(self, *arguments: Any) -> Check:
        """Compiles the program and tries the arguments against its type. Nothing runs."""
        answer = self._post("/check", call_body(self._fields, arguments))
        if not answer["ok"]:
            raise error_of(answer)
        return Check(answer["type"], answer.get("builtins", []))

    def _run_once(self, arguments: tuple[Any, ...]) -> Result | ProgramError:
        return _outcome_of(self._post("/run", call_body(self._fields, arguments)))

    def _post(self, route: str, body: Body) -> Answer:
        answer = self._transport.post(route, body)
        _warn(answer)
        return answer


class Client:
    """A bagld service. It keeps its connections open, and threads may share it.

    With no `url`, the address is $BAGL_URL or localhost:8080, and the token is $BAGL_TOKEN.
    `timeout` is how many seconds the service may stay silent. A request that is refused with 429 or
    503 is sent again, after the wait that the service asks for, up to `retries` times.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *,
                 timeout: float | None = 300.0, retries: int = 5):
        if url is None:
            url = os.environ.get("BAGL_URL") or DEFAULT_URL
            token = token or os.environ.get("BAGL_TOKEN")
        self._transport = Transport(url, token, timeout, retries)

    def function(self, source: str, *, files: Mapping[str, str] | None = None,
                 expect_type: str | None = None, time_ms: int | None = None,
                 cpu_ms: int | None = None, memory_mb: int | None = None, tier: str | None = None,
                 optimize: bool | None = None, filename: str | None = None) -> Function:
        """Makes a program callable. Each keyword is the request's field of that name."""
        if not isinstance(source, str):
            raise TypeError(f"the source must be the program's text, not a {type(source).__name__}")
        fields = {"source": source, "files": dict(files) if files else None, "tensors": "binary",
                  "expect_type": expect_type, "time_ms": time_ms, "cpu_ms": cpu_ms,
                  "memory_mb": memory_mb, "tier": tier, "optimize": optimize, "filename": filename}
        return Function(self._transport,
                        {name: value for name, value in fields.items() if value is not None})

    def format(self, source: str) -> str:
        """Gives the source in the one standard style, or raises a CompileError."""
        answer = self._transport.post("/format", json_body({"source": source}))
        if not answer["ok"]:
            raise error_of(answer)
        return str(answer["source"])

    def close(self) -> None:
        """Closes the idle connections. The client opens another if it is used again."""
        self._transport.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._transport.url!r})"
