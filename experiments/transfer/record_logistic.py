"""Record the task of TNP's paper as a table: logistic regression by SGD, on many classification sets.

    python experiments/transfer/record_logistic.py INDEX.csv results/tables/logistic

The index is that of `hpobench meta collect`. The same command continues an interrupted recording.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hpobench.backends.threads import limited_threads
from hpobench.cli.progress import progress
from hpobench.core.errors import HpobenchError, InputError
from hpobench.core.files import owning
from hpobench.core.space import Params, Space
from hpobench.meta.datasets import Data, Source, load
from hpobench.meta.index_file import read_index
from hpobench.meta.meta_features import meta_features
from hpobench.meta.protocol import fingerprint, split
from hpobench.runs.design import sobol_design
from hpobench.tasks.table.curves import Row
from hpobench.tasks.table.layout import TaskEntry
from hpobench.tasks.table.writer import TaskWriter

SPACE = Space.from_dict(
    {
        "lr": {"type": "float", "low": 2**-6, "high": 1, "log": True},
        "l2": {"type": "float", "low": 0, "high": 1},
        "batch_size": {"type": "int", "low": 20, "high": 2000, "log": True},
        "dropout": {"type": "float", "low": 0, "high": 0.75},
    }
)
EPOCHS, SEED = 20, 0
# Every batch size is a multiple of this, so all configurations can take the rows in the same pieces.
PIECE = 20
_MOST_CATEGORIES = 100


def design(rows: int) -> list[Params]:
    return [
        p | {"batch_size": PIECE * round(p["batch_size"] / PIECE)} for p in sobol_design(SPACE, SEED, rows)
    ]


def train(x: torch.Tensor, y: torch.Tensor, classes: int, configurations: Sequence[Params]) -> torch.Tensor:
    """Each configuration's weights (classes by columns, the bias last), as if it had trained alone.

    They share the order of the rows, and the random numbers from which each makes its dropout masks.
    """
    lr, l2, sizes, dropout = (torch.tensor([p[name] for p in configurations]) for name in SPACE.dimensions)
    lr, dropout = lr[:, None, None], dropout[:, None, None]
    is_weight = torch.arange(x.shape[1] + 1) < x.shape[1]
    kept_share = 1 - dropout * is_weight
    shrinking = 1 - lr * l2[:, None, None] * is_weight
    x, labels = _with_ones(x), torch.eye(classes)[y]
    # Divided by the kept share, which spares a pass over the masked inputs.
    scaled = torch.zeros(len(configurations), classes, x.shape[1])
    gradients, generator = torch.zeros_like(scaled), torch.Generator().manual_seed(SEED)
    for _ in range(EPOCHS):
        order = torch.randperm(len(x), generator=generator)
        lots = torch.rand(x.shape, generator=generator).masked_fill(~is_weight, 1)
        for start in range(0, len(x), PIECE):
            rows, end = order[start : start + PIECE], min(start + PIECE, len(x))
            masked = (lots[rows] >= dropout) * x[rows]
            gradients.baddbmm_((scaled @ masked.mT).softmax(1) - labels[rows].T, masked)
            due = ((end % sizes == 0) | (end == len(x))).nonzero()[:, 0]
            counts = ((end - 1) % sizes[due] + 1)[:, None, None]
            scaled[due] = (
                shrinking[due] * scaled[due] - lr[due] / counts / kept_share[due] ** 2 * gradients[due]
            )
            gradients[due] = 0
    return scaled * kept_share


def error_rates(data: Data, configurations: Sequence[Params]) -> list[float]:
    """On a stratified fifth of the rows, after training on the rest."""
    *parts, held_out = split(data.target, True, SEED, None)
    rows = np.concatenate(parts)
    one_hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore", max_categories=_MOST_CATEGORIES)
    columns = make_column_transformer(
        (SimpleImputer(keep_empty_features=True), ~data.categorical), (one_hot, data.categorical)
    )
    prepared = make_pipeline(columns, StandardScaler()).fit(data.features[rows]).transform(data.features)
    x, y = torch.tensor(prepared, dtype=torch.float32), torch.tensor(data.target)
    weights = train(x[rows], y[rows], int(y.max()) + 1, configurations)
    predicted = (weights @ _with_ones(x[held_out]).T).argmax(1)
    return (predicted != y[held_out]).double().mean(1).tolist()


def record(source: Source, configurations: Sequence[Params], out: Path) -> None:
    writer = TaskWriter(out, SPACE, source.name)
    if writer.entry:
        if len(writer.rows) != len(configurations):
            raise InputError(f"{source.name} in {out} has {len(writer.rows)} rows. Choose another folder.")
        return
    data = load(source)
    losses = error_rates(data, configurations)
    writer.rows = {
        trial: Row(trial, params, [1], [loss], None)
        for trial, (params, loss) in enumerate(zip(configurations, losses, strict=True))
    }
    writer.consolidate()
    features = {
        name.lower(): float(f"{value:.6g}")
        for name, value in meta_features(data).items()
        if math.isfinite(value)
    }
    recipe = {"data_sha256": fingerprint(data.features, data.categorical, data.target), "seed": SEED}
    provenance = {"source": source.credit, "config": recipe | {"epochs": EPOCHS}}
    writer.describe(
        TaskEntry(name=source.name, family=source.family, features=features, provenance=provenance)
    )


def _with_ones(x: torch.Tensor) -> torch.Tensor:
    return torch.cat([x, torch.ones(len(x), 1)], 1)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("index", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, default=256, help="configurations")
    options = parser.parse_args(arguments)
    sources = [source for source in read_index(options.index) if source.task == "classification"]
    if not sources or options.rows < 1:
        raise InputError("There is nothing to record: it takes rows, and sets whose task is classification.")
    configurations = design(options.rows)
    with owning(options.out), limited_threads(1), progress("datasets") as show:
        for done, source in enumerate(sources):
            show(done, len(sources))
            record(source, configurations, options.out)
        show(len(sources), len(sources))


if __name__ == "__main__":
    try:
        main()
    except HpobenchError as error:
        sys.exit(f"error: {error}")
