"""The end of a context and of the program, and Ctrl-C in the waits that a call does not name."""

import pytest
from conftest import run_script

START = """
import os, signal, threading
import numpy as np
def setup(**options):
    context = sluice.Context("cpu:*", discrete_cpus=1, **options)
    return context, sluice.Queue(context.devices[1])
def interrupt_soon():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


def test_outstanding_work_finishes_and_an_unreported_failure_is_printed():
    done = run_script(
        START + "context, queue = setup(); x = context.buffer([1])\n"
        "def outer(array): time.sleep(0.1); queue.host_task(print, 'nested', array)\n"
        "queue.host_task(lambda: {}['no such key']); queue.host_task(outer, sluice.read(x)); sys.exit(5)"
    )
    assert (done.returncode, done.stdout) == (5, b"nested [1]\n")
    assert b"no wait reported it" in done.stderr
    assert done.stderr.endswith(b"KeyError: 'no such key'\n")


def test_a_child_of_multiprocessing_finishes_its_work_too():
    done = run_script(
        START + "import multiprocessing\n"
        "def work():\n"
        "    context, queue = setup()\n"
        "    queue.host_task(lambda x: (time.sleep(0.1), print(x, flush=True)), context.buffer([1]))\n"
        "multiprocessing.get_context('fork').Process(target=work).start()"
    )
    assert (done.stdout, done.stderr) == (b"[1]\n", b"")


def test_a_dropped_context_prints_only_what_no_wait_has_raised():
    done = run_script(
        START + "context, queue = setup(); queue.host_task(int, 'first')\n"
        "try: queue.wait()\n"
        "except ValueError: queue.host_task(int, 'second')\n"
        "del context, queue; print('dropped', file=sys.stderr)"
    )
    assert b"first" not in done.stderr
    assert done.stderr.endswith(b"'second'\ndropped\n")


@pytest.mark.parametrize(
    "wait",
    [
        "del context, queue; time.sleep(1000)",
        "context.wait()",
        "x = context.wrap(array); queue.fill(x, 1, after=queue.barrier(event=True)); x.close()",
        "queue.copy(array, np.ones(1), after=queue.barrier(event=True)); queue.copy(context.empty(1, float), array)",
    ],
    ids=["drop", "context", "close", "copy"],
)
def test_ctrl_c_ends_a_wait_and_then_the_program(wait):
    done = run_script(
        START
        + f"context, queue = setup(); array = np.zeros(1); queue.host_task(time.sleep, 1000)\ninterrupt_soon(); {wait}"
    )
    assert done.stderr.endswith(b"KeyboardInterrupt\n")


def test_ctrl_c_ends_the_wait_at_exit():
    done = run_script(
        START + "import atexit; context, queue = setup(); queue.host_task(time.sleep, 1000)\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler); atexit.register(signal.setitimer, 0, 0.2)"
    )
    assert b"interrupted at exit" in done.stderr


def test_ctrl_c_ends_a_submit_that_waits_for_room_while_its_buffer_is_closed():
    done = run_script(
        START + "context, queue = setup(memory_limit=3 << 19); x, y = (context.empty(1 << 20, 'u1') for _ in 'xy')\n"
        "slow = context.program('kernel void k(global uchar *x, ulong n) { while (n--) *x += *x * *x + 1; }').k\n"
        "queue.launch(slow, 1, x, 1 << 60); queue.launch(slow, 1, x, 1)\n"
        "z = context.empty(5 << 18, 'u1'); threading.Timer(0.05, z.close).start(); interrupt_soon()\n"
        "try: queue.launch(slow, 1, z, 1)\n"
        "except KeyboardInterrupt: print(queue.device.counters().commands, flush=True); os._exit(0)"
    )
    assert (done.stdout, done.stderr) == (b"2\n", b"")
