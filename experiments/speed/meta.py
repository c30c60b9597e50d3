"""How fast a meta-dataset of the paper's size answers, made synthetically.

    python experiments/speed/meta.py [--datasets 300] [--pipelines 5000000] [--folder DIR]

Each query is a new process that opens the meta-dataset and names one dataset's three best models. The target
is 0.5 s and 500 MB. Times are CPU time, so other work on the machine matters little.
"""

import argparse
import dataclasses
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hpobench.meta import stored
from hpobench.meta.datasets import Source, load
from hpobench.meta.design import draw_pipelines
from hpobench.meta.meta_features import meta_features
from hpobench.meta.primitives import pipeline_space
from hpobench.meta.sample import Sample
from hpobench.tasks.table import layout
from hpobench.tasks.table.curves import Curves, Row

QUERY = """
import json, sys, time
import hpobench.meta
imported = time.process_time()
dataset = hpobench.meta.get_context(sys.argv[1]).get_dataset_by_id(sys.argv[2])
models = [pipeline.model for pipeline in dataset.get_pipelines(order_by="performance", num=3)]
assert len(models) == 3
peak_mb = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
print(json.dumps([time.process_time() - imported, time.process_time(), peak_mb]))
"""
QUERIES = 7


def make(folder: Path, datasets: int, each: int, distinct: int) -> None:
    """Real draws of pipelines, with random results. Beyond `distinct` datasets, the files are links."""
    data, generator = load(Source("wine")), np.random.default_rng(0)
    sample, steps = Sample.of(data, 0, None), list(range(1, stored.ROUNDS + 1))
    design = itertools.islice(draw_pipelines(sample), each)
    shape = Curves.from_rows(pipeline_space(), [Row(n, p, steps, steps, steps) for n, p in enumerate(design)])
    for position in range(datasets):
        path = layout.curves_file(folder, position)
        if position >= distinct:
            os.link(layout.curves_file(folder, position % distinct), path)
            continue
        losses, training_losses, times_s = generator.random((3, each, stored.ROUNDS))
        details = [
            {"training_loss": loss, "training_s": spent, "test_score": 1 - loss[-1], "test_s": spent[0]}
            for loss, spent in zip(training_losses.round(4).tolist(), times_s.round(4).tolist(), strict=True)
        ]
        costs_s = times_s.cumsum(axis=1).round(4).ravel()
        layout.write_curves(path, dataclasses.replace(shape, losses=losses.ravel(), costs_s=costs_s), details)
    recipe = stored.Recipe(
        task="classification", data_sha256="0" * 64, seed=0, max_rows=None, time_limit_s=1, memory_limit_mb=1
    )
    provenance = stored.Provenance(config=recipe, reading=data.reading, target="y", rows=sample.sizes)
    entry = layout.TaskEntry(name="", features=meta_features(data), provenance=provenance.model_dump())
    tasks = [entry.model_copy(update={"name": f"set-{position}"}) for position in range(datasets)]
    layout.write_index(folder, layout.Index(space=pipeline_space().to_dict(), tasks=tasks))
    stored.write_format(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--datasets", type=int, default=300)
    parser.add_argument("--pipelines", type=int, default=5_000_000)
    parser.add_argument("--distinct", type=int, default=QUERIES, help="datasets with results of their own")
    parser.add_argument("--folder", type=Path, help="where to make it, for the time of the benchmark")
    options = parser.parse_args()
    each = -(-options.pipelines // options.datasets)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        make(Path(folder), options.datasets, each, options.distinct)
        size_mb = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
        names = [f"set-{position}" for position in np.linspace(0, options.datasets - 1, QUERIES, dtype=int)]
        runs = [json.loads(subprocess.check_output([sys.executable, "-c", QUERY, folder, n])) for n in names]
    query_s, whole_s, peak_mb = map(statistics.median, zip(*runs, strict=True))
    print(f"{options.datasets} datasets, {each * options.datasets:,} pipelines, {size_mb:,.0f} MB of files")
    print(f"Top three: {query_s:.2f} s, or {whole_s:.2f} s with start-up and imports; {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
