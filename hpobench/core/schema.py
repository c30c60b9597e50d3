"""The names in stored runs and studies. docs/formats.md describes them."""

from typing import Literal, get_args

RUN_FORMAT = 1
SCHEDULE_FORMAT = 1

RUN_FILE = "run.json"
TRACE_FILE = "trace.csv"
TRIALS_FILE = "trials.csv"
LINEAGE_FILE = "lineage.csv"
SCHEDULE_FILE = "schedule.json"
PLOT_FILE = "trace.png"
WEIGHTS_FILE = "weights.pt"
LOG_FILE = "workers.log"
RUN_FILES = (
    *(TRACE_FILE, TRIALS_FILE, LINEAGE_FILE, SCHEDULE_FILE, PLOT_FILE, WEIGHTS_FILE, LOG_FILE),
    RUN_FILE,
)

TRACE_COLUMNS = ("wallclock_s", "trial", "worker", "step", "val_loss", "best_val_loss", "busy_s")
TRACE_HEADER = ",".join(TRACE_COLUMNS) + "\n"
TRACE_ROW = "%.6f,%d,%d,%d,%s,%s,%.6f\n"
TRIAL_COLUMNS = ("trial", "status", "origin", "steps", "best_val_loss")
LINEAGE_COLUMNS = ("wallclock_s", "trial", "parent", "step")
RESERVED_NAMES = frozenset((*TRACE_COLUMNS, *TRIAL_COLUMNS, *LINEAGE_COLUMNS, "task", "loss", "cost_s"))

Action = Literal["pruned", "promoted", "model_picks", "exploits"]
ACTIONS: tuple[Action, ...] = get_args(Action)
# A task's keys that say where its data lies, which changes no result. Its sha256 says what it holds.
TASK_LOCATIONS = ("path", "target", "space", "url")
# These follow from `task=`, so they are never offered as settings.
TASK_WIRING = ("task._target_", "task.kind")

STUDY_FORMAT = 1
PACK_FORMAT = 1

STUDY_FILE = "study.json"
ARCHIVE_FILE = "runs.sqlite"
PACK_FILE = "pack-{}.parquet"
RUNS_FOLDER = "runs"
