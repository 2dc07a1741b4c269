"""Contexts, and the buffers and programs that are made in them."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import convert, pattern_of
from ._buffer import Buffer
from ._device import DLPACK_HOST, DLPACK_TYPES, Device, dlpack_stream, stream_number
from ._errors import BuildError, InvalidError
from ._exit import watch_process
from ._hardware import warn_of_unused_gpus
from ._layout import Foreign, Shape, ShapeLike, is_compact, plain_dtype, shape_and_dtype
from ._shaped import Home, Shaped

if TYPE_CHECKING:
    from typing_extensions import Unpack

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


class _Making(TypedDict, total=False):
    device: Device | None
    name: str


def _like(model: Any, dtype: DTypeLike | None) -> tuple[Shape, DTypeLike]:
    """Reads no values of a buffer, or of another library's array that has a NumPy type."""
    if not isinstance(getattr(model, "dtype", None), np.dtype):
        model = np.asarray(model)
    return model.shape, model.dtype if dtype is None else dtype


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
        warn_of_unused_gpus(self._handle, self.devices, devices)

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

    def buffer(self, initial: ArrayLike, dtype: DTypeLike | None = None, *, name: str = "") -> Buffer:
        """A buffer that starts as a copy of an array."""
        array = convert(initial, dtype)
        checked = plain_dtype(array.dtype)
        storage = _native.create_buffer(self._handle, array.nbytes, _native.address_of(array))
        return Buffer._whole(storage, array.shape, checked, self.devices[0], name=name)

    def empty(self, shape: ShapeLike, dtype: DTypeLike = float, **options: Unpack[_Making]) -> Buffer:
        """A buffer whose contents are unspecified until they are written.

        Here and in its kin, `device` becomes Buffer.device, and is the first by default.
        """
        if unknown := options.keys() - {"device", "name"}:
            raise TypeError(f"there is no option named {min(unknown)!r}: a new buffer takes device and name")
        chosen = options.get("device")
        device = self.devices[0] if chosen is None else chosen
        if device not in self.devices:
            raise ValueError(f"device is {device!r}, which is not one of this context's")
        return Buffer._empty(device, *shape_and_dtype(shape, dtype), options.get("name", ""))

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = float, **options: Unpack[_Making]) -> Buffer:
        made = self.empty(shape, dtype, **options)
        made.device._queue._fill(made, made.nbytes, bytes(math.gcd(made.nbytes, 4)))
        return made

    def ones(self, shape: ShapeLike, dtype: DTypeLike = float, **options: Unpack[_Making]) -> Buffer:
        return self.full(shape, 1, dtype, **options)

    def full(self, shape: ShapeLike, value: Any, dtype: DTypeLike | None = None, **options: Unpack[_Making]) -> Buffer:
        """One value is filled in on the device. An array of them is broadcast on the host."""
        made = self.empty(shape, np.asarray(value).dtype if dtype is None else dtype, **options)
        values = convert(value, made.dtype)
        if values.ndim:
            made[...] = values
        else:
            made.device._queue._fill(made, made.nbytes, pattern_of(values, made.dtype))
        return made

    def empty_like(self, model: Any, dtype: DTypeLike | None = None, **options: Unpack[_Making]) -> Buffer:
        return self.empty(*_like(model, dtype), **self._beside(model, options))

    def zeros_like(self, model: Any, dtype: DTypeLike | None = None, **options: Unpack[_Making]) -> Buffer:
        return self.zeros(*_like(model, dtype), **self._beside(model, options))

    def ones_like(self, model: Any, dtype: DTypeLike | None = None, **options: Unpack[_Making]) -> Buffer:
        return self.full_like(model, 1, dtype, **options)

    def full_like(self, model: Any, value: Any, dtype: DTypeLike | None = None, **options: Unpack[_Making]) -> Buffer:
        shape, element = _like(model, dtype)
        return self.full(shape, value, element, **self._beside(model, options))

    def _beside(self, model: Any, options: _Making) -> _Making:
        is_ours = isinstance(model, Shaped) and model.device in self.devices
        return {"device": model.device, **options} if is_ours else options

    def wrap(self, tensor: Any, *, stream: Any = None, name: str = "") -> Buffer:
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
        home = Home(device, number, memory.read_only)
        buffer = Buffer._whole(storage, memory.shape, memory.dtype, device or self.devices[0], home, offset, name)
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
