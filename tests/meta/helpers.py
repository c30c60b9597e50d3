import csv
import itertools
from pathlib import Path

import numpy as np

from hpobench.meta.datasets import Source, load
from hpobench.meta.design import draw_pipelines
from hpobench.meta.sample import Sample

ROOT = Path(__file__).parents[2]
SAMPLES = Path(__file__).with_name("samples")

AWKWARD = ['it\'s "x"', "a,b\\n", "{0} %s", "größe [cm]", "__import__('os')", '"""', "y", "Y"]


def awkward_rows(count=90):
    """Missing cells and targets, a class of one, and constant, empty and free-text columns."""
    random = np.random.RandomState(0)
    rows = []
    for number in range(count):
        a, b = random.normal(size=2).round(4).tolist()
        colour = ["red", "None", "blue, dark", ""][random.randint(4)]
        label = "high" if a + (colour == "red") + random.normal(0, 0.5) > 0.3 else "low"
        amount = round(3 * a + b + random.normal(), 2)
        rows.append([a, "" if number % 7 == 0 else b, colour, 5, f"note {number}", "", label, amount])
    rows[3][6:], rows[5][6] = ["", ""], "rare"
    return rows


def write_csv(path, header, rows, **options):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows([header, *rows])
    return path


def awkward_source(folder, classify):
    path = write_csv(folder / 'it\'s a "file" (1).csv', AWKWARD, awkward_rows())
    return Source("awkward", path, "y" if classify else "Y", drop=["Y" if classify else "y"])


def sample_of(source):
    return Sample.of(load(source), 0, None)


def drawn(sample, count):
    return list(itertools.islice(draw_pipelines(sample), count))


def quick(params):
    """The same pipeline with few trees."""
    return params | {name: 10 for name in params if name.endswith("n_estimators")}
