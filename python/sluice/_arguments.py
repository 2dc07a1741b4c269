"""Whether NumPy's values lie in memory as a kernel's parameter expects, and conversions that lose nothing."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._layout import Shape, as_dtype, is_bfloat16


class Field(NamedTuple):
    """Adjacent numbers of one type. With a `lane_size` of zero, bytes that may hold anything."""

    name: str
    offset: int
    size: int
    lane_size: int
    is_floating: bool

    def holds_same_numbers(self, other: Field) -> bool:
        return (self.lane_size, self.is_floating) == (other.lane_size, other.is_floating)

    def __str__(self) -> str:
        count = self.size // (self.lane_size or 1)
        number = f"{'float' if self.is_floating else 'int'}{self.lane_size * 8}" if self.lane_size else "byte"
        return f"{self.name or 'it'} is {f'{count} x ' if count > 1 else ''}{number} at byte {self.offset}"


class Element(NamedTuple):
    """What a parameter is, or points to. A size of zero is void; a struct has no lanes."""

    size: int
    lanes: int
    fields: tuple[Field, ...]


def describe(
    size: int, lanes: int, lane_size: int, is_floating: bool, fields: tuple[tuple[str, int, int, int, bool], ...]
) -> Element:
    if lanes:
        return Element(size, lanes, (Field("", 0, size, lane_size, is_floating),))
    return Element(size, 0, tuple(Field(*each) for each in fields))


def record_dtype(members: list[tuple[str, DTypeLike, int]], size: int) -> np.dtype[Any]:
    names, formats, offsets = ([member[i] for member in members] for i in range(3))
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    return np.dtype(layout)


def _fields_of(dtype: np.dtype[Any], name: str = "", offset: int = 0) -> Iterator[Field]:
    """Flattened and named as the front end does. Signs are left out, since a pointer passes bits on as in C."""
    base = dtype.base
    while base.subdtype:  # an array of vectors, or of arrays
        base = base.base
    if is_bfloat16(base):  # which OpenCL C holds in a ushort
        base = np.dtype(np.uint16)
    if dtype.fields:
        for each in dtype.names or ():
            inner, at = dtype.fields[each][:2]
            yield from _fields_of(inner, f"{name}.{each}" if name else each, offset + at)
    elif base.fields:
        for i in range(dtype.itemsize // base.itemsize):
            yield from _fields_of(base, f"{name}[{i}]", offset + i * base.itemsize)
    else:
        lane_size = {"V": 0, "S": 1, "U": 4, "c": base.itemsize // 2}.get(base.kind, base.itemsize)
        yield Field(name, offset, dtype.itemsize, lane_size, base.kind in "fc")


def _mismatch(wanted: Field, given: tuple[Field, ...]) -> bool:
    """Whether a record's fields put anything but the wanted numbers in their place."""
    covered = 0
    for each in given:
        shared = min(wanted.offset + wanted.size, each.offset + each.size) - max(wanted.offset, each.offset)
        if wanted.name and each.name == wanted.name and each.offset != wanted.offset:
            return True
        if shared <= 0 or not wanted.lane_size:
            continue
        if each.lane_size and (not each.holds_same_numbers(wanted) or (each.offset - wanted.offset) % each.lane_size):
            return True
        covered += shared
    return bool(wanted.lane_size) and 4 * covered < 3 * wanted.size  # a 3-vector ends in padding


def _is_dense(fields: tuple[Field, ...], size: int) -> bool:
    return sum(each.size for each in fields) == size and all(each.holds_same_numbers(fields[0]) for each in fields)


