"""Host arrays that commands use.

The runtime does not track them, and reuses the memory that it lends. So a copy takes its source as it is at the call,
and mappings and host tasks work on arrays of their own.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import DeadlockError
from ._layout import array_at

READ, WRITE, DISCARD = 1, 3, 4


def _root(array: NDArray[Any]) -> int:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return id(array)


_writers: weakref.WeakValueDictionary[int, weakref.WeakSet[Writer]] = weakref.WeakValueDictionary()


class Writer:
    """A command that may write these arrays. It keeps this object, which so lasts about as long as it does."""

    def __init__(self, arrays: Iterable[NDArray[Any]]) -> None:
        self.arrays = list(arrays)
        self.event: _native.Event | None = None
        self._peers = [_writers.setdefault(_root(array), weakref.WeakSet()) for array in self.arrays]
        for peers in self._peers:
            peers.add(self)


def overlaps(array: NDArray[Any], others: Iterable[NDArray[Any]]) -> bool:
    return any(np.may_share_memory(array, other) for other in others)


def snapshot(array: NDArray[Any]) -> NDArray[Any]:
    """A copy of it, once the commands that were given it to write have ended."""
    for writer in list(_writers.get(_root(array), ())):
        if writer.event and overlaps(array, writer.arrays):
            with suppress(DeadlockError):  # the writer is the task that calls this, or comes after it
                writer.event.wait()
            writer.event = None
    taken = np.empty(array.shape, array.dtype)
    _copy_bits(taken, array)
    return taken


class Upload:
    """A snapshot on its way to a buffer. Its command keeps it."""

    def __init__(self, array: NDArray[Any], storage: _native.Handle) -> None:
        self.array, self.storage = array, storage


class Backlog:
    """Bounds the bytes of one queue's uploads. Small ones are bounded by the runtime's limit on commands."""

    _MOST, _SMALL = 64 << 20, 16 << 10

    def __init__(self) -> None:
        self._uploads: deque[tuple[weakref.ref[Upload], int]] = deque()
        self._bytes = 0

    def admit(self, upload: Upload) -> None:
        """Like the runtime's own pauses, it never waits for a host task or a mapping."""
        size = upload.array.nbytes
        if size <= self._SMALL:
            return
        with suppress(IndexError):
            while self._uploads[0][0]() is None or self._bytes > self._MOST:
                oldest, its_size = self._uploads.popleft()
                self._bytes -= its_size
                if waiting := oldest():
                    _native.work_off(waiting.storage)
        self._uploads.append((weakref.ref(upload), size))
        self._bytes += size


def _bounds(array: NDArray[Any]) -> tuple[int, int]:
    start = _native.address_of(array)
    return start, start + array.itemsize + sum(
        (n - 1) * step for n, step in zip(array.shape, array.strides, strict=True)
    )


def detach(lent: Sequence[NDArray[Any]], modes: Sequence[int]) -> list[NDArray[Any]]:
    """Arrays with the values of the runtime's, which may be kept. Where those overlap, so do these."""
    own = [np.empty(array.shape, array.dtype) for array in lent]
    groups: list[tuple[int, int, list[int]]] = []
    for (start, end), i in sorted((_bounds(array), i) for i, array in enumerate(lent) if array.size and len(lent) > 1):
        if groups and start < groups[-1][1]:
            groups[-1] = groups[-1][0], max(end, groups[-1][1]), [*groups[-1][2], i]
        else:
            groups.append((start, end, [i]))
    for start, end, members in groups:
        if len(members) == 1:
            continue
        block = np.empty(end - start, np.uint8)
        for i in members:
            address = _native.address_of(block) + _native.address_of(lent[i]) - start
            own[i] = array_at(block, address, lent[i].shape, lent[i].strides, lent[i].dtype, True)
    for to, source, mode in zip(own, lent, modes, strict=True):
        if mode != DISCARD:
            _copy_bits(to, source)
        if mode == READ:
            to.flags.writeable = False
    return own


def write_back(lent: Sequence[NDArray[Any]], own: Sequence[NDArray[Any]]) -> None:
    """Ends the loan, so that a write through a kept array raises instead of being lost."""
    for to, source in zip(lent, own, strict=True):
        if to.flags.writeable:
            _copy_bits(to, source)
        source.flags.writeable = False


def _copy_bits(to: NDArray[Any], source: NDArray[Any]) -> None:
    """NumPy would leave out the bytes between a record's fields."""
    raw = np.dtype(f"V{to.itemsize}") if to.dtype.fields else to.dtype
    np.copyto(to.view(raw), source.view(raw))
