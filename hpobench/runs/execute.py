"""Carrying out a plan, and leaving an honest account of it however it ends."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hpobench.backends.checkpoint import read_state
from hpobench.backends.direct import DirectTraining
from hpobench.backends.threads import limited_threads
from hpobench.core.errors import InputError, RunError
from hpobench.core.files import replacing
from hpobench.core.run_folder import SCRATCH, RunFolder, RunInMemory
from hpobench.core.schema import WEIGHTS_FILE
from hpobench.runs.account import Account
from hpobench.runs.plan import Plan

Watcher = Callable[[Account], None]


def execute(plan: Plan, destination: RunFolder | RunInMemory, watcher: Watcher | None = None) -> None:
    """`watcher` is called a few times a second while a method prepares, and once the clock runs."""
    account = Account(plan, destination)

    def on_tick() -> None:
        account.save_if_due()
        if watcher:
            watcher(account)

    try:
        account.save_if_due()
        with _checkpoint_folder(plan, destination.path) as scratch:
            if plan.method:
                # Here, because it imports Ray, which a single training does without.
                from hpobench.runs.searching import search

                best_state = search(account, scratch, on_tick)
            else:
                best_state = _train(account, scratch, on_tick)
            _check_has_result(account)
            _appraise_winner(account, best_state)
    except BaseException as error:
        account.stop_clock()
        interrupted = isinstance(error, KeyboardInterrupt)
        # If the disk is the trouble, the first error is the one to show.
        with suppress(OSError):
            account.save("interrupted" if interrupted else "failed", None if interrupted else str(error))
        raise
    account.save("budget")


@contextmanager
def _checkpoint_folder(plan: Plan, run_folder: Path | None) -> Iterator[Path | None]:
    if plan.task.replays:
        yield None
        return
    storage = getattr(plan.backend, "storage", None)
    if run_folder and not storage:
        folder = run_folder / SCRATCH
        folder.mkdir(mode=0o700)
    else:
        try:
            folder = Path(
                tempfile.mkdtemp(prefix="hpobench-", dir=storage and Path(storage).expanduser())
            ).resolve()
        except OSError as error:
            raise InputError(f"Can't write to backend.storage={storage}: {error.strerror}.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _train(account: Account, scratch: Path | None, on_tick: Callable[[], None]) -> Path | None:
    plan = account.plan
    best_state = scratch / "best.pickle" if scratch and plan.keeps_best_state else None
    plan.task.warm_up()
    with limited_threads(plan.backend.threads):
        training = DirectTraining(plan.task, plan.seed, plan.budget, account.ledger)
        account.start_clock(training.now, plan.task.facts())
        training.run(plan.schedule, best_state, on_tick)
    account.stop_clock()
    return best_state


def _check_has_result(account: Account) -> None:
    ledger = account.ledger
    if ledger.winner():
        return
    if ledger.failures:
        raise RunError(f"No trial gave a result. The first error: {ledger.failures[0]['reason']}")
    if ledger.rows:
        raise RunError(
            "No trial gave a result: each one diverged. Try a lower learning rate or a narrower space."
        )
    raise RunError(
        f"No result: no trial reached its first evaluation within {account.plan.budget.time_s:g} s. "
        "Raise budget.time_s, or lower budget.eval_every."
    )


def _appraise_winner(account: Account, best_state: Path | None) -> None:
    plan, winner = account.plan, account.ledger.winner()
    if not (winner and best_state):
        return
    arguments = winner.params, plan.seed, read_state(best_state)
    account.best_facts = plan.task.appraise(*arguments)
    if plan.keep_weights and account.destination.path:
        with replacing(account.destination.path / WEIGHTS_FILE) as path:
            plan.task.save_weights(*arguments, path)
