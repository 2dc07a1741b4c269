import subprocess
import sys
import threading

import pytest
import sluice

SOURCE = """
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }
kernel void add_tile(global int *x, int pitch, int k) { x[get_global_id(1) * pitch + get_global_id(0)] += k; }
kernel void scalars(global double *out, char a, ushort b, int c, uint d, long e, ulong f, float g, double h, int2 v) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; out[6] = g; out[7] = h; out[8] = v.y;
}
kernel void reverse(global int *x, local int *shared) {
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void spin(global uint *x, uint turns) {
    uint value = 1;
    for (uint i = 0; i < turns; i++) value = value * value + i;
    x[get_global_id(0)] += value * value == 2 ? 0 : 1; /* no square is 2 */
}
"""


@pytest.fixture
def context():
    return sluice.Context("cpu:*", discrete_cpus=1)


@pytest.fixture
def program(context):
    return context.program(SOURCE)


@pytest.fixture
def queue(context):
    """On the device that has memory of its own, so that data must really move."""
    return sluice.Queue(context.devices[1])


@pytest.fixture
def gate(context):
    """Something for host tasks to wait for, which is set at the latest when the test ends."""
    event = threading.Event()
    yield event
    event.set()


def run_script(body, *args):
    start = "import sluice, sys, time\n"
    return subprocess.run([sys.executable, "-c", start + body, *args], timeout=60, capture_output=True, check=False)


def pytest_terminal_summary(terminalreporter):
    """Reports skips as the C tests do."""
    for report in terminalreporter.stats.get("skipped", []):
        terminalreporter.write_line(f"SKIP {report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}")
