"""Keeping Python's garbage collector out of the way of large imports."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Ray, pandas, matplotlib and torch each make many objects, which it would search again and again."""
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            # This makes them old without a search. A full collection still finds any garbage among them.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
