"""Calls Bagl programs on a bagld service as Python functions.

    client = bagl.Client("http://localhost:8080")
    double = client.function("fn v: tensor<float>['n] -> v * 2.0")
    double([1, 2])                       # array([2., 4.])
    double.map([([1],), ([2, 3],)])      # one request for both
"""
from typing import Any

from .client import Check, Client, Function, Result
from .errors import (ArgumentError, BaglError, BaglWarning, CompileError, LimitError,
                     ProgramError, RunError, ServiceError)

__all__ = ["ArgumentError", "BaglError", "BaglWarning", "Check", "Client", "CompileError",
           "Function", "LimitError", "ProgramError", "Result", "RunError", "ServiceError"]


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext bagl`."""
    from .magic import register
    register(shell)
