"""Host arrays hold what program order says: as a copy's source, when kept from a task or a mapping, and when wrapped."""

import threading
import tracemalloc

import numpy as np
import pytest
import sluice
from test_buffers import OldTensor, Tensor

SLOW = 20_000_000  # turns of `spin`


@pytest.fixture(params=[0, 1], ids=["host memory", "own memory"])
def queue(context, request):
    return sluice.Queue(context.devices[request.param])


def test_a_copys_source_may_be_reused_at_once(context, queue, gate):
    staging, out, held = np.zeros(2, np.int32), context.empty((4, 2), np.int32), queue.host_task(gate.wait, event=True)
    for i in range(4):
        staging[:] = i
        queue.copy(out[i], staging[::-1], after=held)
    gate.set()
    assert out.numpy()[:, 0].tolist() == [0, 1, 2, 3]


def test_a_replay_takes_its_arrays_as_they_are_at_the_call(context, queue, gate):
    staging, x, seen = np.zeros(1, np.int32), context.empty(1, np.int32), []
    with queue.record() as graph:
        queue.copy(x, staging)
        queue.host_task(seen.append, sluice.read(x))
    plan, held = graph.finalize(), queue.host_task(gate.wait, event=True)
    for i in range(3):
        staging[:] = i
        queue.replay(plan, after=held)
    gate.set()
    queue.wait()
    assert np.ravel(seen).tolist() == [0, 1, 2]


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("writer", ["copy", "task"])
def test_a_copy_follows_the_command_that_writes_its_source(context, program, writer, is_recorded):
    queue = sluice.Queue(context.devices[1], in_order=True)
    x, y, between = context.buffer([4], np.uint32), context.empty(1, np.uint32), np.zeros(2, np.uint32)

    def submit():
        queue.launch(program.spin, 1, x, SLOW)
        if writer == "copy":
            queue.copy(between[1:], x)
        else:
            queue.host_task(np.copyto, between, sluice.read(x))
        queue.copy(y, between[1:])

    if is_recorded:
        with queue.record() as graph:
            submit()
        queue.replay(graph.finalize())
    else:
        submit()
    assert y.numpy() == [5]


@pytest.mark.parametrize("how", ["copy", "wrap"])
def test_a_loop_that_uploads_ahead_of_its_device_keeps_little(context, program, how):
    queue, x = sluice.Queue(context.devices[1], in_order=True), context.empty(1 << 22, np.uint32)
    queue.launch(program.spin, 1, context.buffer([0], np.uint32), 10 * SLOW)
    tracemalloc.start()
    for _ in range(16):
        batch = np.zeros(x.shape, x.dtype)
        queue.copy(x, batch if how == "copy" else context.wrap(batch))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * x.nbytes


def test_arrays_kept_from_tasks_and_mappings_keep_their_values(context, queue, program):
    x, from_tasks, from_maps = context.buffer([0, 0], np.int32), [], []
    for mode, mark in (("read", sluice.read), ("write", sluice.write), ("read", sluice.read)):
        queue.launch(program.add, 2, x, 1)
        queue.host_task(lambda array: from_tasks.append(array[1:]), mark(x))
        with x.map(mode) as array:
            from_maps.append(array[1:])
    queue.fill(x, 9)
    queue.wait()
    assert np.ravel(from_tasks).tolist() == np.ravel(from_maps).tolist() == [1, 2, 3]


def test_a_tasks_overlapping_arguments_share_memory(context, queue):
    x = context.buffer(np.zeros((2, 3), np.int32))

    def both(row, column, whole):
        row += 1
        column += 10
        assert whole[0, 1] == 11

    queue.host_task(both, x[0], x[:, 1], sluice.read(x))
    queue.wait()
    assert x.numpy().tolist() == [[1, 11, 1], [0, 10, 0]]


def test_without_a_copy_the_array_is_the_buffers_memory(context, queue):
    x, addresses = context.buffer([1]), []
    queue.host_task(lambda array: addresses.append(array.ctypes.data), x, copy=False)
    with x.map(copy=False) as array, x[:0].map_on(context.devices[0], "read") as lent:
        assert addresses == [array.ctypes.data] == [lent.address]


@pytest.mark.parametrize("is_dropped", [False, True])
@pytest.mark.parametrize("waited", ["queue", "event", "context"])
def test_a_wrapped_array_is_up_to_date_after_a_wait_and_may_then_change(context, queue, program, waited, is_dropped):
    array = np.zeros(1 << 18, np.int32)
    held = None if is_dropped else context.wrap(array)
    for start in (0, 10):
        array[:] = start
        event = queue.launch(program.add, len(array), context.wrap(array) if held is None else held, 1, event=True)
        {"queue": queue, "event": event, "context": context}[waited].wait()
        assert (array == start + 1).all()


def test_a_wait_that_raises_also_brings_wrapped_arrays_home(context, queue, program):
    array = np.zeros(4, np.int32)
    x = context.wrap(array)
    queue.launch(program.add, 4, x, 1)
    queue.host_task(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        queue.wait()
    assert array.tolist() == [1] * 4


def test_commands_on_two_wraps_of_one_array_are_ordered(context, queue, program):
    array = np.zeros(4, np.uint32)
    queue.launch(program.spin, 4, context.wrap(array), SLOW)
    queue.launch(program.add, 2, context.wrap(array[2:]), 10)
    queue.wait()
    assert array.tolist() == [1, 1, 11, 11]
    with context.wrap(array[:3]), pytest.raises(ValueError, match="wrapped by another buffer"):
        context.wrap(array[1:])


def test_no_command_writes_an_array_after_an_exception_has_left_its_block(context, queue, program, gate):
    array = np.zeros(1, np.int32)
    with pytest.raises(KeyError), context.wrap(array) as x:
        queue.launch(program.add, 1, x, 1, after=queue.host_task(gate.wait, event=True))
        threading.Timer(0.05, gate.set).start()
        raise KeyError
    assert array == [1]


def test_closing_raises_if_the_array_was_not_written(context, queue, program):
    array = np.zeros(2, np.int32)
    with pytest.raises(sluice.SkippedError, match="ZeroDivisionError"), context.wrap(array) as x:
        queue.launch(program.add, 1, x[:1], 1)
        queue.host_task(lambda _: 1 / 0, x[1:])
    assert array[0] == 1


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble, "M8[s]"])
def test_dlpack_has_no_type_for(context, queue, dtype):
    with context.buffer(np.zeros(2, dtype)).map_on(queue.device) as lent, pytest.raises(BufferError, match="no type"):
        lent.__dlpack__(max_version=(1, 0))


def test_dlpack_copies_when_asked_or_when_it_cannot_say_read_only(context, queue):
    x = context.buffer(np.arange(6).reshape(2, 3))
    with x[:, 1:].map_on(queue.device, "read") as lent:
        assert not np.from_dlpack(Tensor(lent)).flags.writeable
        for array in (np.from_dlpack(lent, copy=True), np.from_dlpack(OldTensor(lent))):
            assert array.tolist() == [[1, 2], [4, 5]]
            assert array.ctypes.data != lent.address
        with pytest.raises(BufferError, match="only a copy"):
            lent.__dlpack__(copy=False)
