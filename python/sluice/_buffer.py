"""Buffers, their slices and their mappings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import DISCARD, READ, WRITE, detach, write_back
from ._device import DLPACK_TYPES, IN_ORDER, Device, dlpack_stream
from ._errors import Error
from ._layout import Shape, array_at, compact_strides, dlpack_type, pitch_of, plain_dtype

if TYPE_CHECKING:
    from typing_extensions import Self

Mode = Literal["read", "write", "discard"]
_MODES = {"read": READ, "write": WRITE, "discard": DISCARD}
_DLPACK_CPU = (1, 0)


class Home(NamedTuple):
    """Whose memory a wrapped buffer is: the host's, or a device's that is used on `stream`."""

    device: Device | None
    stream: int | None
    read_only: bool


class Buffer(_native.Range):
    """An array that the runtime tracks and moves between devices, or a slice of one.

    Made by Context.buffer, Context.empty and Context.wrap. As a `with` block it is closed at the end.
    """

    __slots__ = ("_home", "_is_whole", "_offset", "_pitch", "_storage", "_strides", "dtype", "shape")
    shape: Shape
    dtype: np.dtype[Any]
    _storage: _native.Handle
    _offset: int
    _strides: Shape
    _pitch: int
    _is_whole: bool
    _home: Home | None

    @classmethod
    def _over(
        cls, storage: _native.Handle, offset: int, shape: Shape, strides: Shape, dtype: np.dtype[Any], home: Home | None
    ) -> Self:
        pitch = pitch_of(shape, strides, dtype.itemsize)
        rows, row = (shape[0], shape[1:]) if pitch else (0, shape)
        size = math.prod(row) * dtype.itemsize
        made = cls(storage, offset, size, rows, pitch, dtype, dtype.kind, dtype.itemsize, shape)
        made._storage, made._offset, made._strides, made._pitch = storage, offset, strides, pitch
        made.shape, made.dtype, made._is_whole, made._home = shape, dtype, False, home
        return made

    @classmethod
    def _whole(
        cls, storage: _native.Handle, shape: Shape, dtype: np.dtype[Any], home: Home | None = None, offset: int = 0
    ) -> Self:
        made = cls._over(storage, offset, shape, compact_strides(shape, dtype.itemsize), dtype, home)
        made._is_whole = True
        return made

    @classmethod
    def _empty(cls, context: _native.Handle, shape: Shape, dtype: np.dtype[Any]) -> Self:
        return cls._whole(_native.create_buffer(context, math.prod(shape) * dtype.itemsize, 0), shape, dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer of no dimensions has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"sluice.Buffer(shape={self.shape}, dtype={self.dtype})"

    def __getitem__(self, key: int | slice | tuple[int | slice, ...]) -> Self:
        """Names a range, or with two slices a tile. Commands on parts that do not overlap are independent."""
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > len(self.shape):
            raise IndexError(f"{len(keys)} indices are too many for the shape {self.shape}")
        offset, shape, strides = self._offset, [], []
        for index, length, stride in zip(keys, self.shape, self._strides, strict=False):
            chosen = _choose(index, length)
            if isinstance(chosen, range):
                if chosen.step != 1:
                    raise ValueError(f"a slice of a buffer must have step 1, not {chosen.step}")
                shape.append(len(chosen))
                strides.append(stride)
                chosen = chosen.start
            offset += chosen * stride
        kept = (*shape, *self.shape[len(keys) :])
        offset = self._offset if 0 in kept else offset
        return self._over(self._storage, offset, kept, (*strides, *self._strides[len(keys) :]), self.dtype, self._home)

    def reshape(self, *shape: int | Shape) -> Self:
        """The same elements of a contiguous range in another shape. One length may be -1."""
        lengths = np.broadcast_to(np.False_, self.shape).reshape(*shape).shape  # type: ignore[arg-type]
        return self._as(lengths, self.dtype)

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
        return self._over(self._storage, self._offset, shape, compact_strides(shape, dtype.itemsize), dtype, self._home)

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
        return array_at(owner, address, self.shape, self._strides, self.dtype, mode != READ)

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


def _choose(index: int | slice, length: int) -> int | range:
    if not isinstance(index, slice) and not hasattr(type(index), "__index__"):
        raise TypeError(f"a buffer is indexed by integers and slices, not by {type(index).__name__}")
    try:
        return range(length)[index]
    except IndexError:
        raise IndexError(f"the index {index} is outside an axis of length {length}") from None


def _mode_number(mode: str) -> int:
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be 'read', 'write' or 'discard'")
    return _MODES[mode]


class DeviceArray:
    """A buffer that is mapped in a device's memory, as a producer of DLPack."""

    def __init__(self, buffer: Buffer, device: Device, owner: object, address: int, read_only: bool) -> None:
        self._buffer, self._device, self._owner, self._read_only = buffer, device, owner, read_only
        self._streams: set[int] | None = set()  # None once the mapping has ended
        self.address = address

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_TYPES[self._device.backend][0], self._device.index if self._device.is_gpu else 0

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        where, buffer = self.__dlpack_device__(), self._buffer
        if self._streams is None:
            raise BufferError("the mapping has ended")
        element, target = dlpack_type(buffer.dtype), where if dl_device is None else (int(dl_device[0]), dl_device[1])
        if target not in (where, _DLPACK_CPU):
            raise BufferError(f"a mapping on the DLPack device {where} cannot be moved to {target}")
        is_versioned = max_version is not None and max_version[0] >= 1
        # Before version 1, a capsule cannot say that its memory is read-only.
        must_copy = target != where or (self._read_only and not is_versioned)
        if must_copy and copy is False:
            raise BufferError("this consumer can be given only a copy of the mapping, but it asks for none")
        if copy or must_copy:
            owner, address = self._copy(on_host=target == _DLPACK_CPU)
            strides = compact_strides(buffer.shape, 1)
            return _native.make_capsule(
                owner, address, target, element, buffer.shape, strides, False, True, is_versioned
            )
        if self._device.is_gpu and stream != -1:
            self._streams.add(dlpack_stream(self._device, stream))
        strides = tuple(stride // buffer.dtype.itemsize for stride in buffer._strides)
        layout = element, buffer.shape, strides
        return _native.make_capsule(self._owner, self.address, where, *layout, self._read_only, False, is_versioned)

    def _copy(self, on_host: bool) -> tuple[object, int]:
        """The owner and the address of a compact copy, with what earlier consumers have written."""
        buffer, device = self._buffer, self._device
        if not device.is_gpu:
            array = buffer._array(self._owner, self.address, READ).copy()
            return array, _native.address_of(array)
        queue = _native.Queue(device._handle, IN_ORDER)
        for stream in self._streams or ():
            queue._link(stream, True)
        rows = buffer.shape[0] if buffer._pitch else 1
        size = buffer.nbytes // rows
        to = Buffer._empty(_native.context_of(device._handle), buffer.shape, buffer.dtype)
        queue._copy(to, size, self.address, buffer._pitch or size, size, rows, None)
        if on_host:
            array = to.numpy()
            return array, _native.address_of(array)
        return _native.map(to, WRITE, device._handle)  # the mapping ends with its owner

    def _end(self) -> None:
        """While it is still mapped, puts a command behind the consumers' streams for later ones to follow."""
        streams, self._streams = self._streams, None
        if streams:
            for stream in streams:
                self._device._link_queue._link(stream, True)
            self._device._link_queue._touch(_native.read(self._buffer) if self._read_only else self._buffer)
