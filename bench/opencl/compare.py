"""Runs unchanged OpenCL programs on sluice's driver and on others, in turns, and prints the medians."""

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from programs import PROGRAMS

HERE = Path(__file__).resolve().parent
CLPEAK = ["clpeak", "--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer"]


def read_clpeak(output: str) -> dict[str, float]:
    """The seconds for a gigabyte or for a billion operations, with each test's best width of vector."""
    tests = re.findall(r"^ +(\S.*?) \(G\w+\)\n((?: +\w+ +: [\d.]+\n)+)", output, re.MULTILINE)
    return {f"clpeak: {name}": 1 / max(map(float, re.findall(r": ([\d.]+)", rows))) for name, rows in tests}


def measure(program: str, library: str, options: argparse.Namespace) -> dict[str, float]:
    """Every driver is reached through the same loader. A failure is reported, and gives no figure."""
    settings = {"OCL_ICD_VENDORS": library, "OCL_ICD_FILENAMES": library, "SLUICE_OPENCL_DEVICES": options.device}
    command = CLPEAK if program == "clpeak" else [sys.executable, str(HERE / "programs.py"), program, options.seconds]
    ended = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if ended.returncode:
        print(f"{program} failed on {library} with status {ended.returncode}:\n{ended.stderr[-1000:]}", file=sys.stderr)
        return {}
    return read_clpeak(ended.stdout) if program == "clpeak" else {program: float(ended.stdout.split()[-1])}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=[*PROGRAMS, "clpeak"], help="default: %(default)s")
    parser.add_argument("--driver", default=str(HERE.parent.parent / "build/libsluice_opencl.so"), help="sluice's")
    parser.add_argument("--device", default="cpu:0", help="sluice's")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=LIBRARY", help="another driver")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--seconds", default="2", help="of each turn, half of which is a warm-up")
    options = parser.parse_args()
    drivers = {"sluice": options.driver} | dict(each.split("=", 1) for each in options.peer)

    has_failed = False
    for program in options.programs:
        times: dict[str, dict[str, list[float]]] = {}
        for name, library in list(drivers.items()) * options.turns:
            figures = measure(program, library, options)
            has_failed |= not figures
            for row, seconds in figures.items():
                times.setdefault(row, {}).setdefault(name, []).append(seconds)
        for row, turns in times.items():
            medians = {name: statistics.median(each) for name, each in turns.items()}
            print(row)
            for name, median in medians.items():
                share = f"sluice takes {medians['sluice'] / median:.2f}" if name != "sluice" in medians else ""
                spread = f"({min(turns[name]) * 1e6:.1f} to {max(turns[name]) * 1e6:.1f})"
                print(f"  {name:<10}{median * 1e6:12.1f} us  {spread:<24}{share}", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
