"""The `%%bagl` cell of IPython and Jupyter."""
from __future__ import annotations

import re
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand

from .client import Client
from .decode import is_function

_OPTION = re.compile(r"\s*(-o|-c)\s+(\w+)")


def register(shell: Any) -> None:
    default_client = Client()

    def evaluate(expression: str) -> Any:
        try:
            return shell.ev(expression)
        except (SyntaxError, NameError) as error:
            raise UsageError(f"{error}; write %%bagl [-o NAME] [-c CLIENT] [ARGUMENT, ...]")

    def bagl(line: str, cell: str) -> Any:
        """Runs the cell as a Bagl program: %%bagl [-o NAME] [-c CLIENT] [ARGUMENT, ...]

        The arguments are Python expressions, with commas between them. Without any, a program that
        is a function gives a Python function.

        -o NAME    store the value in this variable, and do not show it
        -c CLIENT  use the bagl.Client in this variable, and not $BAGL_URL or localhost:8080
        """
        options = {}
        while option := _OPTION.match(line):
            options[option[1]], line = option[2], line[option.end():]
        client = evaluate(options["-c"]) if "-c" in options else default_client
        arguments = evaluate(f"[{line}\n]")
        function = client.function(cell, filename="<cell>")
        is_definition = not arguments and is_function(function.check().type)
        value = function if is_definition else function(*arguments)
        if "-o" not in options:
            return value
        shell.user_ns[options["-o"]] = value
        return None

    # IPython would otherwise put Python values in place of `{…}` and `$…` in the line.
    shell.register_magic_function(no_var_expand(bagl), "cell")
