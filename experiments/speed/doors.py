"""Time and peak memory of each command and each Python entry point, on a usual input and on ten times that.

    python -m experiments.speed.doors [NAME ...] [--seed N]

The inputs are drawn afresh. Each call is a new process, so its imports count. Exits with 1 if a target is
missed: a door's own, or that neither time nor memory grows faster than the job.
"""

import argparse
import re
import secrets
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from experiments.speed.made_up import made_up_table
from experiments.speed.processes import HPOBENCH, measured

SCALES = (1, 10)


class Door(NamedTuple):
    # What grows, at its usual size.
    size: str
    # The words after `hpobench`, or Python. A number in braces is multiplied by the scale.
    call: str
    target_s: float | None = None


_TABLE = "run task=table task.path=table task.name=task0"
_GPT = "task=text task.path=text.txt budget=smoke"
_OWN = "task=custom task.target=own.py:Own task.space=space.yaml budget.max_steps=10"
_PYTHON = "import hpobench; "

# Later doors read what earlier ones leave.
DOORS = {
    "--help": Door("", "--help", 0.5),
    "list": Door("", "list"),
    "table import": Door("100,000 CSV rows", "table import curves.csv space=space.yaml out=table"),
    "table list": Door("2,000 curves", "table list table"),
    "table record": Door("100 rows", f"table record {_OWN} rows={{100}} jobs=1 out=recorded"),
    "run: asha on a table": Door("20 trainings", f"{_TABLE} budget.trainings={{20}}", 3),
    "run: thaw on a table": Door("20 trainings", f"{_TABLE} budget.trainings={{20}} method=thaw", 3),
    "run: a GPT on sim": Door(
        "1 MB, 10 trials", f"run {_GPT} backend=sim budget.max_trials={{10}} budget.time_s=null"
    ),
    "run: live": Door("50 trials", f"run {_OWN} budget.max_trials={{50}} budget.time_s=null"),
    "train": Door("1 MB, 200 steps", f"train {_GPT} budget.max_steps={{200}} budget.eval_every=40"),
    "calibrate": Door("", "calibrate budget=smoke shapes=30"),
    "study": Door("60 runs", "study study.yaml seeds={20} jobs=1 out=study"),
    "report": Door("60 runs", "report study"),
    "meta collect": Door("500 rows", "meta collect data.csv target=y pipelines=15 jobs=1 out=meta"),
    "meta show": Door("", "meta show meta"),
    "hpobench.run": Door(
        "20 trainings",
        _PYTHON + "hpobench.run({'task.path': 'table', 'budget.trainings': {20}}, task='table');"
        "import sys; assert 'torch' not in sys.modules",
        3,
    ),
    "hpobench.train": Door(
        "200 steps",
        _PYTHON + "hpobench.train({'budget.max_steps': {200}, 'budget.eval_every': 40}, "
        "task='pydocs', budget='smoke')",
    ),
    "hpobench.study": Door("60 finished runs", _PYTHON + "hpobench.study('study.yaml', 'study')"),
    "hpobench.report": Door("60 runs", _PYTHON + "hpobench.report('study')"),
    "hpobench.load_runs": Door("60 runs", _PYTHON + "[run.best for run in hpobench.load_runs('study')]"),
    "hpobench.load_traces": Door("60 runs", _PYTHON + "hpobench.load_traces('study')"),
    "meta.get_context": Door(
        "", _PYTHON + "hpobench.meta.get_context('meta').list_datasets()[0].get_pipelines('performance', 3)"
    ),
    "pack": Door("60 runs", "pack study"),
}


_OWN_MODEL = """
class Own:
    def __init__(self, params, seed):
        self.floor, self.steps = sum(params.values()), 0

    def step(self):
        self.steps += 1
        return self.floor + 1 / self.steps
"""


def draw_inputs(folder: Path, scale: int, random: np.random.Generator) -> None:
    curves, space = made_up_table(2000 * scale, random)
    curves.assign(task="task0").to_csv(folder / "curves.csv", index=False)
    (folder / "space.yaml").write_text(yaml.dump(space))
    (folder / "own.py").write_text(_OWN_MODEL)
    (folder / "text.txt").write_bytes(random.integers(32, 96, 1_000_000 * scale, np.uint8).tobytes())
    study = {"set": {"task": "table", "task.path": "table"}, "vary": {"method": ["random", "asha", "sha"]}}
    (folder / "study.yaml").write_text(yaml.dump(study | {"seeds": 20 * scale}))
    data = pd.DataFrame(random.normal(size=(500 * scale, 10))).add_prefix("x")
    data.assign(y=np.where(data.x0 * data.x1 > data.x2, "yes", "no")).to_csv(folder / "data.csv", index=False)


def command_for(door: Door, scale: int) -> list[str | Path]:
    call = re.sub(r"\{(\d+)\}", lambda number: str(int(number[1]) * scale), door.call)
    if call.startswith(_PYTHON):
        return [sys.executable, "-c", call]
    return [HPOBENCH, *call.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="some doors, after those whose output they read")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    options = parser.parse_args()
    gaps = {}
    print(f"Seed {options.seed}\n")
    print("| door | usual input | s | MB | ten times: s | MB |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for scale in SCALES:
            Path(scratch, str(scale)).mkdir()
            draw_inputs(Path(scratch, str(scale)), scale, np.random.default_rng(options.seed))
        for name in options.names or DOORS:
            door = DOORS[name]
            scales = SCALES if door.size else SCALES[:1]
            costs = [measured(*command_for(door, n), folder=Path(scratch, str(n))) for n in scales]
            cells = [f"{cost.seconds:.2f} | {cost.megabytes:,.0f}" for cost in costs]
            print(f"| `{name}` | {door.size} | {' | '.join([*cells, '|'][:2])} |", flush=True)
            if door.target_s:
                gaps[f"{name}: {door.target_s:g} s"] = costs[0].seconds / door.target_s
            if door.size:
                usual, large = costs
                growth = max(large.seconds / usual.seconds, large.megabytes / usual.megabytes)
                gaps[f"{name}: growth"] = growth / SCALES[1]
    print("\nAs a multiple of the target, the worst first:")
    for name in sorted(gaps, key=gaps.__getitem__, reverse=True)[:8]:
        print(f"  {gaps[name]:.2f}  {name}")
    sys.exit(int(max(gaps.values(), default=0) > 1))


if __name__ == "__main__":
    main()
