"""Installs the package as a user would: into a new environment, with no C compiler on the PATH. It needs PyPI."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "tests/manual/script.py"
# Twice the whole runtime is slow to optimize, and that is not what is tested.
QUICK_BUILD = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "CFLAGS": "-O0 -g0 -fno-sanitize=undefined"}
HIDDEN = ("PYTHONPATH", "CC", "CUDA_HOME", "LD_LIBRARY_PATH", "MAKEFLAGS", "SLUICE_CC", "SLUICE_PACKAGE_PATH")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in HIDDEN} | QUICK_BUILD


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class User:
    """Has a new virtual environment, an empty kernel cache, and of the system's programs only `tools`."""

    def __init__(self, folder, *tools):
        self.folder = folder
        self.packages = folder / f"my venv/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
        run(sys.executable, "-m", "venv", "my venv", cwd=folder)
        (folder / "tools").mkdir()
        for tool in tools:
            (folder / "tools" / tool).symlink_to(shutil.which(tool))
        self.variables = {"PATH": f"{folder}/my venv/bin:{folder}/tools", "SLUICE_CACHE_DIR": str(folder / "cache")}

    def run(self, *command, **variables):
        return run(*command, cwd=self.folder, **self.variables | variables)

    def install(self, *requirements, **variables):
        self.run("pip", "install", "--no-compile", *requirements, **variables)

    def runs_both_kinds_of_program(self):
        assert self.run("sluice", "run", "--device", "cpu:0", "python", SCRIPT).startswith("right on ")
        first_program = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
        assert self.run("python", "-c", first_program, ONEAPI_DEVICE_SELECTOR="cpu:0") == "[1. 3. 5. 7.]\n"

    def lacks(self):
        """The back ends that the build left out."""
        return [line.split()[0] for line in self.run("sluice", "devices").splitlines() if "this build lacks" in line]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("cmake", "docs", "include", "python", "scripts", "src", "tools"):
        shutil.copytree(ROOT / name, folder / name)
    for name in (".gitignore", "CMakeLists.txt", "LICENSE", "Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "-m", "all", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    run("make", "wheel", f"PYTHON={sys.executable}", cwd=repository)
    (made,) = (repository / "dist").glob("sluice-*-manylinux_2_28_*.whl")
    return made


@pytest.fixture(scope="module")
def user(wheel, tmp_path_factory):
    made = User(tmp_path_factory.mktemp("user"), "clinfo", "grep")
    made.install(f"{wheel}[cuda,cpu]", "pyopencl")
    yield made
    shutil.rmtree(made.folder)  # nearly 1 GiB


def test_from_a_wheel(user):
    user.runs_both_kinds_of_program()
    assert user.lacks() == []


def test_from_a_git_url_on_a_machine_with_no_vendors_headers(repository, tmp_path):
    user = User(tmp_path, "git", "uname")
    hidden = "-DCMAKE_IGNORE_PATH=/usr/include;/usr/local/cuda/include;/opt/rocm/include"
    url = f"git+file://localhost{repository}"  # pip 23 refuses one with no host
    user.install(f"sluice[cuda,cpu] @ {url}", "pyopencl", CMAKE_ARGS=hidden)
    user.runs_both_kinds_of_program()
    assert sorted(user.lacks()) == ["hip", "level_zero"]
    shutil.rmtree(tmp_path)


def test_the_wheel_has_its_types_and_licences(wheel):
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert {"_native.pyi", "py.typed", "LICENSE", "LICENSE.jansson"} <= names


def test_the_package_and_the_command_have_one_version(user):
    code = "import importlib.metadata as m, sluice; print(m.version('sluice'), sluice.__version__)"
    declared, built = user.run("python", "-c", code).split()
    assert declared == built
    assert user.run("sluice", "--version") == f"sluice {built}\n"


def test_a_program_is_told_where_nvrtc_is(user):
    code = "import os; print(os.environ['SLUICE_PACKAGE_PATH'], end='')"
    folders = user.run("sluice", "run", "python", "-c", code, SLUICE_PACKAGE_PATH="/mine").split(":")
    assert folders == ["/mine", str(user.packages)]
    assert (user.packages / "nvidia/cu13/lib/libnvrtc.so.13").is_file()
    assert (user.packages / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12").is_file()


def test_a_program_that_was_linked_with_a_loader_gets_the_driver_and_its_spirv_reader(user):
    lines = [line.split() for line in user.run("sluice", "run", "clinfo", "--raw").splitlines()]
    assert ["CL_PLATFORM_NAME", "sluice"] in lines
    assert any("CL_DEVICE_IL_VERSION" in line and "SPIR-V_1.4" in line for line in lines)


def test_all_of_the_drivers_names_lead_to_one_driver(user):
    code = """from ctypes import *
names = "libOpenCL.so.1", "libOpenCL.so", "libsluice_opencl.so"
print(len({cast(CDLL(name).clFinish, c_void_p).value for name in names}))"""
    assert user.run("sluice", "run", "python", "-c", code) == "1\n"


def test_a_program_does_not_inherit_the_signals_that_python_ignores(user):
    ignored = int(user.run("sluice", "run", "grep", "SigIgn", "/proc/self/status").split()[1], 16)
    assert not ignored & (1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1)


def test_the_command_reports_on_a_trace(user):
    user.run("sluice", "run", "--device", "cpu:0", "--trace", "run.json", "python", SCRIPT)
    assert "double_it" in user.run("sluice", "report", "run.json")
