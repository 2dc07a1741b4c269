"""Queues, and the graphs and plans that are recorded on them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import pattern_of
from ._arrays import Backlog, Upload, Writer, detach, overlaps, snapshot, write_back
from ._buffer import Buffer
from ._device import IN_ORDER, PROFILING, Device, stream_number
from ._errors import check_in
from ._layout import pitch_of
from ._native import Access, Event
from ._pointer import Pointer
from ._shaped import Shaped

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._native import _Options, _Size

_OPERATIONS = {"sum": 1, "min": 2, "max": 3}
_TYPES = {np.dtype(name): number for number, name in enumerate(("i4", "u4", "i8", "u8", "f4", "f8"), start=1)}


def _contiguous(buffer: Shaped, command: str, kind: type[Shaped] = Shaped) -> Shaped:
    if not isinstance(buffer, kind):
        raise TypeError(f"{command} expected a buffer, but got {type(buffer).__name__}")
    if buffer._pitch:
        raise ValueError(f"{command} takes a contiguous range, not a tile")
    return buffer


def _copy_end(end: Shaped | NDArray[Any]) -> tuple[Shaped | int, int]:
    """Its place and its pitch."""
    if isinstance(end, Shaped):
        return end, end._pitch
    return _native.address_of(end), pitch_of(end.shape, end.strides, end.itemsize)


class Queue(_native.Queue):
    """Takes commands for one device. Each runs after the earlier ones that it shares buffer bytes with.

    Every command takes the options `after` (events to follow), `label`, and `event` (True to get an Event back).
    """

    __slots__ = ("_backlog", "_graph", "device")
    device: Device
    _backlog: Backlog
    _graph: Graph | None  # that it records into

    def __new__(cls, device: Device, *, in_order: bool = False, profiling: bool = False) -> Self:
        if not isinstance(device, Device):
            raise TypeError(f"expected a device, such as context.devices[0], but got {type(device).__name__}")
        flags = (IN_ORDER if in_order else 0) | (PROFILING if profiling else 0)
        made = super().__new__(cls, device._handle, flags)
        made.device, made._backlog, made._graph = device, Backlog(), None
        return made

    def copy(
        self, to: Buffer | Pointer | NDArray[Any], source: Buffer | Pointer | NDArray[Any], **options: Unpack[_Options]
    ) -> Event | None:
        """Copies between buffers, pointers, tiles and arrays.

        A source array is taken as it is now, and may be reused at once. A destination array is ready after a wait.
        """
        for end in (to, source):
            if not isinstance(end, Shaped) and (not isinstance(end, np.ndarray) or end.dtype.hasobject):
                raise TypeError(f"copy expected a buffer or an array of plain values, but got {type(end).__name__}")
        if to.shape != source.shape or to.dtype != source.dtype:
            raise ValueError(f"cannot copy {source.dtype} of shape {source.shape} to {to.dtype} of shape {to.shape}")
        if isinstance(to, np.ndarray) and not to.flags.writeable:
            raise ValueError("cannot copy to an array that is read-only")
        to_place, to_pitch = _copy_end(to)
        taken = self._take(source) if isinstance(source, np.ndarray) else source
        from_place, from_pitch = _copy_end(taken)
        rows = to.shape[0] if to_pitch or from_pitch else 1
        size = to.nbytes // rows
        layout = to_place, to_pitch or size, from_place, from_pitch or size, size, rows
        if isinstance(to, np.ndarray):
            return self._writing([to], lambda kept, its: self._copy(*layout, (kept, taken), **its), options)
        upload = Upload(taken, to._storage) if isinstance(taken, np.ndarray) else None
        if upload and not self._graph and isinstance(to, Buffer):
            self._backlog.admit(upload)
        return self._copy(*layout, upload, **options)

    def _take(self, array: NDArray[Any]) -> Buffer | NDArray[Any]:
        """What a copy reads in place of the caller's array. In a graph, a buffer that each replay fills first."""
        if not self._graph:
            return snapshot(array)
        if overlaps(array, self._graph._outputs):
            return array
        staging = Buffer._empty(self.device, array.shape, array.dtype)
        self._graph._inputs.append((staging, array))
        return staging

    def _writing(
        self, arrays: list[NDArray[Any]], submit: Callable[[object, _Options], Event | None], options: _Options
    ) -> Event | None:
        """Submits a command that may write host arrays, so that a later copy from one of them waits for it."""
        if not arrays:
            return submit(None, options)
        if self._graph:
            self._graph._outputs += arrays
            return submit(arrays, options)
        writer = Writer(arrays)
        event = writer.event = submit(writer, {**options, "event": True})
        return event if options.get("event") else None

    def fill(self, buffer: Buffer | Pointer, value: Any, **options: Unpack[_Options]) -> Event | None:
        """Sets every element to one value."""
        pattern = pattern_of(value, _contiguous(buffer, "fill").dtype)
        return self._fill(buffer, buffer.nbytes, pattern, **options)

    def prefetch(self, buffer: Buffer, **options: Unpack[_Options]) -> Event | None:
        """Brings it to this queue's device ahead of its use."""
        return self._prefetch(_contiguous(buffer, "prefetch", Buffer), buffer.nbytes, **options)

    def reduce(
        self,
        operation: Literal["sum", "min", "max"],
        to: Buffer | Pointer,
        source: Buffer | Pointer,
        **options: Unpack[_Options],
    ) -> Event | None:
        """Combines the elements of `source` into the one element of `to`."""
        if operation not in _OPERATIONS:
            raise ValueError(f"operation is {operation!r}, but must be 'sum', 'min' or 'max'")
        if _contiguous(source, "reduce").dtype not in _TYPES:
            raise TypeError(f"reduce takes integers and floats of 32 or 64 bits, not {source.dtype}")
        if _contiguous(to, "reduce").dtype != source.dtype or to.size != 1:
            raise ValueError(f"reduce needs room for one {source.dtype}, but was given {to.size} of {to.dtype}")
        return self._reduce(_OPERATIONS[operation], _TYPES[source.dtype], to, source, source.size, **options)

    def host_task(
        self, function: Callable[..., object], /, *args: object, copy: bool = True, **options: Unpack[_Options]
    ) -> Event | None:
        """Calls `function(*args)` on a runtime thread, each buffer arriving as an array, as from Buffer.map.

        Its exception is raised by the wait that reports it.
        """
        if not callable(function):
            raise TypeError(f"host_task expected a callable, but got {type(function).__name__}")
        ranges = {
            i: arg if isinstance(arg, Access) else _native.write(arg)
            for i, arg in enumerate(args)
            if isinstance(arg, Access | Buffer)
        }
        # An array that outlives the call must not dangle, even if its buffer is closed.
        owners = [_native.retain_buffer(access.buffer._storage) for access in ranges.values()]

        def run(_kept: object, *addresses: int) -> str | None:
            try:
                lent = [
                    access.buffer._array(owner, address, access.mode)
                    for access, owner, address in zip(ranges.values(), owners, addresses, strict=True)
                ]
                own = detach(lent, [access.mode for access in ranges.values()]) if copy else lent
                given = list(args)
                for i, array in zip(ranges, own, strict=True):
                    given[i] = array
                function(*given)
                if copy:
                    write_back(lent, own)
            except BaseException as exception:  # noqa: BLE001  # the wait raises it
                return check_in(exception)
            return None

        written = [arg for arg in args if isinstance(arg, np.ndarray) and arg.flags.writeable]
        used = tuple(ranges.values())
        return self._writing(written, lambda kept, its: self._host_task(partial(run, kept), used, **its), options)

    def replay(self, plan: Plan, **options: Unpack[_Options]) -> Event | None:
        """One command that does all that the plan's nodes do."""
        if not isinstance(plan, Plan):
            raise TypeError(f"expected a plan, from Graph.finalize, but got {type(plan).__name__}")
        for staging, array in plan._inputs:
            self.copy(staging, array)
        if not plan._outputs:
            return self._replay(plan._handle, None, **options)
        return self._writing(plan._outputs, lambda kept, its: self._replay(plan._handle, kept, **its), options)

    @contextmanager
    def record(self, *others: Queue) -> Iterator[Graph]:
        """Within the block, commands on this queue and on `others` become the nodes of a graph, and do not run."""
        graph = Graph(_native.create_graph(self.device._handle))
        try:
            for queue in (self, *others):
                _native.record(graph._handle, queue)
                queue._graph = graph
            yield graph
        finally:
            for queue in (self, *others):
                if getattr(queue, "_graph", None) is graph:
                    queue._graph = None
            _native.stop(graph._handle)

    def after_stream(self, stream: Any) -> None:
        """Makes this queue's later commands follow the work that a CUDA or HIP stream has so far."""
        self._link(stream_number(stream), True)

    def before_stream(self, stream: Any) -> None:
        """Makes a CUDA or HIP stream's later work follow this queue's commands so far."""
        self._link(stream_number(stream), False)


