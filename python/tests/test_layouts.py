"""A kernel sees the values that NumPy holds, or the launch raises."""

import ctypes

import numpy as np
import pytest
import sluice

SOURCE = """
typedef struct { int id; double mass; } Body;
typedef struct { float dt, eps; } Steps;
typedef struct { float3 at; int id; } Point;
kernel void body(global float *y, global const Body *x) { *y = x[1].mass; }
kernel void steps(global float *y, global const Steps *x) { *y = x[1].dt; }
kernel void point(global float *y, global const Point *x) { *y = x[1].at.z; }
kernel void f1(global float *y, global const float *x) { *y = x[1]; }
kernel void f3(global float *y, global const float3 *x) { *y = x[1].x; }
kernel void f4(global float *y, global const float4 *x) { *y = x[1].x; }
kernel void h1(global float *y, global const half *x) { *y = vload_half(1, x); }
kernel void any(global float *y, global const void *x) { *y = ((global const uchar *)x)[1]; }
kernel void by_body(global float *y, Body x) { *y = x.mass; }
kernel void by_steps(global float *y, Steps x) { *y = x.dt; }
kernel void by_uint(global float *y, uint x) { *y = x; }
kernel void by_ulong(global float *y, ulong x) { *y = x; }
kernel void by_long(global float *y, long x) { *y = x; }
kernel void by_char(global float *y, char x) { *y = x; }
kernel void by_uchar2(global float *y, uchar2 x) { *y = x.y; }
kernel void by_float(global float *y, float x) { *y = x; }
"""
BODY = np.dtype([("id", "i4"), ("mass", "f8")], align=True)
POINT = np.dtype({"names": ["at", "id"], "formats": ["3f4", "i4"], "offsets": [0, 16], "itemsize": 32})
COUNTING = np.arange(24, dtype=np.float32)


class Body(ctypes.Structure):
    _fields_ = (("id", ctypes.c_int), ("mass", ctypes.c_double))


@pytest.fixture(scope="module")
def run():
    context = sluice.Context("cpu:0")
    queue, program, y = sluice.Queue(context.devices[0]), context.program(SOURCE), context.empty(1, np.float32)

    def launch(name, x):
        queue.launch(getattr(program, name), 1, y, x if name.startswith("by_") else context.buffer(x))
        return y.numpy()[0]

    return launch


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("body", np.array([(1, 2), (3, 4)], BODY), 4),
        ("body", np.array([(1, 2), (3, 4)], BODY).view("V1"), 4),
        ("steps", COUNTING.reshape(-1, 2), 2),
        ("point", np.array([((1, 2, 3), 4), ((5, 6, 7), 8)], POINT), 7),
        ("f1", COUNTING.view([("x", "f4"), ("y", "f4")]), 1),
        ("f3", COUNTING.reshape(-1, 4), 4),
        ("f4", COUNTING, 4),
        ("f4", COUNTING.reshape(-1, 2, 2), 4),
        ("f4", COUNTING.reshape(4, 6), 4),
        ("h1", COUNTING.astype(np.float16), 1),
        ("any", np.array([7, 8], np.uint8), 8),
        ("by_body", np.array((1, 2.5), BODY), 2.5),
        ("by_body", Body(1, 2.5), 2.5),
        ("by_steps", np.array([0.5, 1], np.float32), 0.5),
        ("by_uint", 2**31, 2**31),
        ("by_ulong", 2**63, 2**63),
        ("by_char", -128, -128),
        ("by_float", float("inf"), float("inf")),
    ],
)
def test_a_layout_that_fits_gives_the_value(run, name, x, expected):
    assert [run(name, x), run(name, x)] == [expected] * 2  # the second launch remembers the first one's check


