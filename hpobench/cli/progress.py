"""Progress through many pieces of work: a bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn

from hpobench.core.wording import duration

_LINE_EVERY_S = 10.0


@contextmanager
def progress(noun: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `show(done, total)`. Its first call says how much was done before this command."""
    first: tuple[float, int] | None = None
    next_line = 0.0
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, transient=True, disable=not sys.stdout.isatty())
    task = bar.add_task("", total=None)

    def show(done: int, total: int) -> None:
        nonlocal first, next_line
        now = time.monotonic()
        first = first or (now, done)
        line = f"{done:,} of {total:,} {noun}"
        if first[1] < done < total:
            line += f", about {duration((now - first[0]) / (done - first[1]) * (total - done))} left"
        bar.update(task, completed=done, total=total, description=line)
        if bar.disable and (now >= next_line or done == total):
            next_line = now + _LINE_EVERY_S
            print(line, flush=True)

    with bar:
        yield show
