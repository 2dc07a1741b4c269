#!/usr/bin/env python
"""Stands for a user's own PyOpenCL script, wherever the manual names one."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import clmath

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x = np.linspace(0, 1, 10_000, dtype=np.float32)
on_device = arrays.to_device(queue, x)
np.testing.assert_allclose(clmath.exp(2 * on_device).get(), np.exp(2 * x), rtol=1e-5)
source = "kernel void double_it(global float *x) { x[get_global_id(0)] *= 2; }"
cl.Program(queue.context, source).build().double_it(queue, x.shape, None, on_device.data)
np.testing.assert_allclose(clmath.sqrt(on_device).get(), np.sqrt(2 * x), rtol=1e-6)
assert queue.device.platform.name == "sluice"
print("right on", queue.device.name)
