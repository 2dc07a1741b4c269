"""Tells the runtime, in this process and in those that it starts, where pip has put the extras."""

import os
import sys

_VARIABLE = "SLUICE_PACKAGE_PATH"
_PACKAGES = ("ziglang", "nvidia")


def announce() -> None:
    """Folders that the user has named in the variable stay first."""
    given = [folder for folder in os.environ.get(_VARIABLE, "").split(":") if folder]
    found = [
        folder
        for folder in map(os.path.abspath, filter(None, sys.path))
        if any(os.path.isdir(os.path.join(folder, package)) for package in _PACKAGES)
    ]
    if found:
        os.environ[_VARIABLE] = ":".join(dict.fromkeys(given + found))
