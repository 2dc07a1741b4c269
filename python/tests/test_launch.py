import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import sluice


def test_the_manuals_programs_run(capsys):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        if "torch" not in code:
            exec(code, names)  # noqa: S102  # the project's own manual
        elif not names["queue"].device.is_gpu:  # test_gpu.py has PyTorch itself
            tensor = np.ones(4, np.float32)
            torch = SimpleNamespace(from_dlpack=lambda lent: SimpleNamespace(mul_=np.from_dlpack(lent).__imul__))
            exec(code, names | {"tensor": tensor, "torch": torch})  # noqa: S102
            assert tensor.tolist() == [1, 3, 5, 7] and names["y"].numpy().tolist() == [2, 2, 2, 2]
    assert capsys.readouterr().out.startswith("[1. 3. 5. 7.]")


def test_scalars_convert_by_the_signature(context, queue, program):
    out = context.empty(9, np.float64)
    given = [-3, 65535, np.int64(-7), 2**32 - 1, -(2**40), 2**63, 1, np.float32(0.5)]
    queue.launch(program.scalars, 1, out, *given, np.array([8, 9], np.int32))
    assert out.numpy().tolist() == [*given, 9]


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        (1.5, TypeError, 'argument 1 of add is "int k"'),
        ("1", TypeError, 'argument 1 of add is "int k"'),
        (2**31, OverflowError, "2147483648 does not fit: the range is -2147483648 to 2147483647"),
        (np.uint32(3e9), OverflowError, "does not fit"),
        (-(2**31) - 1, OverflowError, "does not fit"),
        (2**70, OverflowError, "does not fit"),
    ],
)
def test_a_scalar_that_does_not_fit_is_refused(context, queue, program, value, error, words):
    with pytest.raises(error, match=words):
        queue.launch(program.add, 1, context.empty(1, np.int32), value)


def test_vectors_convert_lane_by_lane(context, queue):
    source = "kernel void k(global float *x, float3 v, char2 c) { vstore3(v, 0, x); x[3] = c.x; x[4] = c.y; }"
    kernel, x = context.program(source).k, context.empty(5, np.float32)
    padded = np.array([1, 2, 3, 0], np.float32)
    for v in ((1, 2, 3.0), np.array([1.0, 2.0, 3.0]), np.arange(1, 4), padded[:3], padded, padded.tobytes()):
        queue.fill(x, 0)
        queue.launch(kernel, 1, x, v, [-4, 5])
        assert x.numpy().tolist() == [1, 2, 3, -4, 5]
    with pytest.raises(TypeError, match='"float3 v": expected 3 numbers, but got 2'):
        queue.launch(kernel, 1, x, np.array([1.0, 2.0]), [0, 0])  # which has a float3's size
    with pytest.raises(OverflowError, match='"char2 c": 300 does not fit'):
        queue.launch(kernel, 1, x, padded, [0, 300])
    with pytest.raises(TypeError, match="expected a tuple, a list or an array, but got float"):
        queue.launch(kernel, 1, x, 1.0, [0, 0])


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda context, queue, x: sluice.Queue(context), TypeError, r"context.devices\[0\], but got Context"),
        (lambda context, queue, x: context.program("kernels.cl"), sluice.BuildError, r"give Path\('kernels.cl'\)"),
        (lambda context, queue, x: context.wrap([1]), TypeError, "DLPack tensor, but got list"),
        (lambda context, queue, x: queue.host_task(3), TypeError, "callable, but got int"),
        (lambda context, queue, x: queue.replay(x), TypeError, "Graph.finalize, but got Buffer"),
        (lambda context, queue, x: queue.barrier(wait=1), TypeError, "'wait': commands take after"),
        (lambda context, queue, x: sluice.local(8 / 2), TypeError, "must be an integer, but got float"),
        (lambda context, queue, x: x[4], IndexError, "4 is outside an axis of length 4"),
        (lambda context, queue, x: x[[0, 1]], TypeError, "integers and slices, not by list"),
    ],
)
def test_a_beginners_mistake_is_named(context, queue, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(context, queue, context.empty(4, np.int32))


def test_a_wrong_buffer_is_refused(context, queue, program):
    floats = context.empty(4, np.float32)
    with pytest.raises(TypeError, match=r"argument 1 of saxpy .*float \*x.*holds float64"):
        queue.launch(program.saxpy, 4, 1, context.buffer(np.ones(4)), floats)
    with pytest.raises(TypeError, match="expected a buffer, but got numpy.ndarray"):
        queue.launch(program.saxpy, 4, 1, np.ones(4, np.float32), floats)
    with pytest.raises(TypeError, match="takes only 3"):
        queue.launch(program.saxpy, 4, 1, floats, floats, 1)
    with pytest.raises(sluice.InvalidError, match="saxpy"):
        queue.launch(program.saxpy, 4, 1, floats)
    assert queue.device.counters().commands == 0


@pytest.mark.parametrize(
    ("parameter", "dtype", "words"),
    [
        ("global float4 *x", np.int32, "holds int32"),
        ("global half *x", np.float32, "holds float32"),
        ("constant int (*x)[2]", np.int64, "holds int64"),
        ("global int *x", np.bool_, "holds bool$"),
        ("global double2 *x", np.complex64, "holds complex64"),
    ],
)
def test_a_buffers_elements_must_be_the_parameters_numbers(context, queue, parameter, dtype, words):
    with pytest.raises(TypeError, match=words):
        queue.launch(context.program("kernel void k(" + parameter + ") {}").k, 1, context.empty(8, dtype))


@pytest.mark.parametrize(
    ("size", "options", "error"),
    [
        (-1, {}, ValueError),
        ((), {}, ValueError),
        ((1, 1, 1, 1), {}, ValueError),
        (1.0, {}, TypeError),
        (4, {"group": (2, 2)}, ValueError),
        (4, {"group": 3}, sluice.InvalidError),
        (4, {"colour": 3}, TypeError),
        (4, {"after": [1]}, TypeError),
    ],
)
def test_a_bad_range_or_option_is_refused(context, queue, program, size, options, error):
    with pytest.raises(error):
        queue.launch(program.add, size, context.empty(4, np.int32), 1, **options)


def test_a_pointer_to_const_is_only_read_and_discard_fetches_nothing(context, queue):
    x, y = context.buffer(np.ones(100, np.float32)), context.buffer(np.ones(100, np.float32))
    source = "kernel void f(global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }"
    queue.launch(context.program(source).f, 100, x, sluice.discard(y))
    queue.wait()
    x.numpy()
    counters = queue.device.counters()
    assert (counters.bytes_to_device, counters.bytes_from_device) == (400, 0)


def test_groups_local_memory_and_offsets(context, queue, program):
    x = context.buffer(range(8), np.int32)
    queue.launch(program.reverse, 8, x, sluice.local(16), group=4)
    queue.launch(program.add, 2, x, 100, offset=5)
    assert x.numpy().tolist() == [3, 2, 1, 0, 7, 106, 105, 4]


def test_many_arguments(context, queue):
    names = [f"a{i}" for i in range(40)]
    source = f"kernel void many(global int *x, int {', int '.join(names)}) {{ *x = {' + '.join(names)}; }}"
    x = context.empty((), np.int32)
    queue.launch(context.program(source).many, 1, x, *range(40))
    assert x.numpy() == 780


def test_a_program_is_read_from_a_path_with_its_flags(context, queue, tmp_path):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *x) { *x = VALUE; }")
    with pytest.raises(sluice.BuildError, match=r"k\.cl:1:\d+.*VALUE"):
        context.program(path)
    program, x = context.program(path, flags="-DVALUE=6"), context.empty(1, np.int32)
    assert program["k"].build(queue.device) >= 1
    queue.launch(program.k, 1, x)
    assert x.numpy() == [6]
    assert not hasattr(program, "missing")


