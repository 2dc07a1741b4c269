"""Contexts, and the buffers and programs that are made in them."""

from __future__ import annotations

import math
import operator
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import convert
from ._buffer import Buffer, Home
from ._device import DLPACK_HOST, DLPACK_TYPES, Device, dlpack_stream, stream_number
from ._errors import BuildError, InvalidError
from ._exit import watch_process
from ._layout import Foreign, is_compact, plain_dtype

Source = str | bytes | os.PathLike[str]
_FILE_NAME = re.compile(r"[\w./~-]+\.(cl|cu|ptx|cubin|spv)")


class Program:
    """Kernels by name: `program.saxpy`, or `program["saxpy"]`."""

    def __init__(self, inner: _native.Program) -> None:
        self._inner = inner

    @property
    def build_log(self) -> str:
        """The warnings about its OpenCL C."""
        return self._inner.log()

    def __getitem__(self, name: str) -> _native.Kernel:
        return self._inner.kernel(name)

    def __getattr__(self, name: str) -> _native.Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            kernel = self.__dict__[name] = self[name]
        except InvalidError as error:
            raise AttributeError(str(error)) from None
        return kernel


def _text(path: str | os.PathLike[str] | None) -> str | None:
    return None if path is None else os.fspath(path)


class Context:
    """The devices that a selector picks, such as "cuda:0;cpu:*". The options are slc_context_options'.

    It ends with the last of its queues, buffers and kernels, once their commands have.
    """

    def __init__(
        self,
        devices: str | None = None,
        *,
        cache_dir: str | os.PathLike[str] | None = None,
        trace_file: str | os.PathLike[str] | None = None,
        memory_limit: int = 0,
        cpu_threads: int = 0,
        discrete_cpus: int = 0,
    ) -> None:
        files = _text(cache_dir), _text(trace_file)
        self._handle = _native.create_context(devices, *files, memory_limit, cpu_threads, discrete_cpus)
        self.devices = tuple(Device(*described) for described in _native.list_devices(self._handle))
        watch_process()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all of its queues, and raises the first failure that no wait has. False if the seconds ran out."""
        return _native.wait_for_context(self._handle, (timeout,))

    def program(
        self,
        opencl_c: Source | None = None,
        *,
        cuda_c: Source | None = None,
        ptx: Source | None = None,
        cubin: Source | None = None,
        spirv: Source | None = None,
        flags: str | None = None,
    ) -> Program:
        """Each source is a version of the same kernels: its text, its bytes, or a Path to read."""
        sources = []
        for language, source in enumerate((opencl_c, cuda_c, ptx, cubin, spirv)):
            if source is None:
                continue
            if isinstance(source, str) and _FILE_NAME.fullmatch(source):
                raise BuildError(f"{source!r} is a file's name, but a str is source text: give Path({source!r})")
            path = os.fspath(source) if isinstance(source, os.PathLike) else None
            data = Path(source).read_bytes() if isinstance(source, os.PathLike) else source
            is_c = language < 2
            sources.append((language, data.encode() if isinstance(data, str) else data, path, flags if is_c else None))
        return Program(_native.Program(self._handle, tuple(sources)))

    def buffer(self, initial: ArrayLike, dtype: DTypeLike | None = None) -> Buffer:
        """A buffer that starts as a copy of an array."""
        array = convert(initial, dtype)
        checked = plain_dtype(array.dtype)
        return Buffer._whole(
            _native.create_buffer(self._handle, array.nbytes, _native.address_of(array)), array.shape, checked
        )

    def empty(self, shape: SupportsIndex | Iterable[SupportsIndex], dtype: DTypeLike) -> Buffer:
        """A buffer whose contents are unspecified until they are written."""
        lengths = tuple(map(operator.index, shape)) if isinstance(shape, Iterable) else (operator.index(shape),)
        if any(length < 0 for length in lengths):
            raise ValueError(f"the shape {lengths} has a negative length")
        return Buffer._empty(self._handle, lengths, plain_dtype(dtype))

    def wrap(self, tensor: Any, *, stream: Any = None) -> Buffer:
        """A buffer whose home is a contiguous array or DLPack tensor, with no copy.

        The memory is up to date, and may be changed, after a wait for its commands and after the buffer is closed.
        Commands follow the work that a GPU tensor's library has on its current stream. Closing waits for them, or if
        `stream` is given makes that stream wait instead.
        """
        device, number = None, None if stream is None else stream_number(stream)
        if isinstance(tensor, np.ndarray):
            memory = Foreign.of_array(tensor)
        elif hasattr(tensor, "__dlpack__"):
            device = self._device_of(*tensor.__dlpack_device__())
            memory = Foreign.of_tensor(tensor, dlpack_stream(device, number) if device else None)
        else:
            try:
                view = memoryview(tensor)
            except TypeError:
                raise TypeError(f"wrap expected an array or a DLPack tensor, but got {type(tensor).__name__}") from None
            memory = Foreign.of_array(np.asarray(view))
        if not is_compact(memory.shape, memory.strides, memory.dtype.itemsize):
            raise ValueError(
                f"only contiguous memory in C's order can be wrapped, but its strides are {memory.strides}"
            )

        size = math.prod(memory.shape) * memory.dtype.itemsize
        on = device._handle if device else None
        storage, offset = _native.wrap_buffer(self._handle, size, memory.address, memory.owner, on, memory.read_only)
        buffer = Buffer._whole(storage, memory.shape, memory.dtype, Home(device, number, memory.read_only), offset)
        if device:
            device._link_queue._link(dlpack_stream(device, number), True)
            if memory.read_only:
                device._link_queue.wait()  # readers would not follow another reader
            else:
                device._link_queue._touch(buffer)
        return buffer

    def _device_of(self, kind: int, index: int) -> Device | None:
        if kind in DLPACK_HOST:
            return None
        for device in self.devices:
            if kind in DLPACK_TYPES.get(device.backend, ()) and device.index == index:
                return device
        raise BufferError(f"the tensor is on DLPack device ({int(kind)}, {index}), which this context lacks")