class Graph:
    """From Queue.record. Its nodes are named by the events of the commands that were recorded."""

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self._inputs: list[tuple[Buffer, NDArray[Any]]] = []  # host arrays that it copies from, and their stand-ins
        self._outputs: list[NDArray[Any]] = []  # those that it may write

    def add_edge(self, earlier: Event, later: Event) -> None:
        _native.add_edge(self._handle, earlier, later)

    def write_dot(self, path: str | os.PathLike[str]) -> None:
        _native.write_dot(self._handle, os.fsencode(path))

    def finalize(self, *, profiling: bool = False, lanes: int = 0) -> Plan:
        return Plan(_native.finalize(self._handle, profiling, lanes), self)


class Plan:
    """A finalized graph, for Queue.replay. Changes affect later replays only."""

    def __init__(self, handle: _native.Handle, graph: Graph) -> None:
        self._handle, self._inputs, self._outputs = handle, graph._inputs[:], graph._outputs[:]
        self.nodes, self.partitions, self.single_path_partitions = _native.describe_plan(handle)

    def set_arg(self, launch: Event, index: int, value: object) -> None:
        _native.set_argument(self._handle, launch, index, value)

    def set_range(self, launch: Event, size: _Size, *, group: _Size | None = None, offset: _Size | None = None) -> None:
        _native.set_range(self._handle, launch, size, group, offset)

    def update(self, graph: Graph) -> None:
        """Takes every argument and range from a graph of the same commands."""
        _native.update_plan(self._handle, graph._handle)
        self._inputs, self._outputs = graph._inputs[:], graph._outputs[:]