def test_statuses_become_exceptions():
    with pytest.raises(sluice.InvalidError, match="nonsense"):
        sluice.Context("nonsense")
    with pytest.raises(sluice.NoDeviceError):
        sluice.Context("cpu:gpu")


def test_events_order_and_time_commands(context, program, gate):
    queue, x = sluice.Queue(context.devices[0], profiling=True), context.buffer([0], np.int32)
    before = time.monotonic_ns()
    held = queue.host_task(gate.wait, event=True)
    event = queue.launch(program.add, 1, x, 1, after=held, event=True, label="one")
    assert not event.wait(0.01)
    assert not event.query()
    gate.set()
    submitted, started, ended = event.times()
    assert before <= submitted <= started <= ended <= time.monotonic_ns()
    assert event.query()


def test_a_recording_runs_only_when_replayed(context, queue, program, tmp_path):
    x, seen = context.buffer(np.zeros(4, np.int32)), []
    with queue.record() as graph:
        node = queue.launch(program.add, 4, x, 1, event=True)
        queue.host_task(lambda array: seen.append(array.tolist()), sluice.read(x))
    plan = graph.finalize()
    assert (x.numpy().sum(), plan.nodes) == (0, 2)
    queue.replay(plan)
    plan.set_arg(node, 1, 10)
    plan.set_range(node, 2)
    queue.replay(plan)
    queue.wait()
    assert seen == [[1, 1, 1, 1], [11, 11, 1, 1]]
    graph.write_dot(tmp_path / "graph.dot")
    assert "add" in (tmp_path / "graph.dot").read_text()


def test_a_plan_takes_another_graphs_arguments(context, queue, program):
    x, graphs = context.buffer([0], np.int32), []
    for k in (1, 20):
        with queue.record() as graph:
            first = queue.launch(program.add, 1, x, k, event=True)
            second = queue.launch(program.add, 1, x, k, event=True)
        graphs.append(graph)
    with pytest.raises(sluice.InvalidError, match="cycle"):
        graph.add_edge(second, first)
    plan = graphs[0].finalize(lanes=1)
    plan.update(graphs[1])
    queue.replay(plan)
    assert x.numpy() == [40]


def test_an_exception_ends_a_recording(context, queue, program):
    x = context.buffer([0], np.int32)
    with pytest.raises(sluice.InvalidError), queue.record():
        queue.wait()
    queue.launch(program.add, 1, x, 1)
    assert x.numpy() == [1]


def test_the_benchmarks_solver_agrees_with_scipys():
    pytest.importorskip("scipy")
    script = Path(__file__).parents[2] / "bench/python/cg.py"
    done = subprocess.run([sys.executable, script, "cpu:0", "20"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "an iteration over 400 rows" in done.stdout
