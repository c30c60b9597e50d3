"""A reproducible benchmark harness for hyperparameter optimisation."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hpobench.api import InputError, RunError, load_runs, load_traces, report, run, study, train

__all__ = ["InputError", "RunError", "load_runs", "load_traces", "report", "run", "study", "train"]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line and the trainer start without the rest.
    import importlib

    if name == "meta":
        return importlib.import_module("hpobench.meta")
    if name in __all__:
        return getattr(importlib.import_module("hpobench.api"), name)
    raise AttributeError(f"module 'hpobench' has no attribute {name!r}")
