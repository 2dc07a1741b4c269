import json
import os
import signal
import sys
import threading
import traceback

import numpy as np
import pytest
import sluice
from conftest import run_script


def test_a_host_task_gets_arrays_in_program_order(context, queue, program):
    x, y = context.buffer(np.zeros((2, 3), np.int32)), context.empty(2, np.int32)

    def pick(source, to, scale):
        assert not source.flags.writeable
        to[:] = source * scale

    queue.launch(program.add, 6, x, 2)
    queue.host_task(pick, sluice.read(x[:, 1]), sluice.discard(y), 10)
    queue.launch(program.add, 2, y, 1)
    queue.wait()
    assert y.numpy().tolist() == [21, 21]


def test_a_tasks_own_exception_comes_out_of_the_wait(context, queue):
    x, raised = context.buffer([1]), KeyError("no such tape")

    def fail(array):
        raise raised

    event = queue.host_task(fail, x, event=True)
    with pytest.raises(sluice.SkippedError):
        x.numpy()
    with pytest.raises(KeyError) as caught:
        queue.wait()
    assert caught.value is raised
    assert traceback.extract_tb(raised.__traceback__)[-1].name == "fail"
    with pytest.raises(sluice.TaskError, match="KeyError: 'no such tape'"):
        event.wait()
    assert queue.wait()


def test_tasks_run_side_by_side_while_the_caller_waits(queue):
    barrier = threading.Barrier(8, timeout=20)
    for _ in range(8):
        queue.host_task(barrier.wait)
    assert queue.wait()


def map_it(x):
    with x.map():
        pass


@pytest.mark.parametrize(
    "wait",
    [
        lambda queue, event, x: queue.wait(),
        lambda queue, event, x: event.wait(),
        lambda queue, event, x: x.numpy(),
        lambda queue, event, x: map_it(x),
    ],
    ids=["queue", "event", "numpy", "map"],
)
def test_a_wait_yields_to_ctrl_c_and_leaves_all_in_order(context, queue, program, gate, wait):
    x = context.buffer([0], np.int32)
    event = queue.host_task(lambda array: array.fill(gate.wait(10)), x, event=True)
    # This thread needs the interpreter's lock, so the wait must also have let that go.
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wait(queue, event, x)
    assert not event.query()
    queue.launch(program.add, 1, x, 1)
    gate.set()
    assert x.numpy() == [2]


def test_threads_launch_at_once(context, queue, program):
    x = context.buffer([0], np.int32)

    def work():
        for i in range(2000):
            queue.launch(program.add, 1, x, 1)
            if i % 500 == 0:
                queue.wait()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x.numpy() == [8000]


def test_commands_leave_no_references_behind(context, queue, program):
    x, value = context.empty(9, np.float64), np.zeros(2, np.int32)
    kernel, first = program.scalars, queue.barrier(event=True)
    watched = (x, value, kernel, first, queue)
    before = [sys.getrefcount(each) for each in watched]
    for _ in range(100):
        queue.launch(kernel, 1, sluice.write(x), *range(8), value, after=[first], event=True)
        with pytest.raises(TypeError):
            queue.launch(kernel, 1, x, *range(8), value, value, after=first)
    queue.wait()
    assert [sys.getrefcount(each) for each in watched] == before


def test_a_submit_behind_a_backlog_lets_other_threads_run_and_yields_to_ctrl_c():
    # The commands would take hours, so it has a process of its own, in which the timer runs only if the lock is let go.
    done = run_script(
        "import os, signal, threading\n"
        "context = sluice.Context('cpu:0'); queue = sluice.Queue(context.devices[0]); x = context.buffer([1], 'u4')\n"
        "slow = context.program('kernel void k(global uint *x, int n) { while (n--) *x += *x * *x; }').k\n"
        "queue.launch(slow, 1, x, 0); queue.wait(); sys.setswitchinterval(1000)\n"
        "threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "try:\n"
        "    for count in range(1_000_000): queue.launch(slow, 1, x, 100_000_000 + count)\n"
        "except KeyboardInterrupt: print(count, flush=True); os._exit(0)"
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert 4000 < int(done.stdout) < 300_000


def test_a_trace_is_complete_at_exit(tmp_path):
    done = run_script(
        "context = sluice.Context('cpu:0', trace_file=sys.argv[1]); queue = sluice.Queue(context.devices[0])\n"
        "queue.fill(context.empty(4, 'f4'), 1, label='ones')",
        tmp_path / "trace.json",
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "ones" in str(json.loads((tmp_path / "trace.json").read_text()))
