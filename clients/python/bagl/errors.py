"""What can go wrong: either the program failed, or the service did not take the request."""
from __future__ import annotations

from typing import Any

Answer = dict[str, Any]


class BaglWarning(UserWarning):
    """A warning of the compiler's. It changes no result."""


class BaglError(Exception):
    """The base of this package's exceptions."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through the client's own code."""
        return [f"{type(self).__name__}: {self}"]


class ServiceError(BaglError):
    """The service refused the request, or could not be reached.

    `http_status` is None if there was no answer. `status` is the service's own word, such as
    "unauthorized", or None if the answer was not the service's.
    """

    def __init__(self, message: str, http_status: int | None = None, status: str | None = None):
        super().__init__(message)
        self.http_status = http_status
        self.status = status


class ProgramError(BaglError):
    """The program failed. As text, the exception is the diagnostics with their source lines."""

    def __init__(self, answer: Answer):
        super().__init__(answer)  # so that it can be pickled
        self.status: str = answer["status"]
        self.diagnostics: list[dict[str, Any]] = answer["diagnostics"]
        self.output: str = answer.get("output", "")
        self.usage: dict[str, Any] = answer.get("usage", {})

    @property
    def message(self) -> str:
        """The first error, in one line."""
        return str(self.diagnostics[0]["message"]) if self.diagnostics else self.status

    def __str__(self) -> str:
        return "".join(each["rendered"] for each in self.diagnostics).rstrip() or self.status

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message!r})"


class CompileError(ProgramError):
    """The program has an error in its syntax or types, or is not of the expected type."""


class ArgumentError(ProgramError):
    """The arguments do not fit the program's parameters."""


class RunError(ProgramError):
    """The program failed while it ran."""


class LimitError(ProgramError):
    """The run passed its limit on time, memory or output. `status` says which."""


_BY_STATUS = {"compile_error": CompileError, "argument_error": ArgumentError,
              "runtime_error": RunError, "assert_failed": RunError, "time_limit": LimitError,
              "memory_limit": LimitError, "output_limit": LimitError}


def error_of(answer: Answer) -> ProgramError:
    """The exception for an answer, or for one case's result, that is not ok."""
    return _BY_STATUS.get(answer["status"], ProgramError)(answer)
