"""What a launch from Python costs: python launch.py [SELECTOR]"""

import sys
import time

import numpy as np
import sluice
from timing import compare, load_cupy

OPENCL_C = """
kernel void saxpy(float a, global const float *x, global float *y) { y[get_global_id(0)] += a * x[get_global_id(0)]; }
"""
CUDA_C = 'extern "C" __global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }'
SIZE, LAUNCHES, BURST = 64, 50_000, 500


def check(y: np.ndarray, launches: int) -> None:
    if not (y == 2 * launches).all():
        sys.exit(f"wrong result: {y[0]} after {launches} launches")


def main() -> None:
    context = sluice.Context(sys.argv[1] if len(sys.argv) > 1 else None)
    queue, saxpy = sluice.Queue(context.devices[0]), context.program(OPENCL_C).saxpy
    x, y = context.buffer(np.ones(SIZE, np.float32)), context.empty(SIZE, np.float32)

    def loop(launches: int) -> float:
        start = time.perf_counter()
        for _ in range(launches):
            queue.launch(saxpy, SIZE, 2.0, x, y)
        return time.perf_counter() - start

    def whole_loop() -> float:
        queue.fill(y, 0)
        queue.wait()
        start = time.perf_counter()
        loop(LAUNCHES)
        queue.wait()
        seconds = time.perf_counter() - start
        check(y.numpy(), LAUNCHES)
        return seconds / LAUNCHES

    def host_time() -> float:
        """In bursts that are too short to be held back by the device."""
        queue.fill(y, 0)
        seconds = 0.0
        for _ in range(LAUNCHES // BURST):
            queue.wait()
            seconds += loop(BURST)
        check(y.numpy(), LAUNCHES)
        return seconds / LAUNCHES

    contenders = {"sluice": whole_loop, "sluice, host time alone": host_time}
    if cupy := load_cupy(queue.device.backend):
        kernel, ones = cupy.RawKernel(CUDA_C, "saxpy"), cupy.ones(SIZE, np.float32)

        def raw_kernel() -> float:
            sums = cupy.zeros(SIZE, np.float32)
            grid, block, args = (1,), (SIZE,), (np.float32(2), ones, sums)
            cupy.cuda.Device().synchronize()
            start = time.perf_counter()
            for _ in range(LAUNCHES):
                kernel(grid, block, args)
            cupy.cuda.Device().synchronize()
            seconds = time.perf_counter() - start
            check(sums.get(), LAUNCHES)
            return seconds / LAUNCHES

        contenders["cupy.RawKernel"] = raw_kernel
    compare(f"a launch in a loop of {LAUNCHES}, on {queue.device.name}", contenders)


if __name__ == "__main__":
    main()
