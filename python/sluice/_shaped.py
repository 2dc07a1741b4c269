"""What buffers and pointers share: a shape and a type over a range of bytes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._layout import Shape, compact_strides, is_bfloat16, plain_dtype

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._device import Device


class Home(NamedTuple):
    """Whose memory a wrapped buffer is: the host's, or a device's that is used on `stream`."""

    device: Device | None
    stream: int | None
    read_only: bool


class Shaped(_native.Range):
    """Indexing, which is in C, names a range, or with two slices a tile."""

    __slots__ = ()

    @classmethod
    def _over(
        cls, storage: _native.Handle, offset: int, shape: Shape, dtype: np.dtype[Any], device: Device, home: Home | None
    ) -> Self:
        kind = "u" if is_bfloat16(dtype) else dtype.kind
        strides = compact_strides(shape, dtype.itemsize)
        return cls(storage, offset, dtype, kind, dtype.itemsize, shape, strides, device, home)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Self]:
        return map(self.__getitem__, reversed(range(len(self))))

    def reshape(self, *shape: int | Shape) -> Self:
        """The same elements of a contiguous range in another shape. One length may be -1."""
        lengths = np.broadcast_to(np.False_, self.shape).reshape(*shape).shape  # type: ignore[arg-type]
        return self._as(lengths, self.dtype)

    def ravel(self) -> Self:
        return self._as((self.size,), self.dtype)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes of a contiguous range as another type, which changes the length of the last axis."""
        checked = plain_dtype(dtype)
        if checked.itemsize == self.dtype.itemsize:
            return self._as(self.shape, checked)
        row = math.prod(self.shape[-1:]) * self.dtype.itemsize
        if row % checked.itemsize:
            raise ValueError(f"a row of {row} bytes is not a whole number of {checked}")
        return self._as((*self.shape[:-1], row // checked.itemsize), checked)

    def _as(self, shape: Shape, dtype: np.dtype[Any]) -> Self:
        if self._pitch:
            raise ValueError("only a contiguous range takes another shape or type, not a tile")
        return self._over(self._storage, self._offset, shape, dtype, self.device, self._home)
