"""Holding numerical libraries to a thread count, on which both speed and the last bits of a loss depend."""

import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Applies to the libraries that are loaded by now."""
    with ExitStack() as restore:
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        restore.enter_context(_loaded_pools(len(sys.modules)).limit(limits=count))
        yield


@functools.lru_cache(maxsize=1)
def _loaded_pools(modules_loaded: int) -> ThreadpoolController:
    # The scan takes as long as a replayed run, and can find nothing new unless something was imported.
    return ThreadpoolController()
