"""Runs SYCL-Bench's programs on sluice's driver and on another, in turns, and prints the ratios of their times."""

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parent.parent.parent / "build"
USUAL_SIZE = 1 << 20
SIZES = {
    128: "3DConvolution DRAM host_device_bandwidth",
    256: "2mm 3mm correlation covariance fdtd2d gemm gramschmidt matmulchain syr2k syrk",
    512: "median sobel sobel5 sobel7 spec_constant_convolution",
    2048: "2DConvolution atax bicg gesummv mvt nbody dag_task_throughput_independent dag_task_throughput_sequential",
    8192: "lin_reg_error usm_instr_mix",
    65536: "blocked_transform arith local_mem sf pattern_L2 usm_accessors_latency",
}
RESULT = re.compile(
    r"Results for (.*?)\*+\n.*?^run-time-median: (\S+).*?^Verification: (\S+)", re.DOTALL | re.MULTILINE
)


class Result(NamedTuple):
    seconds: float
    verdict: str  # PASS, FAIL or N/A


def measure(program: Path, library: str, options: argparse.Namespace) -> dict[str, Result]:
    """A program that fails is reported, and gives the results that it had by then."""
    size = next((size for size, names in SIZES.items() if program.name in names.split()), USUAL_SIZE)
    command = ["timeout", options.limit, str(program), f"--size={size}", f"--num-runs={options.runs}", "--warmup-run"]
    command += ["--instr-mix=6"] if program.name == "usm_instr_mix" else []  # as its suite does; 1 cannot pass
    settings = {
        "OCL_ICD_VENDORS": library,
        "OCL_ICD_FILENAMES": library,
        "SLUICE_OPENCL_DEVICES": options.device,
        "SYCL_DEVICE_ALLOWLIST": "BackendName:opencl",
    }
    ended = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if ended.returncode or ended.stderr:
        print(f"{program.name} on {Path(library).name}: status {ended.returncode}: {ended.stderr[-500:]}", flush=True)
    return {name: Result(float(seconds), verdict) for name, seconds, verdict in RESULT.findall(ended.stdout)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--driver", default=str(BUILD / "libsluice_opencl.so"), help="sluice's")
    parser.add_argument("--device", default="cpu:0", help="sluice's")
    parser.add_argument("--peer", metavar="LIBRARY", help="another driver; without one, sluice runs alone")
    parser.add_argument("--runs", default="3", help="of each benchmark")
    parser.add_argument("--limit", default="300", help="seconds for a program")
    options = parser.parse_args()

    ratios: list[float] = []
    total = wrong = 0
    for program in map(Path.resolve, options.programs):
        ours = measure(program, options.driver, options)
        theirs = measure(program, options.peer, options) if options.peer else {}
        wrong += not ours and not options.peer
        for name in ours | theirs:
            own, other = ours.get(name), theirs.get(name)
            total += 1
            wrong += (not own or own.verdict == "FAIL") and not (other and other.verdict == "FAIL")
            row = [f"{each.seconds * 1e3:10.3f} ms {each.verdict:<5}" if each else " " * 19 for each in (own, other)]
            # A benchmark stops at its first wrong result, and then reports its warm-up.
            if own and other and "FAIL" not in (own.verdict, other.verdict):
                ratios.append(own.seconds / other.seconds)
                row.append(f"{ratios[-1]:6.2f}")
            print(f"{name:<64}", *row, flush=True)
    print(f"{total} benchmarks, of which {wrong} failed on sluice alone")
    if ratios:
        print(f"sluice takes {statistics.geometric_mean(ratios):.2f} of the peer's time, by the geometric mean")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
