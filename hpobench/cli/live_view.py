"""A run's progress: a live table on a terminal, and a plain line now and then elsewhere."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hpobench.core.wording import duration, setting
from hpobench.runs.account import Account
from hpobench.runs.execute import Watcher
from hpobench.runs.plan import Plan

_REDRAW_EVERY_S = 0.5
_LINES_IN_A_RUN = 20
_LINE_GAPS_S = (2.0, 60.0)
_MOST_WORKERS_SHOWN = 16


@contextmanager
def live_view(plan: Plan) -> Iterator[Watcher]:
    if not sys.stdout.isatty():
        gap_s = min(max((plan.budget.time_s or 0) / _LINES_IN_A_RUN, _LINE_GAPS_S[0]), _LINE_GAPS_S[1])
        yield _at_most_every(gap_s, lambda account: print(_status(account), flush=True))
        return
    with Live(Text("Starting..."), console=Console(), auto_refresh=False, transient=True) as live:
        live.refresh()
        yield _at_most_every(_REDRAW_EVERY_S, lambda account: live.update(_table(account), refresh=True))


def _at_most_every(gap_s: float, show: Watcher) -> Watcher:
    due = 0.0

    def watcher(account: Account) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + gap_s
            show(account)

    return watcher


def _status(account: Account) -> str:
    if account.preparing:
        return "{}: {:,} of {:,} steps".format(*account.preparing)
    budget, ledger, elapsed_s = account.plan.budget, account.ledger, account.elapsed_s()
    parts = [
        f"{duration(budget.time_s - elapsed_s)} left" if budget.time_s else f"{duration(elapsed_s)} so far"
    ]
    if account.plan.method:
        limit = f" of {budget.max_trials}" if budget.max_trials else ""
        parts.append(f"{len(ledger.started())}{limit} trials, {len(account.running())} running")
    else:
        parts.append(f"step {ledger.trials[0].step} of {budget.max_steps}")
    parts.append(f"best loss {ledger.best_loss:.4f}" if math.isfinite(ledger.best_loss) else "no result yet")
    return " | ".join(parts)


def _table(account: Account) -> Group:
    table = Table("worker", "trial", "step", "best loss", box=None, header_style="bold")
    table.add_column("hyperparameters", no_wrap=True, overflow="ellipsis", ratio=1)
    table.expand = True
    for worker, entry in sorted(account.running().items())[:_MOST_WORKERS_SHOWN]:
        loss = f"{entry.best_loss:.4f}" if entry.best_schedule else ""
        params = " ".join(setting(name, value) for name, value in entry.schedule[-1][1].items())
        table.add_row(str(worker), str(entry.number), str(entry.step), loss, Text(params))
    return Group(Text(_status(account), style="bold cyan"), *([table] if table.rows else []))
