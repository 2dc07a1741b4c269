"""Memory whose uses the caller must order."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._device import Device
from ._layout import ShapeLike, array_at, shape_and_dtype, size_in_bytes
from ._shaped import Home, Shaped

_KINDS = ("device", "host", "shared")


class Pointer(Shaped):
    """From sluice.alloc, or a slice of that. Only in-order queues, events and barriers order the commands on it.

    It is freed once it has been dropped and the commands so far have ended. A plan does not keep it.
    """

    __slots__ = ()

    @property
    def address(self) -> int:
        """Of its first element, as a kernel sees it."""
        return _native.pointer_address(self._storage) + self._offset

    def __repr__(self) -> str:
        return f"sluice.Pointer({self.address:#x}, shape={self.shape}, dtype={self.dtype})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Host or shared memory itself, which the array keeps. It waits for nothing."""
        if self._home and self._home.device:
            raise TypeError("the host cannot reach device memory: use queue.copy(array, pointer), and wait")
        array = array_at(self._storage, self.address, self.shape, self.strides, self.dtype, True)
        if copy is False and dtype is not None and np.dtype(dtype) != self.dtype:
            raise ValueError(f"{self.dtype} cannot be taken as {np.dtype(dtype)} without a copy")
        return np.array(array, dtype) if copy else np.asarray(array, dtype)

    def __bool__(self) -> bool:
        raise TypeError("a pointer has no truth value: copy its elements to an array")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Pointer):
            return (self.address, self.shape, self.strides) == (other.address, other.shape, other.strides)
        if isinstance(other, int | float | complex):
            raise TypeError("a pointer's elements are not compared: copy them to an array")
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self.address)


def alloc(
    device: Device, shape: ShapeLike, dtype: DTypeLike = float, kind: Literal["device", "host", "shared"] = "device"
) -> Pointer:
    """Memory with a fixed address and unspecified contents, which the runtime neither tracks nor moves."""
    if not isinstance(device, Device):
        raise TypeError(f"expected a device, such as context.devices[0], but got {type(device).__name__}")
    if kind not in _KINDS:
        raise ValueError(f"kind is {kind!r}, but must be 'device', 'host' or 'shared'")
    lengths, checked = shape_and_dtype(shape, dtype)
    storage = _native.allocate(device._handle, _KINDS.index(kind), size_in_bytes(lengths, checked))
    return Pointer._over(storage, 0, lengths, checked, device, Home(device if kind == "device" else None, None, False))
