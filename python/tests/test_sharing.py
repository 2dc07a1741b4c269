"""Memory that others reach by its address: exported buffers, and pointers."""

import dataclasses
import gc

import numpy as np
import pytest
import sluice


@pytest.mark.parametrize(("home", "worker"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_an_exported_buffer_is_shared_from_wait_to_wait(context, program, home, worker):
    """It is large enough that it would otherwise drop its host copy."""
    queue, x = sluice.Queue(context.devices[worker]), context.zeros((300, 300), np.int32, device=context.devices[home])
    queue.launch(program.add, x.size, x, 1)
    tile = np.from_dlpack(x[1:3, 2:4])
    for turn in range(3):
        assert tile.tolist() == [[1 + 11 * turn] * 2] * 2
        tile += 10
        queue.launch(program.add, x.size, x, 1)
        queue.wait()
    assert (x.item(1, 2), x.item(0, 0)) == (34, 4)
    del x
    gc.collect()
    context.full((300, 300), -1, np.int32, device=context.devices[home]).numpy()
    assert tile.tolist() == [[34, 34], [34, 34]]


def test_an_exported_buffer_is_not_evicted():
    context = sluice.Context("cpu:1", discrete_cpus=1, memory_limit=3 * 4096)
    x = context.full(1024, 7, np.int32)
    array = np.from_dlpack(x)
    others = [context.full(1024, i, np.int32) for i in range(8)]
    context.wait()
    assert context.devices[0].counters().evictions >= len(others) - 3
    assert (array == 7).all() and np.from_dlpack(x).ctypes.data == array.ctypes.data


def test_an_export_may_be_a_copy_and_keeps_read_only_memory_so(context):
    x = context.buffer([1, 2])
    np.from_dlpack(x, copy=True)[0] = 9
    assert x.tolist() == [1, 2]
    assert not np.from_dlpack(context.wrap(b"abc")).flags.writeable
    assert np.from_dlpack(x[:0]).shape == (0,)
    with pytest.raises(BufferError, match="cannot be moved"):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="no type"):
        np.from_dlpack(context.zeros(1, [("a", "i4")]))


def test_cudas_interface_describes_a_gpus_buffer_only(context):
    assert not hasattr(context.zeros(1), "__cuda_array_interface__")
    context.devices = (dataclasses.replace(context.devices[1], backend="cuda", is_gpu=True),)
    tile = context.buffer(np.arange(12, dtype=np.int16).reshape(3, 4))[1:, 1:3]

    class Consumer:
        __array_interface__ = tile.__cuda_array_interface__

    assert np.asarray(Consumer()).tolist() == [[5, 6], [9, 10]]
    assert tile.__dlpack_device__() == (2, 1)


def test_pointers_go_to_launches_copies_fills_and_reductions(context, program):
    queue = sluice.Queue(context.devices[1], in_order=True)
    x, total = sluice.alloc(queue.device, (2, 3), np.int32), sluice.alloc(queue.device, (), np.int32, "shared")
    out = np.zeros((2, 2), np.int32)
    queue.fill(x, 1)
    queue.copy(x[0], np.array([4, 5, 6], np.int32))
    queue.launch(program.add, 3, x[1], 10)
    queue.reduce("sum", total, x)
    queue.copy(out, x[:, 1:])
    assert x[1, 1:].address == x.address + 16
    del x
    queue.wait()
    assert (out.tolist(), np.asarray(total)) == ([[5, 6], [11, 11]], 48)


def test_a_pointer_is_refused_where_it_would_mislead(context, queue, program):
    x = sluice.alloc(queue.device, 4, np.float32)
    for use, words in (
        (lambda: np.asarray(x), "cannot reach device memory"),
        (lambda: queue.launch(program.add, 4, x, 1), "holds float32"),
        (lambda: sluice.read(x), "expected a buffer"),
        (lambda: queue.prefetch(x), "expected a buffer"),
        (lambda: bool(x), "no truth value"),
        (lambda: x == 0, "not compared"),
    ):
        with pytest.raises(TypeError, match=words):
            use()
    with pytest.raises(ValueError, match="kind is 'pinned'"):
        sluice.alloc(queue.device, 1, kind="pinned")
    with pytest.raises(sluice.NoMemoryError):
        sluice.alloc(queue.device, 1 << 59)
