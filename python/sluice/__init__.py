"""Queues, buffers and graphs for CPUs and GPUs.

Submit commands in program order. The runtime orders them by the buffers that they touch, moves
their data, and batches and replays what repeats.
"""

from . import _extras, _native
from ._buffer import Buffer
from ._context import Context, Program
from ._device import Counters, Device
from ._errors import (
    BuildError,
    DeadlockError,
    DeviceError,
    Error,
    FileError,
    InvalidError,
    LimitError,
    NoDeviceError,
    NoMemoryError,
    SkippedError,
    TaskError,
    UnsupportedError,
)
from ._export import DeviceArray
from ._hardware import GPUWarning
from ._image import Image, sampler
from ._native import Access, Event, Kernel, discard, local, read, write
from ._pointer import Pointer, alloc
from ._queue import Graph, Plan, Queue

_extras.announce()

__version__ = _native.version
__all__ = [
    "Access",
    "Buffer",
    "BuildError",
    "Context",
    "Counters",
    "DeadlockError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Error",
    "Event",
    "FileError",
    "GPUWarning",
    "Graph",
    "Image",
    "InvalidError",
    "Kernel",
    "LimitError",
    "NoDeviceError",
    "NoMemoryError",
    "Plan",
    "Pointer",
    "Program",
    "Queue",
    "SkippedError",
    "TaskError",
    "UnsupportedError",
    "alloc",
    "discard",
    "local",
    "read",
    "sampler",
    "write",
]
