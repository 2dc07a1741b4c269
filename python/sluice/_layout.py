"""How arrays lie in memory: compact, or as rows with a pitch between them."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native

Shape = tuple[int, ...]
ShapeLike = SupportsIndex | Iterable[SupportsIndex]

# DLPack's type codes.
_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_BFLOAT = 4
# The types that DLPack and NumPy agree on. NumPy's float128 is x87's 80 bits on x86, not IEEE's 128.
_SHARED = {
    (_CODES[dtype.kind], dtype.itemsize * 8): dtype
    for dtype in map(np.dtype, ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"))
}


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """As np.dtype, but it also knows "bfloat16" before ml_dtypes has been imported."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        try:
            return np.dtype(import_module("ml_dtypes").bfloat16)
        except ImportError:
            raise TypeError("NumPy has bfloat16 only through the ml_dtypes package: pip install ml_dtypes") from None
    return np.dtype(dtype)


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__name__ == "bfloat16"


def plain_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    checked = as_dtype(dtype)
    if checked.hasobject or not checked.isnative or not checked.itemsize or checked.shape:
        raise TypeError(f"a buffer cannot hold {checked}: it needs plain values in this machine's byte order")
    return checked


def shape_and_dtype(shape: ShapeLike, dtype: DTypeLike) -> tuple[Shape, np.dtype[Any]]:
    """As in np.empty, a type that has a shape, such as a vector's, adds its axes."""
    lengths = tuple(map(operator.index, shape)) if isinstance(shape, Iterable) else (operator.index(shape),)
    if any(length < 0 for length in lengths):
        raise ValueError(f"the shape {lengths} has a negative length")
    element = as_dtype(dtype)
    while element.subdtype:
        element, lengths = element.base, lengths + element.shape
    return lengths, plain_dtype(element)


def size_in_bytes(shape: Shape, dtype: np.dtype[Any]) -> int:
    return math.prod(shape) * dtype.itemsize


def compact_strides(shape: Shape, itemsize: int) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) * itemsize for axis in range(len(shape)))


def is_compact(shape: Shape, strides: Shape, itemsize: int) -> bool:
    expected = compact_strides(shape, itemsize)
    return 0 in shape or all(length == 1 or a == b for length, a, b in zip(shape, strides, expected, strict=True))


def pitch_of(shape: Shape, strides: Shape, itemsize: int) -> int:
    """Zero for a compact array, else the distance between its compact rows."""
    if is_compact(shape, strides, itemsize):
        return 0
    if not is_compact(shape[1:], strides[1:], itemsize) or strides[0] < math.prod(shape[1:]) * itemsize:
        raise ValueError(f"an array of shape {shape} and strides {strides} is neither contiguous nor a tile")
    return strides[0]


class _Memory:
    """What NumPy keeps as the base of an array over the runtime's memory."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(
    owner: object, address: int, shape: Shape, strides: Shape, dtype: np.dtype[Any], writable: bool
) -> NDArray[Any]:
    if 0 in shape:
        return np.empty(shape, dtype)
    is_opaque = dtype.kind == "V" or dtype.isbuiltin == 2  # a record, or another package's type
    interface = {
        "version": 3,
        "data": (address, not writable),
        "shape": shape,
        "strides": strides,
        "typestr": f"|V{dtype.itemsize}" if is_opaque else dtype.str,
    }
    array = np.asarray(_Memory(owner, interface))
    return array.view(dtype) if is_opaque else array


class Foreign(NamedTuple):
    """Memory of another library's, which lasts as long as `owner`."""

    owner: object
    address: int
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]
    read_only: bool

    @classmethod
    def of_array(cls, array: NDArray[Any]) -> Foreign:
        address = _native.address_of(array)
        return cls(array, address, array.shape, array.strides, plain_dtype(array.dtype), not array.flags.writeable)

    @classmethod
    def of_tensor(cls, tensor: Any, stream: int | None) -> Foreign:
        try:
            capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:  # from before DLPack 1.0
            capsule = tensor.__dlpack__(stream=stream)
        owner, address, (code, bits, lanes), shape, strides, read_only = _native.open_capsule(capsule)
        if lanes != 1 or not bits or bits % 8:
            raise TypeError(f"a buffer cannot hold {lanes} lanes of {bits} bits")
        # What NumPy has no type for, such as bfloat16, arrives as its bits.
        dtype = _SHARED.get((code, bits), np.dtype(f"{'u' if bits in (8, 16, 32, 64) else 'V'}{bits // 8}"))
        in_bytes = compact_strides(shape, bits // 8) if strides is None else tuple(s * bits // 8 for s in strides)
        return cls(owner, address, shape, in_bytes, dtype, read_only)


def dlpack_type(dtype: np.dtype[Any]) -> tuple[int, int]:
    if is_bfloat16(dtype):
        return _BFLOAT, 16
    if dtype not in _SHARED.values():
        raise BufferError(f"DLPack has no type for {dtype}")
    return _CODES[dtype.kind], dtype.itemsize * 8
