"""A buffer beside the NumPy array that it should behave as."""

import copy
import itertools
import operator

import numpy as np
import pytest
import sluice

KEYS = [0, -1, np.int64(1), np.s_[:], np.s_[1:], np.s_[-2:9], np.s_[2:1], ..., None]


def test_every_index_names_what_numpys_does_or_is_refused(context):
    array = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    buffer, taken = context.buffer(array), 0
    for key in itertools.chain.from_iterable(itertools.product(KEYS, repeat=n) for n in range(4)):
        if sum(each is ... for each in key) > 1:
            with pytest.raises(IndexError, match="one ellipsis"):
                buffer[key]
            continue
        expected = array[key]
        if not (expected.flags.c_contiguous or expected[0].flags.c_contiguous and len(expected) > 1):
            with pytest.raises(ValueError, match="neither contiguous nor a tile"):
                buffer[key]
            continue
        part, taken = buffer[key], taken + 1
        assert (part.shape, part.ndim, part.tolist()) == (expected.shape, expected.ndim, expected.tolist()), key
    assert taken > 400


@pytest.mark.parametrize("key", [True, 1.0, [0], "x"])
def test_only_integers_and_slices_index(context, key):
    with pytest.raises(TypeError, match="integers and slices"):
        context.zeros(3)[key]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        (np.s_[1, 2], 7),
        (np.s_[...], [1, 2, 3, 4]),
        (np.s_[1:, 1:3], [[5], [6]]),
        (np.s_[:, 3], np.array([[7, 8, 9]])),
        (np.s_[::2, ::-1], [1, 2, 3, 4]),
        (np.s_[[2, 0], 1], 5),
        (np.arange(12).reshape(3, 4) % 5 == 0, -1),
        (np.s_[2:2], 1),
    ],
)
def test_assignment_is_numpys_and_keeps_its_place_among_commands(context, queue, program, key, values):
    array = np.arange(12, dtype=np.int32).reshape(3, 4)
    buffer = context.buffer(array)
    queue.launch(program.add, 12, buffer, 100)
    buffer[key] = values
    queue.launch(program.add, 12, buffer, 1000)
    array += 100
    array[key] = values
    assert buffer.tolist() == (array + 1000).tolist()


def test_assignment_takes_overlapping_buffers_and_fields(context):
    x, records = context.buffer([1, 2, 3, 4]), context.zeros(2, [("a", "i1"), ("b", "f4")])
    x[1:] = x[:-1]
    x[x > 2] = 0
    records["b"], records[1] = 0.5, (3, 4)
    assert (x.tolist(), records.tolist()) == ([1, 1, 2, 0], [(0, 0.5), (3, 4)])


def test_a_refused_assignment_changes_nothing(context, queue):
    x = context.full(3, 5, np.uint8, device=queue.device)
    for key, values, error in ((..., [1, 2], ValueError), (0, 256, OverflowError), (3, 0, IndexError)):
        with pytest.raises(error):
            x[key] = values
    assert x.tolist() == [5, 5, 5]


def test_item_and_conversions_read_one_element(context):
    x = context.buffer(np.arange(6.0).reshape(2, 3))
    assert [x.item(4), x.item(-1), x.item(0, 2), x.item((1, 0)), x[:, 1].item(1)] == [4, 5, 2, 3, 4]
    assert (int(x[1, 1]), float(x[0, 1]), complex(x[0, 2]), f"{x[1, 2]:.1f}") == (4, 1, 2, "5.0")
    assert [row.tolist() for row in x] == [row.tolist() for row in reversed(x)][::-1] == x.tolist()
    for use, error in ((x.item, ValueError), (lambda: x.item(6), IndexError), (lambda: float(x), TypeError)):
        with pytest.raises(error):
            use()


def test_a_buffer_is_not_read_for_a_kernels_number(context, queue, program):
    x = context.ones(1, np.float32)
    with pytest.raises(TypeError, match="real number, not Buffer"):
        queue.launch(program.saxpy, 1, x, x, x)


