"""A time limit on work done in this process."""

import signal
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_LONGEST_ALARM_S = 1e8


class _OutOfTime(BaseException):
    """Not an Exception, so that the work can't take it for an error of its own."""


def within(seconds: float, work: Callable[[], Result]) -> Result | None:
    """The work's result, or None if it took too long. Only the main thread can be cut short."""
    if seconds > _LONGEST_ALARM_S or threading.current_thread() is not threading.main_thread():
        return work()
    if seconds <= 0:
        return None
    previous = signal.signal(signal.SIGALRM, _ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _OutOfTime:
        return None
    finally:
        signal.signal(signal.SIGALRM, previous)


def _ring(*_: object) -> None:
    raise _OutOfTime
