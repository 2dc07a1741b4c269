"""Runs the manual's shell blocks and the README's Python, against an installation of this build.

    commands.py BUILD_FOLDER DEPS_FOLDER

Each page gets a folder like a checkout's, with a stand-in for each file that the reader is to bring. A block must
succeed, and print what its `# prints:` comments say.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# testing.md's commands are soak tests and fuzzers.
PAGES = [ROOT / "README.md", *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name != "testing.md")]
# These build sluice afresh or need PyPI, so other tests run them.
ELSEWHERE = {
    "pip install '.[cuda,cpu]'": "python.install",
    "pip install '.[cuda,cpu]' pyopencl": "python.install",
    "pip install pyopencl mako": "scripts/deps.sh",
    "make wheel": "python.install",
    "make demo": "install.archive",
    "make install PREFIX=$HOME/.local": "install.archive",
}
# At its own sizes this takes a minute.
SHORTER = {"bench/python/cg.py": "bench/python/cg.py cpu:0 8"}


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def as_tested(block: str) -> str:
    kept = []
    for line in block.splitlines():
        command = line.split("#")[0].strip()
        if command in ELSEWHERE:
            continue
        if command.startswith(("pip ", "make ")):
            sys.exit(f"no test runs this: {line}")
        if " && " in command:  # the shell's -e overlooks a failure before the last &&
            line = line.replace(command, f"{command} || exit")
        for long, short in SHORTER.items():
            line = line.replace(long, short)
        kept.append(line)
    return "\n".join(kept)


def lay_out(folder: Path, page: Path, build: Path) -> None:
    folder.mkdir()
    for name, target in {"build": build, "bench": ROOT / "bench", "examples": ROOT / "examples"}.items():
        (folder / name).symlink_to(target)
    for name in ("script.py", "program.cpp"):
        shutil.copy(HERE / name, folder)
    shutil.copy(HERE / "script.py", folder / "program")
    shutil.copy(ROOT / "examples/cg/cg.cl", folder / "kernels.cl")
    for language, name in (("c", "program.c"), ("fortran", "program.f90")):
        (folder / name).write_text("".join(blocks(page, language)[:1]))


def environment_for(home: Path, build: Path, deps: Path) -> dict[str, str]:
    prefix = home / ".local"
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
    libraries = next(prefix.rglob("libsluice.so")).parent
    with_scipy = next(deps.glob("python/lib/python*/site-packages"))
    return os.environ | {
        "HOME": str(home),
        "PATH": f"{prefix}/bin:{deps}/opencl-clients/bin:{os.environ['PATH']}:{deps}/dpcpp/bin",
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        "LD_LIBRARY_PATH": ":".join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])),
        "PYTHONPATH": f"{build}/python:{with_scipy}",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def passes(command: list[str], block: str, folder: Path, environment: dict[str, str]) -> bool:
    start = time.monotonic()
    done = subprocess.run([*command, block], cwd=folder, env=environment, capture_output=True, text=True, check=False)
    missing = [line for line in re.findall(r"# prints: (.*)", block) if line not in done.stdout.splitlines()]
    is_right = not done.returncode and not missing
    print(f"{'ok  ' if is_right else 'FAIL'} {folder.name}: {block.splitlines()[0]} ({time.monotonic() - start:.1f} s)")
    if not is_right:
        print(f"exit status {done.returncode}, lines not printed: {missing}\n{done.stdout}{done.stderr}")
    return is_right


def main(build: Path, deps: Path) -> int:
    for needed in ("python", "opencl-clients", "dpcpp"):
        if not (deps / needed).is_dir():
            print(f"SKIP manual.commands: {needed}, of `make deps`, was not found")
            return 77
    results = []
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        environment = environment_for(home, build, deps)
        for page in PAGES:
            folder = home / page.name
            lay_out(folder, page, build)
            for block in filter(None, map(as_tested, blocks(page, "sh"))):
                # As DPC++'s own set-up script does.
                start = f'LD_LIBRARY_PATH="$LD_LIBRARY_PATH:{deps}/dpcpp/lib"; ' if "icpx" in block else ""
                results.append(passes(["sh", "-ec", f'{start}eval "$0"'], block, folder, environment))
        results += [passes(["python", "-c"], block, home, environment) for block in blocks(PAGES[0], "python")]
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
