"""What a report needs of one finished run, small enough to hold for tens of thousands."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpobench.analysis.best_so_far import BestSoFar
from hpobench.analysis.identity import Identity, identify, pinned_params, spelled
from hpobench.core import schema
from hpobench.core.errors import InputError
from hpobench.core.stored import StoredRun
from hpobench.core.wording import one_line, shown

DEFAULT_CONFIGURATION = "default configuration"


@dataclass(slots=True, eq=False)
class Digest:
    # Its place among the folders that were given, never an absolute path.
    name: str
    stored: StoredRun
    identity: Identity
    label: str
    seed: int
    by_time: BestSoFar
    by_trials: BestSoFar
    steps_of_trials: np.ndarray

    @property
    def record(self) -> dict[str, Any]:
        return self.stored.record

    @property
    def config(self) -> dict[str, Any]:
        return self.stored.record["config"]

    @property
    def method(self) -> str | None:
        """None for a single training."""
        return self.config.get("method", {}).get("name")

    @property
    def notes(self) -> list[str]:
        """Without the last, if it only repeats `never_acted`."""
        notes = [one_line(note) for note in self.record.get("notes", ())]
        return notes[:-1] if notes and self.record.get("never_acted") and " never " in notes[-1] else notes

    @property
    def spent_all_trials(self) -> bool:
        return len(self.steps_of_trials) == self.config["budget"]["max_trials"]


def digest(stored: StoredRun, name: str) -> Digest:
    try:
        identity, label, seed = identify(stored.record), _label(stored), int(stored.record["config"]["seed"])
        for key in ("elapsed_s", "utilisation"):
            float(stored.record[key])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{stored.path / schema.RUN_FILE} is damaged: {error!r}.") from None
    by_time = BestSoFar.of(*stored.numbers(schema.TRACE_FILE, "wallclock_s", "best_val_loss"))
    by_time = by_time.until(identity.time_s or np.inf)
    steps, losses = stored.numbers(schema.TRIALS_FILE, "steps", "best_val_loss")
    by_trials = BestSoFar.of(np.arange(1, len(losses) + 1), losses)
    if not (len(by_time.losses) and len(by_trials.losses)):
        raise InputError(
            f"{stored.path} says that it is complete, but its {schema.TRACE_FILE} or {schema.TRIALS_FILE} "
            "holds no result. Run it again, or move it away."
        )
    return Digest(name, stored, identity, label, seed, by_time, by_trials, steps.astype(np.int32))


def _label(stored: StoredRun) -> str:
    config, labels = stored.record["config"], stored.labels
    if "method" not in config:
        if stored.read(schema.LINEAGE_FILE):
            return "replayed schedule"
        return spelled(pinned_params(config)) or DEFAULT_CONFIGURATION
    varied = {
        key.lstrip("+").removeprefix("method."): value
        for key, value in labels.items()
        if key.lstrip("+").startswith(("method.", "history."))
    }
    return f"{shown(labels.get('method', config['method']['name']))} {spelled(varied)}".strip()