@pytest.mark.parametrize(
    ("name", "x", "error", "words"),
    [
        ("body", np.zeros(4, [("id", "i4"), ("mass", "f8")]), TypeError, "16 bytes .* records have 12.*align=True"),
        ("body", np.zeros(4, [("id", "f8"), ("mass", "f8")]), TypeError, "id is int32 at byte 0"),
        ("body", np.zeros((4, 2)), TypeError, "holds float64"),
        ("body", np.zeros(64, np.uint8), TypeError, "holds uint8"),
        ("steps", np.zeros(4, [("eps", "f4"), ("dt", "f4")]), TypeError, "dt is float32 at byte 0"),
        ("steps", COUNTING.reshape(-1, 3), TypeError, "last axis of 2"),
        ("f1", np.zeros(8, np.uint8), TypeError, "holds uint8"),
        ("f1", np.zeros(4, [("x", "f4"), ("n", "i4")]), TypeError, "records have 8"),
        ("f1", np.zeros(4, "M8[s]"), TypeError, "holds datetime64"),
        ("f3", COUNTING.reshape(-1, 3), TypeError, "last axis of 4"),
        ("f3", COUNTING, TypeError, "last axis of 4"),
        ("f3", COUNTING.view([("x", "f4"), ("y", "f4"), ("z", "f4")]), TypeError, "records have 12"),
        ("f4", COUNTING.reshape(-1, 3), TypeError, r"reshape\(-1\)"),
        ("by_steps", np.array([0.5]), TypeError, "holds float64"),
        ("by_steps", np.zeros(3, np.float32), TypeError, "8 bytes, but the array has 12"),
        ("by_steps", np.zeros(2, ">f4"), TypeError, "byte order"),
        ("by_uint", -1, OverflowError, "0 to 4294967295"),
        ("by_ulong", -1, OverflowError, "0 to 18446744073709551615"),
        ("by_ulong", 2**64, OverflowError, "does not fit"),
        ("by_long", 2**63, OverflowError, "does not fit"),
        ("by_char", 128, OverflowError, "-128 to 127"),
        ("by_uchar2", np.array([0, -1], np.int8), OverflowError, "0 to 255"),
        ("by_float", 1e39, OverflowError, "does not fit"),
        ("by_float", np.complex64(1j), TypeError, "real number"),
    ],
)
def test_one_that_does_not_fit_raises(run, name, x, error, words):
    with pytest.raises(error, match=f"argument 1 of {name} is .*{words}"):
        run(name, x)


def test_a_column_is_refused_and_a_tile_of_one_column_is_not(context, queue, program):
    x = context.buffer(np.zeros((3, 4), np.int32))
    for column in (x[:, 1], sluice.write(x[:, 1])):
        with pytest.raises(ValueError, match=r"argument 0 of add .*column"):
            queue.launch(program.add, 3, column, 1)
    queue.launch(program.add_tile, (1, 3), x[:, 1:2], 4, 1)
    assert x.numpy().tolist() == [[0, 1, 0, 0]] * 3


def test_view_and_reshape_name_the_same_bytes(context, queue, program):
    x = context.buffer(np.zeros((2, 8), np.uint8))
    queue.launch(program.add, 2, x[1].view(np.int32), 3)
    assert x.reshape(-1, 4).numpy()[:, 0].tolist() == [0, 0, 3, 3]
    for mistake in (lambda: x.reshape(3, 5), lambda: x[0, :3].view("i2"), lambda: x[:, :4].view("i4")):
        with pytest.raises(ValueError, match="reshape|whole number|tile"):
            mistake()


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (300, "u1", OverflowError),
        (np.int64(-1), "u4", OverflowError),
        (np.uint64(2**63), "i8", OverflowError),
        (3e9, "i4", OverflowError),
        (float("nan"), "i4", OverflowError),
        (1.5, "i4", ValueError),
        (1e39, "f4", OverflowError),
        (70000, "f2", OverflowError),
        (np.complex64(1j), "f4", TypeError),
    ],
)
def test_a_number_that_a_buffer_cannot_hold_raises(context, queue, value, dtype, error):
    with pytest.raises(error):
        context.buffer(np.array([value]), dtype)
    with pytest.raises(error):
        queue.fill(context.empty(2, dtype), value)


def test_numbers_that_it_can_hold_are_exact(context, queue):
    assert context.buffer([1, 2**64 - 1], "u8").numpy().tolist() == [1, 2**64 - 1]
    assert context.buffer(np.ones(2), "i1").numpy().tolist() == [1, 1]
    x = context.empty(2, BODY)
    queue.fill(x, (1, 2.5))
    assert x.numpy().tolist() == [(1, 2.5)] * 2
