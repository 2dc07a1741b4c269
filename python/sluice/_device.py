"""Devices, and the streams that other libraries have on them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from . import _native

IN_ORDER, PROFILING = 1, 2

# DLPack's numbers for host memory, and for each back end's own. Managed memory counts as the device's.
DLPACK_HOST = (1, 3, 11)
DLPACK_TYPES = {"cpu": (1,), "cuda": (2, 13), "hip": (10,)}


class Counters(NamedTuple):
    """A device's totals since its context was made, as slc_counter describes them."""

    commands: int
    replayed_commands: int
    submissions: int
    bytes_to_device: int
    bytes_from_device: int
    native_events: int
    host_visible_events: int
    event_queries: int
    kernel_builds: int
    evictions: int
    repeated_commands: int
    single_paths: int
    fused_commands: int


@dataclass(frozen=True, eq=False)
class Device:
    """One of Context.devices."""

    _handle: _native.Handle = field(repr=False)
    backend: str
    name: str
    index: int
    memory: int
    max_group_size: int
    local_memory: int
    compute_units: int
    is_gpu: bool
    shares_host_memory: bool
    has_double: bool
    sub_group_size: int
    features: str = field(repr=False)

    def counters(self) -> Counters:
        return Counters(*(_native.read_counter(self._handle, i) for i in range(len(Counters._fields))))

    def free_memory(self) -> int:
        """The bytes of its memory that nothing holds now, within the context's memory_limit."""
        return _native.free_memory(self._handle)

    @cached_property
    def _queue(self) -> _native.Queue:
        """For the fills and copies that start new buffers."""
        return _native.Queue(self._handle, 0)

    @cached_property
    def _link_queue(self) -> _native.Queue:
        """Carries the order between buffers and other libraries' streams."""
        return _native.Queue(self._handle, IN_ORDER)


def stream_number(stream: Any) -> int:
    """The driver's handle of a stream of PyTorch's or CuPy's, or that handle itself."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    number = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(number, int):
        raise TypeError(f"expected a stream or its handle, but got {type(stream).__name__}")
    return number


def dlpack_stream(device: Device, stream: int | None) -> int:
    """DLPack and CUDA both call the legacy default stream 1. On HIP it is 0."""
    return stream or int(device.backend == "cuda")
