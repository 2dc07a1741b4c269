"""Programs that use other people's OpenCL libraries in the ordinary way: python programs.py NAME [SECONDS]

Each runs on the first device of the first platform, checks its result against code that runs on the host, and prints
its seconds for one step. Nothing here knows of sluice.
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def require(holds: Any, what: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {what}")


def time_steps(run: Callable[[], int], seconds: float) -> float:
    """`run` does some steps, waits for them, and gives their number. The first half of the time is a warm-up."""
    run()
    for _ in range(2):
        steps, start = 0, time.perf_counter()
        while not steps or time.perf_counter() - start < seconds / 2:
            steps += run()
    return (time.perf_counter() - start) / steps


def first_queue() -> tuple[Any, Any]:
    """And its context, which Intel's driver does not keep for it."""
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    return context, cl.CommandQueue(context)


def solver(seconds: float) -> float:
    """Conjugate gradients with pyopencl.array, for a screened Poisson problem on 64 by 64 points."""
    import pyopencl.array as arrays
    from pyopencl.elementwise import ElementwiseKernel

    side, iterations = 64, 100
    context, queue = first_queue()
    apply = ElementwiseKernel(
        context,
        "double *out, const double *p, int side",
        "out[i] = 4.1 * p[i] - (i % side ? p[i - 1] : 0) - ((i + 1) % side ? p[i + 1] : 0)"
        " - (i >= side ? p[i - side] : 0) - (i + side < n ? p[i + side] : 0)",
    )
    known = np.random.default_rng(1).random(side * side)
    b = arrays.to_device(queue, known)
    found = [known]

    def solve() -> int:
        x, r, p, q = arrays.zeros_like(b), b.copy(), b.copy(), arrays.empty_like(b)
        norm = arrays.dot(r, r)
        for _ in range(iterations):
            apply(q, p, side)
            alpha = norm / arrays.dot(p, q)
            x += alpha * p
            r -= alpha * q
            previous, norm = norm, arrays.dot(r, r)
            p = r + (norm / previous) * p
        found[0] = x.get()
        return iterations

    each = time_steps(solve, seconds)
    x = np.pad(found[0].reshape(side, side), 1)
    product = 4.1 * x[1:-1, 1:-1] - x[:-2, 1:-1] - x[2:, 1:-1] - x[1:-1, :-2] - x[1:-1, 2:]
    require(np.abs(product.ravel() - known).max() < 1e-6, "the residual is large")
    return each


def expression(seconds: float) -> float:
    """Midpoint steps of y' = 4 - y^2 in pyopencl.array's operators: 16 million floats on a GPU, 4 million elsewhere."""
    import pyopencl as cl
    import pyopencl.array as arrays

    _context, queue = first_queue()
    count = 2**24 if queue.device.type & cl.device_type.GPU else 2**22
    steps, h, four = 20, np.float32(2**-8), np.float32(4)
    initial = np.random.default_rng(1).random(count, np.float32)
    start = arrays.to_device(queue, initial)
    found = [start]

    def integrate(y: Any) -> Any:
        for _ in range(steps):
            half_way = y + np.float32(h / 2) * (four - y * y)
            y = y + h * (four - half_way * half_way)
        return y

    def run() -> int:
        found[0] = integrate(start)
        queue.finish()
        return steps

    each = time_steps(run, seconds)
    require(np.allclose(found[0].get()[::97], integrate(initial[::97]), rtol=1e-5), "the state differs")
    return each


