"""Time `hpobench report` on a large study: python -m experiments.speed.report --help

A few real replays of a made-up table, of the size of lcbench's, are copied under other task names and seeds.
The command runs in a process of its own, whose time and peak memory are measured.
"""

import argparse
import copy
import itertools
import tempfile
from pathlib import Path

import numpy as np
import yaml

import hpobench
from experiments.speed.made_up import write_made_up_table
from experiments.speed.processes import HPOBENCH, measured
from hpobench.core import schema
from hpobench.core.archive import gzipped, writing_archive
from hpobench.core.files import to_json
from hpobench.core.stored import StoredRun

METHODS = ["random", "asha", "sha", "hyperband", {"name": "asha", "reduction_factor": 4}]
ROWS, REAL_SEEDS = 2000, 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument(
        "--seeds", type=int, default=20, help=f"for each task and each of {len(METHODS)} methods"
    )
    parser.add_argument("--folders", action="store_true", help="a folder for each run, not a study's archive")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "study")
        rows = copy_out(real_runs(Path(scratch)), study, options.tasks, options.seeds, options.folders)
        cost = measured(HPOBENCH, "report", study)
    runs = options.tasks * options.seeds * len(METHODS)
    print(f"{runs:,} runs, {rows:,} trace rows: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")


def real_runs(folder: Path) -> list[StoredRun]:
    write_made_up_table(folder, ROWS, np.random.default_rng(0))
    study = {"set": {"task": "table", "task.path": str(folder)}, "vary": {"method": METHODS}}
    (folder / "real.yaml").write_text(yaml.dump(study | {"seeds": REAL_SEEDS, "jobs": 1}))
    return hpobench.study(folder / "real.yaml", folder / "real")


def copy_out(real: list[StoredRun], out: Path, tasks: int, seeds: int, folders: bool) -> int:
    """Returns the number of trace rows."""
    texts = [
        {name: run.read(name).decode() for name in (schema.TRACE_FILE, schema.TRIALS_FILE)} for run in real
    ]
    packed = [gzipped(files) for files in texts]
    generator, index, rows = np.random.default_rng(0), [], 0
    out.mkdir()
    with writing_archive(out / schema.ARCHIVE_FILE) as archive:
        for seed, task, method in itertools.product(range(seeds), range(tasks), range(len(METHODS))):
            # A study lists its runs seed by seed.
            source = generator.integers(REAL_SEEDS) * len(METHODS) + method
            record, name = copy.deepcopy(real[source].record), f"{method}-{task}-seed{seed}"
            record["config"] |= {"seed": seed, "task_name": f"task{task}"}
            own = {schema.RUN_FILE: to_json(record)}
            if folders:
                (folder := out / schema.RUNS_FOLDER / name).mkdir(parents=True)
                for file, text in (texts[source] | own).items():
                    (folder / file).write_text(text)
            else:
                archive.add(name, packed[source] | gzipped(own))
            index.append({"name": name, "labels": real[source].labels, "seed": seed})
            rows += record["results"]
    (out / schema.STUDY_FILE).write_text(to_json({"format": schema.STUDY_FORMAT, "runs": index}))
    return rows


if __name__ == "__main__":
    main()
