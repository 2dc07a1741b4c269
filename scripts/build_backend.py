"""How pip builds the package: scikit-build-core, given the headers that the build requirements brought, and Zig for a
C compiler on a machine that has none."""

import os
import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, Any] | None

ZIG = "ziglang==0.17.*"
# The CMake variable for a folder of headers, the package that has them, and a header in that folder.
HEADERS = (
    ("SLUICE_CUDA_INCLUDE_DIR", "nvidia-cuda-runtime", "cudaTypedefs.h"),
    ("SLUICE_NVTX_INCLUDE", "nvidia-nvtx", "nvtx3/nvToolsExt.h"),
    ("SLUICE_OPENCL_INCLUDE", "intel-sycl-rt", "CL/cl_icd.h"),
)


def folder_with(package: str, name: str) -> Path | None:
    """Nothing if the package is missing, as on a processor that it is not made for. CMake then searches the system."""
    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        return None
    paths = (Path(file.locate()).resolve() for file in files if file.match(name))
    return next((path.parents[name.count("/")] for path in paths if path.is_file()), None)


def has_compiler() -> bool:
    return bool(os.environ.get("CC")) or any(map(shutil.which, ("cc", "gcc", "clang")))


def compiler_requirements() -> list[str]:
    return [] if has_compiler() else [ZIG]


def prepare(given: Settings) -> Settings:
    """Chooses the compiler, and gives the build's settings. The user's own override those made here."""
    if not has_compiler() and (zig := folder_with("ziglang", "ziglang/zig")):
        # By default Zig builds for this very processor, and a wheel may be used on another.
        os.environ["CC"] = f'"{zig}/ziglang/zig" cc -mcpu=baseline'
    folders = {variable: folder_with(package, header) for variable, package, header in HEADERS}
    return {f"cmake.define.{variable}": str(folder) for variable, folder in folders.items() if folder} | (given or {})


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return build.get_requires_for_build_wheel(config_settings) + compiler_requirements()


def get_requires_for_build_editable(config_settings: Settings = None) -> list[str]:
    return build.get_requires_for_build_editable(config_settings) + compiler_requirements()


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    return build.build_wheel(wheel_directory, prepare(config_settings), metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return build.build_editable(wheel_directory, prepare(config_settings), metadata_directory)
