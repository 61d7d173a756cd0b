"""Turns an answer's `value` into Python values, as its `type` directs.

The JSON alone is not enough: "inf" may be a float or a string, and an object a tensor or a named
tuple. So the type's text is parsed into a function that converts a value of that type. For
`(float, (w: tensor<float>[2]))`, it turns `["inf", {"w": {"shape": …}}]` into
`(inf, {"w": array([…])})`.
"""
from __future__ import annotations

import binascii
import functools
import json
import re
from typing import Any, Callable

from .arrays import Tensor, to_array

Converter = Callable[[Any], Any]

# A tensor's or a size's type is one token, and so is an item's name with its colon.
_TOKEN = re.compile(r"(?:tensor<\w+>|size)\[[^\]]*\]|[\w']+\s*:|[\w']+|->|\S")

_BASE64_START = b'], "base64": "'
LONG_BASE64_BYTES = 64 << 10


def parse_answer(content: bytes) -> Any:
    """As json.loads, but a long "base64" member is left where it lies, as a memoryview.

    To decode and scan those megabytes as JSON would take as long as the base64 itself. Each is cut
    out, and NaN stands in for it, which the service never writes.
    """
    kept: list[bytes] = []
    views: list[memoryview] = []
    at = end = 0
    while len(content) - end > LONG_BASE64_BYTES and (
            found := content.find(_BASE64_START, end)) >= 0:
        start = found + len(_BASE64_START)
        end = content.index(b'"', start)
        if end - start > LONG_BASE64_BYTES and content.find(b"\\", start, end) < 0:
            kept += content[at:start - 1], b"NaN"
            views.append(memoryview(content)[start:end])
            at = end + 1
    views.reverse()
    return json.loads(b"".join((*kept, content[at:])),
                      parse_constant=lambda name: views.pop() if views else float(name))


def _string(value: Any) -> Any:
    """A named tuple can look like a tensor, and have had its string cut out."""
    return str(value, "utf-8") if isinstance(value, memoryview) else value


def _unchanged(value: Any) -> Any:
    return value


def _function(value: Any) -> None:
    """A function cannot leave the service."""


def _tensor(value: Any) -> Any:
    return to_array(Tensor(tuple(value["shape"]), binascii.a2b_base64(value["base64"])))


class _TypeParser:
    def __init__(self, text: str):
        self._tokens = _TOKEN.findall(text)[::-1]  # the next one is last

    def _peek(self) -> str:
        return str(self._tokens[-1]) if self._tokens else ""

    def _next(self) -> str:
        return str(self._tokens.pop()) if self._tokens else ""

    def parse_type(self) -> Converter:
        """type = operand {"->" operand}"""
        converter = self._parse_operand()
        while self._peek() == "->":
            self._next()
            self._parse_operand()
            converter = _function
        return converter

    def _parse_operand(self) -> Converter:
        """operand = tuple | tensor | word"""
        token = self._next()
        if token == "(":
            return self._parse_tuple()
        if token == "float":
            return float
        if token == "string":
            return _string
        return _tensor if token.startswith("tensor<") else _unchanged

    def _parse_tuple(self) -> Converter:
        """tuple = "(" [name ":"] type {"," [name ":"] type} ")"; one bare type is only grouped."""
        names: list[str] = []
        items: list[Converter] = []
        while not items or self._next() == ",":
            if self._peek().endswith(":"):
                names.append(self._next().rstrip(": "))
            items.append(self.parse_type())
        if names:
            return lambda value: {name: item(value[name]) for name, item in zip(names, items)}
        if len(items) == 1:
            return items[0]
        return lambda value: tuple(item(part) for item, part in zip(items, value))


@functools.lru_cache(maxsize=256)
def converter_for(type_text: str) -> Converter:
    return _TypeParser(type_text).parse_type()


def is_function(type_text: str) -> bool:
    return converter_for(type_text) is _function
