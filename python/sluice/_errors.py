"""Statuses as exceptions, and the way of a host task's exception to the wait that reports it."""

import itertools
import re
import sys
import traceback


class Error(Exception):
    """A call was refused, or a command failed."""


class InvalidError(Error, ValueError):
    """The call breaks the library's rules."""


class UnsupportedError(Error, NotImplementedError):
    """The device or this version cannot do it."""


class NoDeviceError(Error):
    """The selector matches nothing."""


class NoMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class LimitError(Error):
    """Past a documented limit of size or depth."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class BuildError(Error):
    """A kernel does not compile. The message holds the diagnostics."""


class TaskError(Error):
    """A host task failed, and its own exception has already been raised."""


class DeviceError(Error):
    """The driver reported an error."""


class SkippedError(Error):
    """Not run, or not readable, because something that it needs failed."""


class DeadlockError(Error):
    """The wait needs this thread's own mapping or task to end first."""


_BY_STATUS = dict(
    enumerate(
        (
            InvalidError,
            UnsupportedError,
            NoDeviceError,
            NoMemoryError,
            LimitError,
            FileError,
            BuildError,
            TaskError,
            DeviceError,
            SkippedError,
            DeadlockError,
        ),
        start=1,
    )
)

# The runtime carries only a message, so that holds a ticket. An exception keeps its frames alive, and
# nobody need ever ask for it, so only the latest are kept.
_KEPT = 256
_TICKET = re.compile(r"\[exception (\d+)\] ")
_tickets = itertools.count()
_raised: dict[int, BaseException] = {}


def check_in(exception: BaseException) -> str:
    """Keeps a host task's exception, and gives the message to fail the task with."""
    ticket = next(_tickets)
    _raised[ticket] = exception
    _raised.pop(ticket - _KEPT, None)
    return f"[exception {ticket}] {type(exception).__name__}: {exception}"


def make_exception(status: int, message: str) -> BaseException:
    kind = _BY_STATUS.get(status, Error)
    ticket = _TICKET.search(message) if kind in (TaskError, SkippedError) else None
    if not ticket:
        return kind(message)
    error = kind(_TICKET.sub("", message, count=1))
    if kind is TaskError:
        return _raised.pop(int(ticket[1]), error)
    error.__cause__ = _raised.get(int(ticket[1]))
    return error


def print_unreported(status: int, message: str) -> None:
    """For a failure that no wait has raised by the end of its context, or of the program."""
    print("sluice: a command failed, and no wait reported it:", file=sys.stderr)
    traceback.print_exception(make_exception(status, message))
