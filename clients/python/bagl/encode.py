"""Makes the body of a request from its fields and from Python arguments."""
from __future__ import annotations

import base64
import json
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .arrays import Bytes, Tensor, from_array
from .transport import Body

# From this size an array goes as a file in a form, which saves encoding and decoding base64.
LARGE_ARRAY_BYTES = 64 << 10


def _prepare(value: Any) -> Any:
    """Leaves only what `json` can write, and Tensors."""
    if value is None or type(value) in (float, int, bool, str):
        return value
    if type(value) is list:
        return [_prepare(item) for item in value]
    value = from_array(value)
    if isinstance(value, (Tensor, float, int, str)):
        return value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: _prepare(item) for name, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return [_prepare(item) for item in value]
    if isinstance(value, os.PathLike):
        raise TypeError("a file can only be a whole argument of a single call")
    raise TypeError(f"a value of type {type(value).__name__} cannot be an argument")


def _pack(value: object) -> dict[str, Any]:
    if not isinstance(value, Tensor):
        raise TypeError(f"a value of type {type(value).__name__} cannot be sent")
    return {"shape": value.shape, "base64": base64.b64encode(value.data).decode()}


def _dump(value: Any) -> bytes:
    return json.dumps(value, default=_pack, separators=(",", ":"), ensure_ascii=False).encode()


def json_body(fields: Mapping[str, Any]) -> Body:
    return Body("application/json", [_dump(fields)])


def _form_body(fields: Mapping[str, Any], arguments: Sequence[Any]) -> Body:
    boundary = secrets.token_hex(16)
    pieces: list[Bytes] = []

    def add_part(disposition: str, *content: Bytes) -> None:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
        pieces.extend((head.encode(), *content, b"\r\n"))

    for name, value in fields.items():
        add_part(f'name="{name}"', value.encode() if isinstance(value, str) else _dump(value))
    for value in arguments:
        if isinstance(value, Path):
            add_part(f'name="arg"; filename="{quote(value.name, " ()+,")}"', value.read_bytes())
        elif isinstance(value, Tensor):
            add_part('name="arg"', value.npy_header(), value.data)
        else:
            add_part('name="arg"', _dump(value))
    pieces.append(f"--{boundary}--\r\n".encode())
    return Body(f"multipart/form-data; boundary={boundary}", pieces)


def _goes_as_a_file(argument: Any) -> bool:
    return isinstance(argument, Path) or (isinstance(argument, Tensor)
                                          and len(argument.data) >= LARGE_ARRAY_BYTES)


def call_body(fields: Mapping[str, Any], arguments: Sequence[Any]) -> Body:
    prepared = [Path(each) if isinstance(each, os.PathLike) else _prepare(each)
                for each in arguments]
    if any(map(_goes_as_a_file, prepared)):
        return _form_body(fields, prepared)
    return json_body({**fields, "args": prepared} if prepared else fields)


def cases_body(fields: Mapping[str, Any], cases: Sequence[Sequence[Any]]) -> Body:
    return json_body({**fields, "cases": [[_prepare(each) for each in case] for case in cases]})
