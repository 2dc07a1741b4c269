"""The end of the program: outstanding commands finish, and failures that no wait has raised are printed."""

import atexit
import signal
import sys
from typing import Any

from . import _native

_finalizer: Any = None


def _finish() -> None:
    # Ctrl-C means now, whether it ended the program or comes during this wait.
    was_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not hasattr(sys, "ps1")
    try:
        if not was_interrupted:
            _native.finish_all()
    except KeyboardInterrupt:
        print("sluice: interrupted at exit, so outstanding commands are abandoned", file=sys.stderr)
    finally:
        _native.begin_exit()


def is_plain_ctrl_c(error: BaseException) -> bool:
    """Whether another SIGINT would raise the same, and do nothing else."""
    return type(error) is KeyboardInterrupt and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def watch_process() -> None:
    """A child of multiprocessing ends with os._exit, after that module's own finalizers and none of atexit's."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        global _finalizer
        if not (_finalizer and _finalizer.still_active()):
            _finalizer = Finalize(None, _finish, exitpriority=0)


atexit.register(_finish)