def openmm(seconds: float) -> float:
    """Molecular dynamics of a 3 nm box of water, about 2,700 atoms, with particle-mesh Ewald."""
    import openmm as mm
    from openmm import app, unit

    field = app.ForceField("tip3p.xml")
    model = app.Modeller(app.Topology(), [])
    model.addSolvent(field, boxSize=mm.Vec3(3, 3, 3) * unit.nanometer)
    system = field.createSystem(model.topology, nonbondedMethod=app.PME, constraints=app.HBonds)

    def start(platform: str, positions: Any) -> Any:
        context = mm.Context(
            system, mm.LangevinMiddleIntegrator(300, 1, 0.002), mm.Platform.getPlatformByName(platform)
        )
        context.setPositions(positions)
        return context

    def forces(context: Any) -> np.ndarray:
        return np.asarray(context.getState(getForces=True).getForces(asNumpy=True))

    context = start("OpenCL", model.positions)
    steps = 200 if seconds else 5

    def run() -> int:
        context.getIntegrator().step(steps)
        context.getState(getPositions=True)
        return steps

    each = time_steps(run, seconds)
    expected = forces(start("Reference", context.getState(getPositions=True).getPositions()))
    error = np.linalg.norm(forces(context) - expected) / np.linalg.norm(expected)
    require(error < 1e-3, f"the forces are off by {error:.1e}")
    return each


def opencv(seconds: float) -> float:
    """An edge detector on frames of 640 by 480, through cv2.UMat."""
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU|CPU:")
    os.environ.setdefault("OPENCV_OPENCL_CACHE_ENABLE", "0")
    os.environ.setdefault("OPENCV_OPENCL_RAISE_ERROR", "1")
    import cv2

    opencv: Any = cv2
    require(opencv.ocl.useOpenCL(), "OpenCV does not use OpenCL")

    stages: list[Callable[[Any], Any]] = [
        lambda frame: opencv.cvtColor(frame, opencv.COLOR_BGR2GRAY),
        lambda gray: opencv.GaussianBlur(gray, (5, 5), 0),
        lambda smooth: opencv.magnitude(*(opencv.Sobel(smooth, opencv.CV_32F, dx, 1 - dx) for dx in (0, 1))),
        opencv.convertScaleAbs,
        lambda edges: opencv.dilate(edges, np.ones((3, 3), np.uint8)),
        lambda edges: opencv.resize(edges, (320, 240)),
    ]
    frame = np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8)
    on_device = opencv.UMat(frame)

    def run() -> int:
        for _ in range(20):
            result = on_device
            for stage in stages:
                result = stage(result)
        result.get()
        return 20

    each = time_steps(run, seconds)
    for stage in stages:  # each alone, since OpenCV's two versions round differently and later stages magnify that
        found, frame = stage(opencv.UMat(frame)).get(), stage(frame)
        error = np.abs(found.astype(float) - frame)[:-1].max()  # its blur for Intel's devices mirrors that row wrongly
        require(error <= 2, f"pixels are off by up to {error}")
    return each


def gemm(seconds: float) -> float:
    """CLBlast's product of two matrices of floats: 4,096 rows on a GPU, 512 elsewhere."""
    import pyopencl as cl
    import pyopencl.array as arrays

    _context, queue = first_queue()
    rows = 4096 if queue.device.type & cl.device_type.GPU else 512
    hosts = np.random.default_rng(1).random((3, rows, rows), np.float32)
    a, b, c = (arrays.to_device(queue, each) for each in hosts)
    size, handle, row_major, plain = ctypes.c_size_t, ctypes.c_void_p, 101, 111
    multiply = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def matrix(of: Any) -> tuple[Any, ...]:
        return handle(of.data.int_ptr), size(0), size(rows)

    def run() -> int:
        shape = row_major, plain, plain, size(rows), size(rows), size(rows)
        where = ctypes.byref(handle(queue.int_ptr)), None
        for _ in range(4):
            status = multiply(*shape, ctypes.c_float(1), *matrix(a), *matrix(b), ctypes.c_float(0), *matrix(c), *where)
            require(not status, f"CLBlast gave {status}")
        queue.finish()
        return 4

    each = time_steps(run, seconds)
    require(np.allclose(c.get()[::97], hosts[0][::97] @ hosts[1], rtol=1e-4), "the product differs")
    return each


PROGRAMS = {each.__name__: each for each in (solver, expression, openmm, opencv, gemm)}

if __name__ == "__main__":
    print(PROGRAMS[sys.argv[1]](float(sys.argv[2]) if len(sys.argv) > 2 else 0))
