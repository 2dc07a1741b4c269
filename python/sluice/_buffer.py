"""Buffers, their slices and their mappings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._device import DLPACK_TYPES, Device, dlpack_stream
from ._layout import Shape, array_at, compact_strides, dlpack_type, pitch_of

if TYPE_CHECKING:
    from typing_extensions import Self

Mode = Literal["read", "write", "discard"]
READ, WRITE = 1, 3
_MODES = {"read": READ, "write": WRITE, "discard": 4}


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
    def _over(cls, storage: _native.Handle, offset: int, shape: Shape, strides: Shape, dtype: np.dtype[Any]) -> Self:
        pitch = pitch_of(shape, strides, dtype.itemsize)
        rows, row = (shape[0], shape[1:]) if pitch else (0, shape)
        made = cls(storage, offset, math.prod(row) * dtype.itemsize, rows, pitch, dtype.kind, dtype.itemsize)
        made._storage, made._offset, made._strides, made._pitch = storage, offset, strides, pitch
        made.shape, made.dtype, made._is_whole, made._home = shape, dtype, False, None
        return made

    @classmethod
    def _whole(cls, storage: _native.Handle, shape: Shape, dtype: np.dtype[Any], home: Home | None = None) -> Self:
        made = cls._over(storage, 0, shape, compact_strides(shape, dtype.itemsize), dtype)
        made._is_whole, made._home = True, home
        return made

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
        return self._over(self._storage, offset, kept, (*strides, *self._strides[len(keys) :]), self.dtype)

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
    def map(self, mode: Mode = "write") -> Iterator[NDArray[Any]]:
        """Waits until it may be used on the host, and lends it as an array until the block ends."""
        owner, address = _native.map(self, _mode_number(mode), None)
        try:
            array = self._array(owner, address, _MODES[mode])
            yield array
            array.flags.writeable = False
        finally:
            _native.unmap(owner, address)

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
                _native.unmap(owner, address)

    def close(self) -> None:
        """Lets go of it, and of its slices. Wrapped memory is brought up to date first."""
        if not self._is_whole:
            raise ValueError("this is a slice, or is closed already: only a whole buffer is closed, and once")
        try:
            if self._home:
                self._bring_home(self._home)
        finally:
            self._is_whole = False
            _native.close_buffer(self._storage)

    def _bring_home(self, home: Home) -> None:
        # Waiting as a writer, so that its owner may overwrite it.
        if home.device and home.stream is not None and not home.read_only:
            home.device._link_queue._touch(self)
            home.device._link_queue._link(home.stream, False)
        else:
            on = home.device._handle if home.device else None
            _native.unmap(*_native.map(self, READ if home.read_only else WRITE, on))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None:
            self._home = None  # the exception must not wait for the device, nor be hidden by a failure there
        if self._is_whole:
            self.close()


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
        if copy or (dl_device is not None and tuple(dl_device) != where):
            raise BufferError("a mapping is lent where it is, and never copied")
        if self._device.is_gpu and stream != -1:
            self._streams.add(dlpack_stream(self._device, stream))
        strides = tuple(stride // buffer.dtype.itemsize for stride in buffer._strides)
        is_versioned = max_version is not None and max_version[0] >= 1
        layout = dlpack_type(buffer.dtype), buffer.shape, strides
        return _native.make_capsule(self._owner, self.address, where, *layout, self._read_only, is_versioned)

    def _end(self) -> None:
        """While it is still mapped, puts a command behind the consumers' streams for later ones to follow."""
        streams, self._streams = self._streams, None
        if streams:
            for stream in streams:
                self._device._link_queue._link(stream, True)
            self._device._link_queue._touch(_native.read(self._buffer) if self._read_only else self._buffer)
