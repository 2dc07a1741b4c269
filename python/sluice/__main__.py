"""Starts the `sluice` command that a wheel holds. Importing the package has told it where the extras are."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    command = Path(_native.__file__).parent / "bin/sluice"  # an editable install leaves this file in the checkout
    # Python ignores these, and a program under `sluice run` would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execv(command, ["sluice", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"sluice: cannot start {command}: {error.strerror}")


if __name__ == "__main__":
    main()
