"""What a slice of a buffer costs, beside one of an array: python slices.py"""

import time
import timeit
from functools import partial

import numpy as np
import sluice
from timing import compare

SLICES = 200_000


def seconds_for(index: str, sliced: object) -> float:
    return timeit.timeit(f"x[{index}]", timer=time.thread_time, globals={"x": sliced}, number=SLICES) / SLICES


def main() -> None:
    array = np.zeros((1024, 1024), np.float32)
    contenders = {"sluice": sluice.Context("cpu:0").buffer(array), "numpy": array}
    for index in ("300:700", "500", "300:700, 300:700"):
        compare(f"x[{index}]", {name: partial(seconds_for, index, each) for name, each in contenders.items()})


if __name__ == "__main__":
    main()