def test_truth_and_comparison_are_about_values(context):
    array = np.array([1, 2, 3])
    x, y = context.buffer(array), context.buffer(array[::-1])
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        compare = getattr(operator, name)
        assert compare(x, y).tolist() == compare(array, x.numpy()[::-1]).tolist()
        assert compare(2, x).tolist() == compare(2, array).tolist()
    assert x[0] and not context.zeros(1) and 3 in x and 4 not in x
    assert x not in [None, "x"] and {x: 1, y: 2}[y] == 2
    for ambiguous in (x, x[:0]):
        with pytest.raises(ValueError, match="ambiguous"):
            bool(ambiguous)


def test_new_buffers_are_numpys(context):
    model = np.ones((2, 3), np.int8)
    for name, args in (
        ("zeros", [3]),
        ("zeros", [3, "i1"]),
        ("zeros", [(0, 2)]),
        ("zeros", [2, ("f4", 4)]),
        ("ones", [(2, 2), "c8"]),
        ("full", [3, 7]),
        ("full", [(2, 2), [1, 2], "f2"]),
        ("zeros_like", [model]),
        ("ones_like", [[1.5, 2], "u2"]),
        ("full_like", [model, 9]),
    ):
        made, expected = getattr(context, name)(*args), getattr(np, name)(*args)
        assert (made.shape, made.dtype, made.tolist()) == (expected.shape, expected.dtype, expected.tolist())
    for device in (0, sluice.Context("cpu:0").devices[0]):
        with pytest.raises(ValueError, match="not one of this context's"):
            context.zeros(1, device=device)
    with pytest.raises(TypeError, match="no option named 'order'"):
        context.zeros(1, order="F")


def test_new_buffers_and_copies_start_on_their_device(context, queue, program):
    x = context.zeros_like(context.empty((4, 4), np.int32, device=queue.device))
    queue.launch(program.add, 16, x, 1)
    tile = copy.copy(x[1:3, 2:])
    queue.launch(program.add, 16, x, 1)
    context.wait()
    assert queue.device.counters()[3:5] == (0, 0)
    assert (tile.tolist(), tile.ravel().shape, x.item(0)) == ([[1, 1], [1, 1]], (4,), 2)


@pytest.mark.parametrize("shape", [(), (0, 2), (5,), (2, 3), (1001,), (100000,), (300, 200), (2, 7, 9000)])
def test_values_print_as_numpys(context, shape):
    array = np.asarray(np.random.default_rng(1).normal(size=shape), np.float32)
    assert str(context.buffer(array)) == str(array)


def test_printing_fetches_only_what_it_shows(context, queue):
    x = context.ones(1 << 20, np.int32, device=queue.device, name="many")
    assert repr(x) == "sluice.Buffer([1, 1, 1, ..., 1, 1, 1], shape=(1048576,), dtype=int32, name='many')"
    assert queue.device.counters().bytes_from_device < 100


def test_a_buffer_that_cannot_be_read_still_has_a_repr(context, queue):
    x = context.buffer([1, 2], name="x")
    assert repr(x) == "sluice.Buffer([1, 2], dtype=int64, name='x')"
    queue.host_task(lambda _: 1 / 0, x)
    assert "ZeroDivisionError" in repr(x)
    with pytest.raises(ZeroDivisionError):
        queue.wait()
    x.close()
    assert "closed" in repr(x)


def test_a_name_is_shared_by_slices_and_appears_in_errors(context, queue, program):
    x = context.zeros(4, np.int32)
    x[1:].name = "höhe"
    assert x.name == "höhe"
    with pytest.raises(sluice.InvalidError, match='buffer "höhe"'):
        queue.launch(program.add, 5, x, 1)
    with pytest.raises(TypeError, match="must be str"):
        context.empty(1, name=3)


def test_free_memory_falls_as_buffers_arrive():
    context = sluice.Context("cpu:*", discrete_cpus=1, memory_limit=1 << 20)
    x = context.zeros(1024, np.int32, device=context.devices[1])
    context.wait()
    assert context.devices[1].free_memory() == (1 << 20) - x.nbytes
    assert 1 << 20 < context.devices[0].free_memory() < context.devices[0].memory
