"""Buffers, their slices and their mappings."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arguments import convert
from ._arrays import DISCARD, READ, WRITE, detach, write_back
from ._device import DLPACK_TYPES, Device
from ._errors import Error
from ._export import DeviceArray, cuda_interface, dlpack_device, export, exporting_device
from ._layout import Shape, array_at, dlpack_type, size_in_bytes
from ._printing import format_values
from ._shaped import Home, Shaped

if TYPE_CHECKING:
    from typing_extensions import Self

Mode = Literal["read", "write", "discard"]
_MODES = {"read": READ, "write": WRITE, "discard": DISCARD}


def _on_the_host(comparison: Callable[[Any, Any], Any]) -> Callable[[Buffer, object], Any]:
    def compare(buffer: Buffer, other: object) -> Any:
        if not isinstance(other, int | float | complex | list | tuple) and not hasattr(other, "__array__"):
            return NotImplemented
        return comparison(buffer.numpy(), other.numpy() if isinstance(other, Buffer) else other)

    return compare


class Buffer(Shaped):
    """An array that the runtime tracks and moves between devices, or a slice of one.

    Made by Context.buffer, Context.empty and its kin, and Context.wrap. As a `with` block it is closed at the end.
    Commands on slices that do not overlap are independent. Whatever reads its values waits for their writers.
    """

    __slots__ = ()

    @classmethod
    def _whole(
        cls,
        storage: _native.Handle,
        shape: Shape,
        dtype: np.dtype[Any],
        device: Device,
        home: Home | None = None,
        offset: int = 0,
        name: str = "",
    ) -> Self:
        made = cls._over(storage, offset, shape, dtype, device, home)
        made._is_whole = True
        if name != "":
            made.name = name
        return made

    @classmethod
    def _empty(cls, device: Device, shape: Shape, dtype: np.dtype[Any], name: str = "") -> Self:
        storage = _native.create_buffer(_native.context_of(device._handle), size_in_bytes(shape, dtype), 0)
        return cls._whole(storage, shape, dtype, device, name=name)

    @property
    def name(self) -> str:
        """What errors, traces and drawings of graphs call it. Its slices share it."""
        return _native.buffer_name(self._storage)

    @name.setter
    def name(self, name: str) -> None:
        _native.name_buffer(self._storage, name)

    def __str__(self) -> str:
        return format_values(self, " ", "")[0] if self.shape else str(self.numpy())

    def __repr__(self) -> str:
        start, name = "sluice.Buffer(", ""
        try:
            name = self.name
            values, shows_shape = format_values(self, ", ", start)
        except (Error, ValueError) as error:  # it is closed, or its writer failed
            values, shows_shape = f"<{error}>", False
        shape = "" if shows_shape else f", shape={self.shape}"
        return f"{start}{values}{shape}, dtype={self.dtype}{f', name={name!r}' if name else ''})"

    def __format__(self, specification: str) -> str:
        return format(self._only("a format"), specification) if specification else str(self)

    def _only(self, use: str, error: type[Exception] = TypeError) -> Any:
        if self.size != 1:
            raise error(f"{use} needs a buffer of one element, but the shape is {self.shape}")
        return self.numpy().item()

    def item(self, *index: int | tuple[int, ...]) -> Any:
        """One element as a Python value: the only one, that at a flat index, or that at an index for each axis."""
        if not index:
            return self._only("item() with no index", ValueError)
        at: Any = index[0] if len(index) == 1 else index
        if not isinstance(at, tuple):
            if not -self.size <= operator.index(at) < self.size:
                raise IndexError(f"the index {at} is outside a buffer of {self.size} elements")
            at = np.unravel_index(at % self.size, self.shape)
        if len(at) != self.ndim:
            raise ValueError(f"{len(at)} indices do not name an element of the shape {self.shape}")
        return self[at].item()

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of a buffer of {self.size} elements is ambiguous: "
                "use numpy().any(), numpy().all(), size, or `is None`"
            )
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self._only("int()"))

    def __float__(self) -> float:
        return float(self._only("float()"))

    def __complex__(self) -> complex:
        return complex(self._only("complex()"))

    def __contains__(self, value: object) -> bool:
        return value in self.numpy()

    __eq__, __ne__ = _on_the_host(operator.eq), _on_the_host(operator.ne)  # type: ignore[assignment]
    __lt__, __le__ = _on_the_host(operator.lt), _on_the_host(operator.le)
    __gt__, __ge__ = _on_the_host(operator.gt), _on_the_host(operator.ge)
    __hash__ = object.__hash__  # as PyTorch's tensors, it may be a key

    def __setitem__(self, key: Any, values: Any) -> None:
        """Assigns on the host, as NumPy does, once earlier commands on those elements have ended."""
        try:
            part = self[key]
        except (TypeError, ValueError):  # a field, a mask, a list or a step, which names no range
            given = convert(values, self.dtype[key].base if isinstance(key, str) and self.dtype.names else self.dtype)
            key = key.numpy() if isinstance(key, Buffer) else key
            with self.map(copy=False) as array:
                array[key] = given
            return
        given = convert(values, self.dtype)
        while given.ndim > part.ndim and len(given) == 1:
            given = given[0, ...]
        try:
            given = np.broadcast_to(given, part.shape)  # before the old values are given up
        except ValueError:
            raise ValueError(f"values of shape {given.shape} cannot be assigned to the shape {part.shape}") from None
        with part.map("discard", copy=False) as array:
            array[...] = given

    def copy(self) -> Self:
        """A new contiguous buffer, which a command on its device fills. It waits for nothing."""
        made = self._empty(self.device, self.shape, self.dtype)
        rows = self.shape[0] if self._pitch else 1
        size = self.nbytes // rows
        self.device._queue._copy(made, size, self, self._pitch or size, size, rows, None)
        return made

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(exporting_device(self))

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Waits for its commands. Unless it is copied, the memory is then shared as a wrapped array's is."""
        dlpack_type(self.dtype)
        where = self.__dlpack_device__()
        target = where if dl_device is None else (int(dl_device[0]), dl_device[1])
        if target not in (where, dlpack_device(None)):
            raise BufferError(f"a buffer of the DLPack device {where} cannot be moved to {target}")
        if target == where and not copy:
            return export(self).__dlpack__(stream=stream, max_version=max_version, copy=copy)
        if copy is False:
            raise BufferError("a GPU's buffer reaches the host only as a copy, but the consumer asks for none")
        device = exporting_device(self) if target == where else None
        owner, address = _native.map(self, READ, device._handle if device else None)
        try:
            return DeviceArray(self, device, owner, address, True).__dlpack__(max_version=max_version, copy=True)
        finally:
            _native.unmap(self, owner, address)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """For CuPy and Numba, on the terms of __dlpack__."""
        return cuda_interface(self)

    def numpy(self) -> NDArray[Any]:
        """Waits for the commands that write it, and gives a copy."""
        array = np.empty(self.shape, self.dtype)
        _native.read_into(self, array)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a buffer is an array without a copy only inside `with buffer.map()`")
        return np.asarray(self.numpy(), dtype)

    def _array(self, owner: object, address: int, mode: int) -> NDArray[Any]:
        return array_at(owner, address, self.shape, self.strides, self.dtype, mode != READ)

    @contextmanager
    def map(self, mode: Mode = "write", *, copy: bool = True) -> Iterator[NDArray[Any]]:
        """Waits until it may be used on the host, and gives an array whose changes it takes when the block ends.

        The array keeps its values afterwards. With copy=False it is the buffer's own memory, and must not be kept.
        """
        number = _mode_number(mode)
        is_callers_own = self._home is not None and self._home.device is None and number != READ
        owner, address = _native.map(self, number, None)
        try:
            lent = self._array(owner, address, number)
            own = detach([lent], [number]) if copy and not is_callers_own else None
            try:
                yield own[0] if own else lent
            finally:
                if own:
                    write_back([lent], own)
                lent.flags.writeable = False
        finally:
            _native.unmap(self, owner, address)

    @contextmanager
    def map_on(self, device: Device, mode: Mode = "write") -> Iterator[DeviceArray]:
        """Likewise in a device's memory, for torch.from_dlpack or cupy.from_dlpack.

        Later commands follow what the block has put on the stream that was current at from_dlpack.
        """
        if device.backend not in DLPACK_TYPES:
            raise BufferError(f"DLPack cannot describe memory of the {device.backend} back end")
        owner, address = _native.map(self, _mode_number(mode), device._handle)
        lent = DeviceArray(self, device, owner, address, mode == "read")
        try:
            yield lent
        finally:
            try:
                lent._end()
            finally:
                _native.unmap(self, owner, address)

    def close(self) -> None:
        """Lets go of it, and of its slices. Wrapped memory is brought up to date first."""
        if not self._is_whole:
            raise ValueError("this is a slice, or is closed already: only a whole buffer is closed, and once")
        self._close(reports=True)

    def _close(self, reports: bool) -> None:
        home, is_left_to_stream = self._home, False
        self._is_whole = False
        try:
            if home and home.device and home.stream is not None and not home.read_only:
                home.device._link_queue._touch(self)
                home.device._link_queue._link(home.stream, False)
                is_left_to_stream = True
            elif home:
                _native.settle(self._storage)
                if reports:  # a mapping fails if a command that should have written it did
                    _native.unmap(self, *_native.map(self, READ, home.device._handle if home.device else None))
        finally:
            _native.close_buffer(self._storage, is_left_to_stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if self._is_whole and kind is None:
            self._close(reports=True)
        elif self._is_whole:
            with suppress(Error):  # which must not hide the block's own exception
                self._close(reports=False)


def _mode_number(mode: str) -> int:
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be 'read', 'write' or 'discard'")
    return _MODES[mode]
