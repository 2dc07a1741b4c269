"""Compares the public interface with interface.txt, and the libraries and the Fortran module with the headers.

A line of interface.txt that changes or goes breaks programs that were built earlier, and needs a new major
version. New lines do not: `check.py BUILD_FOLDER --record` adds them.
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
RECORD = HERE / "interface.txt"


def output_of(*command: str | Path, folder: str | None = None) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, cwd=folder).stdout


def run_source(compiler: str, name: str, text: str, *before: str | Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        output_of(compiler, *before, name, "-o", "program", folder=folder)
        return output_of(Path(folder, "program")).splitlines()


def declarations(header: str) -> str:
    return re.sub(r"/\*.*?\*/", "", (INCLUDE / header).read_text(), flags=re.DOTALL)


def functions(header: str) -> dict[str, str]:
    """Each function's name, and its signature without the names of its parameters."""
    found = {}
    for result, name, parameters in re.findall(
        r"^((?:const )?\w+ \*?)(slc_\w+)\(([^;{]*)\);", declarations(header), re.MULTILINE
    ):
        types = [re.sub(r"(?<=[ *])\w+$", "", " ".join(one.split())).strip() for one in parameters.split(",")]
        found[name] = f"function {result}{name}({', '.join(types)})"
    return found


def structs() -> dict[str, list[str]]:
    found = {}
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", declarations("sluice.h"), re.DOTALL):
        body = re.sub(r"union \{.*?\}|\[\d+\]", "", body, flags=re.DOTALL)
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)
        found[name] = re.findall(r"(\w+)\s*[,;]", body)
    return found


def constants() -> list[str]:
    bodies = re.findall(r"enum \w+ \{(.*?)\}", declarations("sluice.h"), re.DOTALL)
    return re.findall(r"SLC_\w+", " ".join(bodies))


def layout_in_c(compiler: str) -> list[str]:
    lines = [f'printf("constant {name} %d\\n", {name});' for name in constants()]
    for name, fields in structs().items():
        lines.append(f'printf("struct {name} %zu\\n", sizeof({name}));')
        for field in fields:
            place = f"offsetof({name}, {field}), sizeof((({name} *)0)->{field})"
            lines.append(f'printf("field {name}.{field} %zu %zu\\n", {place});')
    text = "#include <sluice.h>\n#include <stdio.h>\nint main(void) {\n" + "\n".join(lines) + "\n}\n"
    return run_source(compiler, "layout.c", text, f"-I{INCLUDE}")


def layout_in_fortran(compiler: str, build: Path) -> list[str]:
    variables, lines = [], []
    for name in constants():
        renamed = re.sub(
            r"^SLC_(READ|WRITE|DISCARD)$", r"SLC_ACCESS_\1", re.sub(r"^SLC_([IUF]\d\d)$", r"SLC_TYPE_\1", name)
        )
        lines.append(f"print '(a, 1x, i0)', 'constant {name}', {renamed}")
    for number, (name, fields) in enumerate(structs().items()):
        whole = f"v{number}"
        variables.append(f"type({name}), target :: {whole}")
        lines.append(f"print '(a, 1x, i0)', 'struct {name}', c_sizeof({whole})")
        for field in fields:
            offset = f"transfer(c_loc({whole}%{field}), 0_c_size_t) - transfer(c_loc({whole}), 0_c_size_t)"
            lines.append(f"print '(a, 2(1x, i0))', 'field {name}.{field}', &\n{offset}, &\nc_sizeof({whole}%{field})")
    text = "\n".join(["program layout", "use sluice", *variables, *lines, "end program", ""])
    return run_source(compiler, "layout.f90", text, f"-I{build}/examples/modules")


def exported(library: Path) -> list[str]:
    listing = output_of("nm", "--defined-only", "--dynamic" if library.suffix == ".so" else "--extern-only", library)
    return sorted(re.findall(r"^[0-9a-f]+ [^A] ([^@\s]+)", listing, re.MULTILINE))


def differ(expected: list[str], found: list[str], expected_name: str, found_name: str) -> bool:
    difference = list(difflib.unified_diff(expected, found, expected_name, found_name, n=0, lineterm=""))
    for line in difference:
        print(line)
    return bool(difference)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--cc", default="cc")
    parser.add_argument("--fc")
    parser.add_argument("--record", action="store_true")
    given = parser.parse_args()

    core, mpi, layout = functions("sluice.h"), functions("sluice_mpi.h"), layout_in_c(given.cc)
    interface = sorted([*core.values(), *mpi.values()], key=lambda line: line.split("(")[0].rsplit("slc_")[-1]) + layout
    if given.record:
        RECORD.write_text("\n".join(interface) + "\n")
    faults = [differ(RECORD.read_text().splitlines(), interface, RECORD.name, "the headers")]
    if faults[0]:
        print(__doc__)
    for library, declared in [("libsluice.so", core), ("libsluice.a", core), ("libsluice_mpi.so", mpi)]:
        if declared is core or (given.build / library).exists():
            faults.append(differ(sorted(declared), exported(given.build / library), "the header", library))
    if given.fc:
        bound = set(re.findall(r"(?:function|subroutine) (slc_\w+)", (INCLUDE / "sluice.f90").read_text()))
        faults.append(differ(sorted(core), sorted(bound & set(core)), "sluice.h", "sluice.f90"))
        faults.append(differ(layout, layout_in_fortran(given.fc, given.build), "sluice.h", "sluice.f90"))
    return any(faults)


if __name__ == "__main__":
    sys.exit(main())
