"""What the Python benchmarks share: contenders take turns, and the median of each is reported."""

import statistics
from collections.abc import Callable
from typing import Any

TURNS = 7


def load_cupy(backend: str) -> Any:
    """CuPy, or None where it cannot be compared."""
    if backend != "cuda":
        return None
    try:
        import cupy
    except ImportError:
        print("cupy: not installed")
        return None
    return cupy


def compare(title: str, contenders: dict[str, Callable[[], float]]) -> None:
    """Each contender runs once, checks its result, and gives its seconds for one unit. The first is ours."""
    for run in contenders.values():
        run()
    turns = [{name: run() for name, run in contenders.items()} for _ in range(TURNS)]
    medians = {name: statistics.median(turn[name] for turn in turns) for name in contenders}
    ours = next(iter(medians.values()))
    print(title)
    for name, seconds in medians.items():
        print(f"  {name:<28}{seconds * 1e6:10.2f} us{seconds / ours:8.2f} x")