@lru_cache(maxsize=1024)
def _row_length(element: Element, dtype: np.dtype[Any]) -> int:
    """How many of the dtype make one element. Raises if no number of them does."""
    given = tuple(_fields_of(dtype))
    if not element.size or (dtype.kind == "V" and not dtype.fields and not is_bfloat16(dtype)):
        return 1
    if not dtype.fields:
        numbers = [each for each in element.fields if each.lane_size]
        if not all(each.holds_same_numbers(given[0]) for each in numbers):
            raise TypeError(f"it is given an array that holds {dtype}")
        return max(element.size // dtype.itemsize, 1)
    holds_whole_vectors = element.lanes not in (0, 3) and dtype.itemsize % element.size == 0
    if holds_whole_vectors and _is_dense(given + element.fields, dtype.itemsize + element.size):
        return 1
    if dtype.itemsize != element.size:
        layout = "; ".join(map(str, element.fields[:8]))
        raise TypeError(
            f"its elements have {element.size} bytes ({layout}), but the records have {dtype.itemsize}. "
            "np.dtype(fields, align=True) pads numbers as C does; a vector needs its own size as its alignment"
        )
    for wanted in element.fields:
        if _mismatch(wanted, given):
            raise TypeError(f"{wanted}, but the records are {dtype}")
    return 1


def check_buffer(element: Element, dtype: np.dtype[Any], shape: Shape) -> bool:
    """Raises unless the kernel would see the buffer's values. Gives whether that holds for any shape."""
    length = _row_length(element, dtype)
    if length == 1:
        return True
    rows = [math.prod(shape[axis:]) for axis in range(len(shape))]
    is_padded = element.lanes == 3 or not element.lanes  # a struct may be, so its rows must be spelled out
    if length in rows or 0 in shape:
        return False
    if is_padded or (len(shape) > 1 and 1 < shape[-1] < length):
        raise TypeError(
            f"each of its elements takes the room of {length} {dtype}, but the buffer's shape is {shape}. "
            f"Give it a last axis of {length}" + ("" if is_padded else ", or reshape(-1) to pass it as one row")
        )
    return False


def pack(element: Element, value: Any) -> bytes:
    """The bytes of a vector or a struct that is passed by value."""
    if isinstance(value, ctypes.Structure | ctypes.Union):
        array = np.frombuffer(bytes(value), np.dtype(type(value)))
    elif isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
    else:
        try:
            view = memoryview(value)
        except TypeError:
            expected = "a tuple, a list or an array" if element.lanes else "a NumPy record or bytes"
            raise TypeError(f"expected {expected}, but got {type(value).__name__}") from None
        if view.format == "B":
            return view.tobytes()
        array = np.asarray(view)
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError("a value must hold plain numbers in this machine's byte order")
    if element.lanes and not array.dtype.fields and array.size * (1 + (array.dtype.kind == "c")) < element.lanes:
        raise TypeError(f"expected {element.lanes} numbers, but got {array.size}")
    _row_length(element, array.dtype)
    if array.nbytes != element.size:
        raise TypeError(f"it has {element.size} bytes, but the array has {array.nbytes}")
    return array.tobytes()


def convert(values: ArrayLike, dtype: DTypeLike | None) -> NDArray[Any]:
    """As np.asarray in C's order, but a number that the type cannot hold raises. Only floats are rounded."""
    wanted = None if dtype is None else as_dtype(dtype)
    if wanted is not None and is_bfloat16(wanted):
        return _round_to_bfloat16(convert(values, np.float32), wanted)
    if wanted is None or wanted.kind not in "iufc":
        return np.asarray(values, wanted, order="C")
    given = np.asarray(values)
    if wanted.kind in "iu" and given.dtype.kind == "f" and not isinstance(values, np.ndarray | np.generic):
        given = np.asarray(values, object)  # NumPy makes floats of [1, 2**63], and drops their low bits
    if given.dtype.kind == "c" and wanted.kind != "c":
        raise TypeError(f"{wanted} cannot hold complex numbers")
    if given.size and wanted.kind in "iu" and given.dtype.kind in "iufO" and not np.can_cast(given.dtype, wanted):
        limits = np.iinfo(wanted.name)
        for number in (given.min(), given.max()):
            if not math.isfinite(number) or not limits.min <= int(number) <= limits.max:
                raise OverflowError(f"{number} does not fit {wanted}")
        if given.dtype.kind in "fO" and np.any(given % 1 != 0):
            raise ValueError(f"{wanted} cannot hold fractions: round them first")
    try:
        with np.errstate(over="raise"):
            return np.asarray(given, wanted, order="C")
    except FloatingPointError:
        raise OverflowError(f"a number is too large for {wanted}") from None


def _round_to_bfloat16(values: NDArray[Any], bfloat16: np.dtype[Any]) -> NDArray[Any]:
    rounded = values.astype(bfloat16)
    if np.any(np.isinf(rounded) & np.isfinite(values)):
        raise OverflowError("a number is too large for bfloat16")
    return rounded


def pattern_of(value: Any, dtype: np.dtype[Any]) -> bytes:
    """The bytes of one element, for a fill."""
    element = np.zeros((), dtype)
    element[()] = convert(value, dtype)
    return element.tobytes()
