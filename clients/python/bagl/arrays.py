"""Tensors in binary: little-endian doubles, row by row. This module alone knows of NumPy."""
from __future__ import annotations

import array
import math
import sys
from dataclasses import dataclass
from typing import Any, Sequence, Union

try:
    import numpy
    HAS_NUMPY = True
except ImportError:
    HAS_NUMPY = False

Bytes = Union[bytes, memoryview]


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    data: Bytes

    def npy_header(self) -> bytes:
        """What goes before the data in a .npy file."""
        text = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {self.shape}}}\n".encode()
        return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text


def _swap_if_big_endian(doubles: array.array[float]) -> array.array[float]:
    if sys.byteorder == "big":
        doubles.byteswap()
    return doubles


def from_array(value: Any) -> Any:
    """Gives a Tensor for an array, a Python number for a NumPy one, and any other value as it is.

    An array is whatever NumPy can view as one, such as a pandas column.
    """
    if isinstance(value, array.array):
        return Tensor((len(value),), _swap_if_big_endian(array.array("d", value)).tobytes())
    if not HAS_NUMPY or not hasattr(value, "__array__") or isinstance(value, (str, float)):
        return value
    if isinstance(value, numpy.ma.MaskedArray) and numpy.any(value.mask):
        raise TypeError("a masked array has no Bagl value: fill it, or leave out what is masked")
    items = numpy.asarray(value)
    if items.dtype.kind not in "fiub":
        raise TypeError(f"an array must hold floats, ints or bools, not {items.dtype}")
    if items.ndim == 0:
        return float(items) if items.dtype.kind == "f" else items.item()
    return Tensor(items.shape, numpy.ascontiguousarray(items, "<f8").reshape(-1).view("u1").data)


def _nest(items: list[float], shape: Sequence[int]) -> list[Any]:
    if len(shape) == 1:
        return items
    step = math.prod(shape[1:])
    return [_nest(items[row * step:(row + 1) * step], shape[1:]) for row in range(shape[0])]


def to_array(tensor: Tensor) -> Any:
    """Gives a NumPy array that may be written to, or nested lists if NumPy is not installed."""
    if HAS_NUMPY:
        return numpy.frombuffer(tensor.data, "<f8").astype(float).reshape(tensor.shape)
    doubles = array.array("d", bytes(tensor.data))
    return _nest(_swap_if_big_endian(doubles).tolist(), tensor.shape)
