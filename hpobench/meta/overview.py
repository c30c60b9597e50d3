"""What `hpobench meta` prints about a meta-dataset, or about one of its datasets."""

import shlex
from collections import Counter
from collections.abc import Sequence

from hpobench.core.wording import counted, listed, one_line, setting
from hpobench.meta.pipeline import NisekoPipeline
from hpobench.meta.query import NisekoDataset


def print_datasets(datasets: Sequence[NisekoDataset]) -> None:
    lines = [("dataset", "task", "rows", "columns", "pipelines", "usable", "best score", "by")]
    drawn, usable = 0, 0
    failures: Counter[str] = Counter()
    for dataset in datasets:
        everything, ranked = dataset.get_pipelines(clean=False), dataset.get_pipelines("performance")
        drawn, usable = drawn + len(everything), usable + len(ranked)
        failures += _failures(everything)
        sizes = (dataset.num_instances, dataset.num_features, len(everything), len(ranked))
        best = (f"{ranked[0].score:.4g}", ranked[0].model) if ranked else ("none", "")
        lines.append((dataset.dataset_id, dataset.task_type.lower(), *(f"{n:,}" for n in sizes), *best))  # type: ignore[arg-type]
    _print_columns(lines)
    print(f"\n{counted(len(datasets), 'dataset')}, {_tally(drawn, usable, failures)}")


def print_dataset(dataset: NisekoDataset, folder: str, top: int) -> None:
    print(f"Dataset: {one_line(dataset.dataset_id)}")
    dataset.show_stats()
    training, validation, test = dataset.provenance.rows
    cap = f", of {dataset.num_instances:,}" if training + validation + test < dataset.num_instances else ""
    print(f"\nTarget: {one_line(dataset.provenance.target)}")
    print(f"Rows: {training:,} to train, {validation:,} to validate and {test:,} to test{cap}")
    everything, ranked = dataset.get_pipelines(clean=False), dataset.get_pipelines("performance")
    print(_tally(len(everything), len(ranked), _failures(everything)))
    if ranked[:top]:
        measure = "accuracy" if dataset.task_type == "CLASSIFICATION" else "negative mean squared error"
        print(f"\nThe best, by {measure} on the test rows:")
        lines = [("pipeline", "score", "validation error", "steps")]
        lines += [
            (p.pipeline_id, f"{p.score:.4g}", f"{p.pipeline_runs[-1].error:.4g}", _steps(p))
            for p in ranked[:top]
        ]
        _print_columns(lines)
    words = ["hpobench", "run", "task=table", f"task.path={folder}", f"task.name={dataset.dataset_id}"]
    print("\nReplay:", one_line(shlex.join([*words, "backend=sim"])))


def _failures(pipelines: Sequence[NisekoPipeline]) -> Counter[str]:
    return Counter(p.failure.partition(":")[0] for p in pipelines if p.failure)


def _tally(drawn: int, usable: int, failures: Counter[str]) -> str:
    text = f"{counted(drawn, 'pipeline')}, {usable:,} usable."
    if failures:
        text += f" Cut short: {listed(f'{n:,} ({one_line(kind)})' for kind, n in failures.most_common())}."
    if outliers := drawn - usable - failures.total():
        text += f" With ten times the median error or more: {outliers:,}."
    return text


def _steps(pipeline: NisekoPipeline) -> str:
    *preprocessing, model = pipeline.steps
    settings = ", ".join(setting(name, value) for name, value in model.hyperparameters.items())
    return " > ".join([*(step.primitive for step in preprocessing), f"{model.primitive}({settings})"])


def _print_columns(lines: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(one_line(cell).ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
