"""Conjugate gradients in Python, beside CuPy's and SciPy's: python cg.py [SELECTOR [SIDE...]]

Each solves the 5-point Laplacian of a grid for the same number of iterations, and looks at the residual after every
one. Its diagonal is constant, so the kernels' preconditioner changes no iterate, and the others are spared one.
"""

import inspect
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import sluice
from sluice import discard
from timing import compare, load_cupy

KERNELS = Path(__file__).parents[2] / "examples/cg/cg.cl"
GROUP, MAX_GROUPS = 256, 1024  # as there
PROGRESS = np.dtype([("rz", "f8"), ("rr", "f8"), ("goal", "f8"), ("iterations", "i4"), ("verdict", "i4")])


class Solver:
    """Solves A x = 1."""

    def __init__(self, context: sluice.Context, a: Any) -> None:
        self.queue, self.kernels = sluice.Queue(context.devices[0]), context.program(KERNELS)
        self.rows = a.shape[0]
        blocks = -(-self.rows // GROUP)
        blocks_each = -(-blocks // min(MAX_GROUPS, 6 * self.queue.device.compute_units))
        self.span, self.size = blocks_each * GROUP, -(-blocks // blocks_each) * GROUP

        padding = blocks * GROUP - self.rows
        self.matrix = [context.buffer(part) for part in (np.pad(a.indptr, (0, padding), "edge"), a.indices, a.data)]
        self.inverse = context.buffer(np.pad(1 / a.diagonal(), (0, padding)))
        self.vectors = [context.empty(blocks * GROUP, np.float64) for _ in range(5)]
        self.parts = [context.buffer(np.zeros(MAX_GROUPS)) for _ in range(3)]
        self.progress, self.midway = context.empty((), PROGRESS), context.empty((), PROGRESS)

    def solve(self, tolerance: float, limit: int) -> sluice.Buffer:
        launch, size, rows, span, inverse = self.queue.launch, self.size, self.rows, self.span, self.inverse
        (x, r, z, p, ap), (rz, rr, pap), progress, midway = self.vectors, self.parts, self.progress, self.midway
        start, turn, advance = self.kernels.start, self.kernels.turn, self.kernels.advance

        fresh = map(discard, self.vectors)
        launch(start, size, rows, span, tolerance**2 * rows, inverse, *fresh, rz, rr, discard(progress))
        for _ in range(limit):
            launch(turn, size, rows, span, *self.matrix, z, p, ap, rz, rr, pap, progress, discard(midway))
            launch(advance, size, rows, span, inverse, p, ap, x, r, z, pap, rz, rr, midway, discard(progress))
            if progress.numpy()["verdict"]:
                break
        return x[:rows]


def laplacian(side: int) -> Any:
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return scipy.sparse.kronsum(line, line, format="csr")


def library_solver(cg: Any, a: Any, b: Any, iterations: int) -> Callable[[], Any]:
    tolerance = "rtol" if "rtol" in inspect.signature(cg).parameters else "tol"
    return lambda: cg(a, b, atol=0, maxiter=iterations, **{tolerance: 0})[0]


def measure(context: sluice.Context, side: int) -> None:
    a, b, iterations = laplacian(side), np.ones(side * side), min(side, 200)
    solver, by_scipy = Solver(context, a), library_solver(scipy.sparse.linalg.cg, a, b, iterations)
    expected = by_scipy()

    def timed(solve: Callable[[], Any], fetch: Callable[[Any], np.ndarray]) -> Callable[[], float]:
        def run() -> float:
            start = time.perf_counter()
            x = fetch(solve())
            seconds = time.perf_counter() - start
            np.testing.assert_allclose(x, expected, rtol=1e-6)
            return seconds / iterations

        return run

    contenders = {"sluice": timed(lambda: solver.solve(0, iterations), np.asarray)}
    if cupy := load_cupy(context.devices[0].backend):
        import cupyx.scipy.sparse.linalg

        on_device = cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(b)
        contenders["cupy"] = timed(library_solver(cupyx.scipy.sparse.linalg.cg, *on_device, iterations), cupy.asnumpy)
    contenders["scipy, on the host"] = timed(by_scipy, np.asarray)
    compare(f"an iteration over {side * side:,} rows, on {context.devices[0].name}", contenders)


def main() -> None:
    context = sluice.Context(sys.argv[1] if len(sys.argv) > 1 else None)
    for side in map(int, sys.argv[2:] or (32, 128, 512)):
        measure(context, side)


if __name__ == "__main__":
    main()
