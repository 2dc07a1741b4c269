"""Buffers as other libraries' arrays: through DLPack, and CUDA's array interface."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from ._arrays import READ, WRITE
from ._device import DLPACK_TYPES, IN_ORDER, Device, dlpack_stream
from ._layout import compact_strides, dlpack_type

if TYPE_CHECKING:
    from ._buffer import Buffer

_DLPACK_CPU = (1, 0)


def dlpack_device(device: Device | None) -> tuple[int, int]:
    return (DLPACK_TYPES[device.backend][0], device.index if device.is_gpu else 0) if device else _DLPACK_CPU


def exporting_device(buffer: Buffer) -> Device | None:
    """In whose memory other libraries are given it. None is the host."""
    if buffer._home:
        return buffer._home.device
    return buffer.device if buffer.device.backend in DLPACK_TYPES else None


def export(buffer: Buffer) -> DeviceArray:
    """Waits for its commands, and gives its memory, which from now on behaves as if it had been wrapped."""
    device, read_only = exporting_device(buffer), bool(buffer._home and buffer._home.read_only)
    on = device._handle if device else None
    owner, address = _native.map(buffer, READ if read_only else WRITE, on)
    try:
        if buffer.size:
            _native.anchor(buffer._storage, on, address - buffer._offset)
    finally:
        _native.unmap(buffer, owner, address)
    return DeviceArray(buffer, device, owner, address, read_only)


def cuda_interface(buffer: Buffer) -> dict[str, Any]:
    device = exporting_device(buffer)
    if not device or not device.is_gpu:
        raise AttributeError("only a buffer of a CUDA or HIP device has __cuda_array_interface__")
    lent = export(buffer)
    return {
        "version": 3,
        "shape": buffer.shape,
        "strides": buffer.strides if buffer._pitch else None,
        "typestr": buffer.dtype.str,
        "descr": buffer.dtype.descr,
        "data": (lent.address if buffer.size else 0, lent._read_only),
        "stream": None,  # its commands have ended
    }


class DeviceArray:
    """A buffer that is mapped in a device's memory, as a producer of DLPack."""

    def __init__(self, buffer: Buffer, device: Device | None, owner: object, address: int, read_only: bool) -> None:
        self._buffer, self._device, self._owner, self._read_only = buffer, device, owner, read_only
        self._streams: set[int] | None = set()  # None once the mapping has ended
        self.address = address

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(self._device)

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
        if self._device and self._device.is_gpu and stream != -1:
            self._streams.add(dlpack_stream(self._device, stream))
        strides = tuple(stride // buffer.dtype.itemsize for stride in buffer.strides)
        layout = element, buffer.shape, strides
        return _native.make_capsule(self._owner, self.address, where, *layout, self._read_only, False, is_versioned)

    def _copy(self, on_host: bool) -> tuple[object, int]:
        """The owner and the address of a compact copy, with what earlier consumers have written."""
        buffer, device = self._buffer, self._device
        if not device or not device.is_gpu:
            array = buffer._array(self._owner, self.address, READ).copy()
            return array, _native.address_of(array)
        queue = _native.Queue(device._handle, IN_ORDER)
        for stream in self._streams or ():
            queue._link(stream, True)
        rows = buffer.shape[0] if buffer._pitch else 1
        size = buffer.nbytes // rows
        to = buffer._empty(device, buffer.shape, buffer.dtype)
        queue._copy(to, size, self.address, buffer._pitch or size, size, rows, None)
        if on_host:
            array = to.numpy()
            return array, _native.address_of(array)
        return _native.map(to, WRITE, device._handle)  # the mapping ends with its owner

    def _end(self) -> None:
        """While it is still mapped, puts a command behind the consumers' streams for later ones to follow."""
        streams, self._streams = self._streams, None
        if streams and self._device:
            for stream in streams:
                self._device._link_queue._link(stream, True)
            self._device._link_queue._touch(_native.read(self._buffer) if self._read_only else self._buffer)
