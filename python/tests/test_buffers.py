import gc
import weakref

import numpy as np
import pytest
import sluice


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12, dtype=np.int16).reshape(3, 4).T,
        np.array(2.5),
        np.zeros((0, 3), np.float32),
        np.array([1j, 2], np.complex64),
        np.array([(1, 2.0)], [("a", "i4"), ("b", "f8")]),
    ],
)
def test_an_array_comes_back_as_it_went(context, queue, array):
    buffer, other = context.buffer(array), context.empty(array.shape, array.dtype)
    queue.copy(other, buffer)
    with other.map("read") as mapped:
        for found in (mapped, other.numpy(), np.asarray(other)):
            assert (found.shape, found.dtype, found.tolist()) == (array.shape, array.dtype, array.tolist())


@pytest.mark.parametrize("array", [np.array([object()]), np.ones(2, ">f4")])
def test_only_plain_values_make_a_buffer(context, array):
    with pytest.raises(TypeError, match="cannot hold"):
        context.buffer(array)


@pytest.mark.parametrize(
    "key", [np.s_[1:3], np.s_[-1], np.s_[2, 1:], np.s_[1:4, 2:5], np.s_[:, 3], np.s_[3:1], np.s_[9:, 9:], np.s_[4, 5]]
)
def test_a_slice_names_what_numpys_does(context, key):
    array = np.arange(30).reshape(5, 6)
    buffer = context.buffer(array)
    assert np.array_equal(buffer[key].numpy(), array[key])
    with buffer[key].map("discard") as mapped:
        mapped[...] = -1
    array[key] = -1
    assert np.array_equal(buffer.numpy(), array)


def test_a_slice_that_is_no_range_is_refused(context):
    buffer = context.empty((4, 4, 4), np.int32)
    for key, error in (
        (np.s_[::2], ValueError),
        (np.s_[:, :, 1:], ValueError),
        (4, IndexError),
        ((0,) * 4, IndexError),
    ):
        with pytest.raises(error):
            buffer[key]


def test_only_a_slices_bytes_move(context, queue, program):
    expected = np.zeros((10, 10), np.int32)
    x = context.buffer(expected)
    queue.launch(program.add, 20, x[1:3], 1)
    queue.launch(program.add_tile, (3, 2), x[5:7, 4:7], 10, 2)
    queue.wait()
    assert queue.device.counters().bytes_to_device == (20 + 6) * 4
    expected[1:3], expected[5:7, 4:7] = 1, 2
    assert np.array_equal(x.numpy(), expected)


def test_a_mapping_holds_back_commands_until_its_block_ends(context, queue, program):
    x = context.empty(3, np.int32)
    with x.map() as array:
        queue.launch(program.add, 3, x, 1)
        with pytest.raises(sluice.DeadlockError):
            queue.wait()
        array[:] = 5
    assert not array.flags.writeable
    with x.map("read") as array:
        assert array.tolist() == [6, 6, 6]
        assert not array.flags.writeable


def test_copy_fill_and_reduce(context, queue):
    x, total, out = context.empty((4, 4), np.float64), context.empty((), np.float64), np.zeros((2, 6))
    queue.fill(x, 0.5)
    queue.copy(x[1:3, 2:], np.array([[1.0, 2], [3, 4]]))
    queue.prefetch(x)
    queue.reduce("sum", total, x)
    queue.copy(out[:, 1:5], x[1:3])
    queue.barrier(event=True).wait()
    assert total.numpy() == 16
    assert out.tolist() == [[0, 0.5, 0.5, 1, 2, 0], [0, 0.5, 0.5, 3, 4, 0]]
    with pytest.raises(ValueError, match="cannot copy float32"):
        queue.copy(x, np.zeros((4, 4), np.float32))


def test_a_copy_keeps_its_array_for_as_long_as_it_needs_it(context, queue, gate):
    x, array = context.buffer(np.arange(1000)), np.empty(1000, np.int64)
    watched = weakref.ref(array)
    queue.copy(array, x, after=queue.host_task(gate.wait, event=True))
    del array
    assert watched() is not None
    gate.set()
    assert any(queue.wait() and watched() is None for _ in range(100000))


def test_a_wrapped_array_is_up_to_date_when_its_block_ends(context, queue, program):
    array = np.arange(5, dtype=np.int32)
    with context.wrap(array[1:]) as x:
        queue.launch(program.add, 4, x, 10)
        part = x[:2]
    assert array.tolist() == [0, 11, 12, 13, 14]
    with pytest.raises(ValueError, match="closed"):
        queue.launch(program.add, 2, part, 1)


def test_wrap_refuses_gaps_and_keeps_read_only_memory_so(context, queue):
    with pytest.raises(ValueError, match="contiguous"):
        context.wrap(np.zeros(4)[::2])
    with context.wrap(b"abc") as x:
        assert bytes(x.numpy()) == b"abc"
        with pytest.raises(sluice.InvalidError):
            queue.fill(x, 0)


class Tensor:
    """Offers an array by DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("kind", [Tensor, OldTensor])
def test_dlpack_comes_in_with_no_copy_and_is_given_back(context, queue, program, kind):
    array = np.zeros((2, 3), np.int32)
    with context.wrap(kind(array)) as x:
        assert (x.shape, x.dtype) == ((2, 3), np.int32)
        queue.launch(program.add, 6, x, 7)
        with x.map() as mapped:
            assert np.shares_memory(mapped, array)
    assert array.sum() == 42
    watched = weakref.ref(array)
    del array, mapped, x
    gc.collect()
    assert any(queue.wait() and watched() is None for _ in range(100000))


@pytest.mark.parametrize("kind", [Tensor, OldTensor])
def test_dlpack_goes_out_from_a_devices_memory_with_no_copy(context, queue, program, kind):
    x = context.buffer(np.zeros((3, 4), np.int32))
    queue.launch(program.add, 12, x, 1)
    with x[1:, 1:3].map_on(queue.device) as lent:
        array = np.from_dlpack(kind(lent))
        assert (array.tolist(), array.ctypes.data, array.strides) == ([[1, 1], [1, 1]], lent.address, (16, 4))
    assert queue.device.counters().bytes_from_device == 0
    with pytest.raises(BufferError, match="ended"):
        np.from_dlpack(lent)


def test_a_tensor_of_another_device_is_refused(context):
    tensor = Tensor(np.zeros(1))
    tensor.__dlpack_device__ = lambda: (2, 0)
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        context.wrap(tensor)
