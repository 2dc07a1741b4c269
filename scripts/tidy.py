"""Runs clang-tidy on C files, skipping those that have passed before and have not changed.

    tidy.py CLANG_TIDY BUILD_FOLDER JOBS FILE...

A pass is remembered in BUILD_FOLDER/tidy-passed, under a hash of all that can change the findings: clang-tidy's version
and settings, the compile commands, and the text of the file and of every header that it includes.
Files that this build does not compile are left out, since clang-tidy would lack their flags and headers.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The analyzer walks a heap of some hundred megabytes, and is an eighth faster with that in huge pages.
ENVIRONMENT = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}

Command = dict[str, str]  # an entry of compile_commands.json


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_of(command: Command) -> list[Path] | None:
    """The source and its headers, or None if the compiler cannot find them all."""
    words = shlex.split(command["command"])
    output = words.index("-o")
    words[output : output + 2] = ["-M"]
    listing = subprocess.run(words, cwd=command["directory"], capture_output=True, text=True, check=False)
    if listing.returncode:
        return None
    return [Path(command["directory"], name) for name in shlex.split(listing.stdout.replace("\\\n", " "))[1:]]


def key_of(commands: list[Command], settings: bytes) -> str | None:
    key = hashlib.sha256(settings)
    for command in commands:
        inputs = inputs_of(command)
        if inputs is None:
            return None
        key.update(command["command"].replace(str(ROOT), "").encode())
        key.update(b"".join(map(digest_of, inputs)))
    return key.hexdigest()


def main(tidy: str, build: Path, jobs: int, names: list[str]) -> int:
    commands: dict[Path, list[Command]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        commands.setdefault(Path(command["file"]).resolve(), []).append(command)
    settings = subprocess.check_output([tidy, "--version"]) + digest_of(ROOT / ".clang-tidy")
    settings += digest_of(Path(__file__))
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)

    def check(file: Path) -> bool:
        key = key_of(commands[file], settings)
        if key and (passed / key).exists():
            return True
        arguments = [tidy, "-p", str(build), "--quiet", "--extra-arg=-Wno-unknown-warning-option", str(file)]
        found = subprocess.run(arguments, env=ENVIRONMENT, capture_output=True, text=True, check=False)
        if found.returncode:
            print(found.stdout + found.stderr, flush=True)
        elif key:
            (passed / key).touch()
        return not found.returncode

    files = [file for file in (Path(name).resolve() for name in names) if file in commands]
    if not files:
        print(f"{build} compiles none of these files")
        return 1
    files.sort(key=lambda file: file.stat().st_size, reverse=True)  # so that no long one is left for the end
    with ThreadPoolExecutor(jobs) as pool:
        return 0 if all(list(pool.map(check, files))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]))
