"""Installs the package as a user would, outside the checkout. The builds use the tools already here: no network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FROM_HERE = ("--no-build-isolation", "--no-index", "--no-deps", "--quiet", "--disable-pip-version-check")

# Twice the whole runtime is slow to optimize, and that is not what is tested.
ENVIRONMENT = {**os.environ, "PYTHONPATH": "", "SKBUILD_CMAKE_BUILD_TYPE": "None"}


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, committed to a repository of their own."""
    pytest.importorskip("scikit_build_core")
    folder = tmp_path_factory.mktemp("repository")
    for name in ("CMakeLists.txt", "LICENSE", "pyproject.toml", "cmake", "docs", "include", "python", "scripts", "src"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "-m", "all", cwd=folder)
    return folder


def install_and_use(requirement, folder):
    run(sys.executable, "-m", "pip", "install", *FROM_HERE, "--target", "site", requirement, cwd=folder)
    assert (folder / "site/sluice/_native.pyi").exists()
    assert (folder / "site/sluice/py.typed").exists()
    first_program = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    check = "import importlib.metadata as m; assert m.version('sluice') == sluice.__version__; print(sluice.__file__)"
    output = run(sys.executable, "-c", first_program + check, cwd=folder, PYTHONPATH=str(folder / "site"))
    assert output.splitlines() == ["[1. 3. 5. 7.]", str(folder / "site/sluice/__init__.py")]


def test_from_a_wheel(repository, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", *FROM_HERE, repository, cwd=tmp_path)
    (wheel,) = tmp_path.glob("sluice-*.whl")
    install_and_use(wheel, tmp_path)


def test_from_a_git_url(repository, tmp_path):
    install_and_use(f"git+{repository.as_uri()}", tmp_path)
