"""Setting up a search on its backend."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hpobench.backends.checkpoint import CheckpointStore
from hpobench.backends.cluster import joined, private_ray
from hpobench.backends.contenders import Contenders
from hpobench.backends.controllers import LiveController, StandInController
from hpobench.backends.crew import Crew
from hpobench.backends.feed import Feed
from hpobench.backends.hardware import local_hardware
from hpobench.backends.live_pool import LivePool
from hpobench.backends.pool import Pool
from hpobench.backends.search import Search
from hpobench.backends.settings import RaySettings, SimSettings
from hpobench.backends.threads import limited_threads
from hpobench.backends.virtual_pool import VirtualPool
from hpobench.core.errors import InputError
from hpobench.core.schema import LOG_FILE
from hpobench.core.seeds import OwnGlobalRandomness, derived_seed
from hpobench.methods.method import Method
from hpobench.runs.account import Account


def search(account: Account, scratch: Path | None, on_tick: Callable[[], None]) -> Path | None:
    """Returns the file with the winner's state, if the plan wants it."""
    plan, ledger = account.plan, account.ledger
    live = isinstance(plan.backend, RaySettings)
    with ExitStack() as stack:
        pool = stack.enter_context(_live_pool(account, scratch) if live else _virtual_pool(account))
        stack.enter_context(OwnGlobalRandomness(derived_seed(plan.seed, "method")))
        method = plan.build_method()
        # On Ray the cores belong to the workers.
        stack.enter_context(limited_threads(1 if live else plan.backend.threads))
        _prepare(method, account, on_tick)

        store = CheckpointStore(scratch)
        contenders = Contenders(store) if plan.keeps_best_state and pool.shares_storage else None
        ledger.counts = method.context.counts
        feed, crew = Feed(method, ledger), Crew(pool, plan.task, ledger, store, contenders)
        if live and scratch:
            controller: LiveController | StandInController = LiveController(
                feed, method.scheduler, crew, scratch
            )
        else:
            controller = StandInController(feed, method.scheduler, crew)
        loop = Search(method, feed, controller, crew, pool)
        account.running = crew.running

        pool.start_clock()
        account.start_clock(pool.now, pool.worker_facts)
        try:
            loop.run(on_tick)
        finally:
            account.stop_clock()
            account.facts["thinking"] = {
                "measured_s": round(loop.thinking_s, 6),
                "suggesting_s": round(loop.suggesting_s, 6),
                "charged_s": round(loop.thinking_s if live else pool.charged_thinking_s, 6),
                "suggestions": feed.suggestions,
            }
            method.context.prior.settle(entry.first_params for entry in ledger.started())
            account.facts |= method.context.prior.facts()
            account.notes += method.context.prior.notes()
    winner = ledger.winner()
    kept = contenders.state_of(winner) if contenders and winner else None
    # Renamed, since a checkpoint's own file goes when the checkpoint does.
    return kept.path.rename(kept.path.with_name("best.pickle")) if kept and kept.path else None


def _prepare(method: Method, account: Account, on_tick: Callable[[], None]) -> None:
    """A searcher's optional `prepare(show)` is for work that needs no result, and is part of start-up."""

    def show(work: str, done: int, total: int) -> None:
        account.preparing = work, done, total
        on_tick()

    if history := method.context.history:
        account.facts["history"] = {task.name: len(task.losses) for task in history.tasks}
    getattr(method.searcher, "prepare", lambda show: None)(show)
    account.preparing = None


@contextmanager
def _virtual_pool(account: Account) -> Iterator[Pool]:
    plan = account.plan
    assert isinstance(plan.backend, SimSettings)
    plan.task.warm_up()
    yield VirtualPool(plan.task, plan.seed, plan.budget, plan.backend)


@contextmanager
def _live_pool(account: Account, scratch: Path | None) -> Iterator[Pool]:
    plan, settings, folder = account.plan, account.plan.backend, account.destination.path
    assert isinstance(settings, RaySettings) and plan.method and scratch
    log = folder / LOG_FILE if folder else None
    ray = (
        joined(settings.address)
        if settings.address
        else private_ray(plan.budget.workers, local_hardware().gpus)
    )
    try:
        with ray, LivePool(plan.task, plan.seed, plan.budget, settings, scratch, log) as pool:
            if not pool.shares_storage and (plan.method.needs or plan.keep_weights):
                raise InputError(
                    f"This run saves checkpoints, but some workers can't see {scratch.parent}. "
                    "Set backend.storage to a folder that every node shares."
                )
            yield pool
    finally:
        if log and log.exists() and not log.stat().st_size:
            log.unlink()
