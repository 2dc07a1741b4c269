"""Types of element: a kernel's own structs, and floats of 16 bits."""

import sys

import numpy as np
import pytest

SOURCE = """
typedef struct { uchar tag; float3 at; } point;
typedef struct {
    char small; uint large; half weight; ushort count; point ends[2]; float3 corners[2];
    union { int whole; float real; }; short grid[2][3]; global int *next;
} body;
kernel void set(global body *b, point p, global ulong *size) {
    b += get_global_id(0);
    b->small = -1; b->large = 4000000000u; b->weight = 1.5f; b->count = 65535; b->ends[1] = p;
    b->corners[1] = (float3)(4, 5, 6); b->real = 2.5f; b->grid[1][2] = -7;
    *size = sizeof(body);
}
kernel void plain(global const float3 *v, local half *h, uint n, global void *raw, read_only image2d_t picture) {}
kernel void halve(global half *x) { x[get_global_id(0)] *= (half)0.5f; }
kernel void negate(global ushort *x) { x[get_global_id(0)] ^= 0x8000; }
"""


@pytest.fixture
def kernels(context):
    return context.program(SOURCE)


def test_a_structs_dtype_holds_what_the_kernel_writes(context, queue, kernels):
    bodies, size = context.zeros(2, kernels.set.dtype("b")), context.zeros((), np.uint64)
    queue.launch(kernels.set, 2, bodies, np.array((200, [1, 2, 3]), kernels.set.dtype(1, queue.device)), size)
    body = bodies.numpy()[1]
    assert size.item() == bodies.itemsize
    assert [body[name] for name in ("small", "large", "weight", "count", "real")] == [-1, 4e9, 1.5, 65535, 2.5]
    assert (body["ends"][1]["tag"], body["ends"][1]["at"].tolist()) == (200, [1, 2, 3])
    assert (body["corners"][1, :3].tolist(), body["grid"][1, 2]) == ([4, 5, 6], -7)


def test_other_parameters_have_a_dtype_or_a_reason(context, kernels):
    assert [kernels.plain.dtype(key) for key in ("v", "h", 2)] == [np.dtype(("f4", 4)), np.float16, np.uint32]
    assert context.devices[0].counters().kernel_builds == 0
    for key, error, words in (
        ("raw", TypeError, "no type of element"),
        ("picture", TypeError, "sluice.Image"),
        ("missing", ValueError, "no parameter named 'missing'"),
        (9, IndexError, "has only"),
    ):
        with pytest.raises(error, match=words):
            kernels.plain.dtype(key)


def test_float16_is_a_kernels_half(context, queue, kernels):
    x = context.full(2, 3, np.float16)
    x[1] = 0.25
    queue.launch(kernels.halve, 2, x)
    assert np.from_dlpack(x).tolist() == [1.5, 0.125]


def test_bfloat16_is_a_kernels_ushort(context, queue, kernels):
    pytest.importorskip("ml_dtypes")
    x = context.full(3, 1e30, "bfloat16")
    x[:2] = [1.5, 257]
    queue.launch(kernels.negate, 3, x)
    assert x.tolist() == [-1.5, -256, pytest.approx(-1e30, rel=2**-8)]
    assert x.view(np.uint16).item(0) == 0xBFC0
    assert repr(x[:2]) == "sluice.Buffer([-1.5, -256], dtype=bfloat16)"
    with pytest.raises(TypeError, match="holds bfloat16"):
        queue.launch(kernels.halve, 3, x)
    with pytest.raises(OverflowError, match="too large for bfloat16"):
        queue.fill(x, 3.4e38)
    assert context.wrap(x).view("bfloat16").tolist() == x.tolist()


def test_bfloat16_names_the_package_that_it_needs(context, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="pip install ml_dtypes"):
        context.empty(1, "bfloat16")
