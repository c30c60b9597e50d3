"""The meta-dataset's figures, and its generated blocks of docs/results.md."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from experiments.meta import figures
from experiments.meta.figures import TOP_FEATURES, Outcome
from experiments.meta.pools import digest
from experiments.page import Page, not_run, table
from hpobench.analysis.table import Cell
from hpobench.core.wording import counted, duration, listed
from hpobench.meta import NisekoContext, get_context
from hpobench.meta.primitives import SLOTS
from hpobench.meta.stored import META_FILE

# From the supplement of Shang, Zgraggen, Eichmann and Kraska (2019), as it lists them.
_PAPER_FEATURES = (
    *("LogInverseDatasetRatio (0.211)", "ClassEntropy (0.115)", "ClassProbabilitySTD (0.121)"),
    *("RatioNominalToNumerical (0.097)", "ClassProbabilityMean (0.083)"),
)
_PAPER_HALVING = {"successive halving": "2.0", "doubled random search": "2.3", "random search": "1.9"}
_PAPER_EXPLORATION = {"Q-learning": "2.10", "epsilon-greedy": "2.15", "random search": "1.75"}
_SIDES = ["", "ours", "the paper's"]


def blocks(page: Page) -> dict[str, str]:
    results = page.results
    context = get_context(results / "meta") if (results / "meta" / META_FILE).exists() else None
    made = {"meta-collection": _collection(context) if context else "No meta-dataset has been collected.\n"}
    source = digest(context) if context else None
    for name, tables in (("prediction", _prediction), ("halving", _halving), ("exploration", _exploration)):
        stored = results / "meta-studies" / f"{name}.json"
        outcome = json.loads(stored.read_text(encoding="utf-8")) if stored.exists() else None
        figure = page.figure(f"meta-{name}", outcome and partial(getattr(figures, name), outcome))
        if outcome is None:
            made[f"meta-{name}"] = not_run(name)
            continue
        stale = ["**The meta-dataset has changed since this study ran.**\n"] * (outcome["source"] != source)
        made[f"meta-{name}"] = "\n".join([*stale, *tables(outcome), figure])
    return made


def _collection(context: NisekoContext) -> str:
    datasets = context.list_datasets()
    drawn, usable, failures = Counter[str](), Counter[str](), defaultdict(Counter[str])
    for dataset in datasets:
        usable.update(pipeline.model for pipeline in dataset.get_pipelines())
        for pipeline in dataset.get_pipelines(clean=False):
            drawn[pipeline.model] += 1
            if pipeline.failure:
                failures[pipeline.failure.partition(":")[0]][pipeline.model] += 1
    classifying = len(context.list_datasets("CLASSIFICATION"))
    capped = sum(sum(dataset.provenance.rows) < dataset.num_instances for dataset in datasets)
    kinds = [f"{kind}: {_share(models.total(), drawn.total())}" for kind, models in sorted(failures.items())]
    summary: list[list[Cell]] = [
        ["datasets: classification, regression", f"{classifying}, {len(datasets) - classifying}", "220, 80"],
        ["datasets whose rows were capped", str(capped), "not stated"],
        ["pipelines drawn", f"{drawn.total():,}", "5,274,555"],
        ["usable", _share(usable.total(), drawn.total()), "not stated"],
        ["cut short, by cause", "; ".join(kinds) or "none", "not stated"],
    ]
    by_model: list[list[Cell]] = [
        [
            model,
            drawn[model],
            _share(usable[model], drawn[model]),
            failures["time"][model],
            failures["error"][model],
        ]
        for model in SLOTS["model"]
        if drawn[model]
    ]
    return "\n".join(
        [table(_SIDES, summary), table(["model", "drawn", "usable", "out of time", "raised"], by_model)]
    )


def _prediction(outcome: Outcome) -> list[str]:
    ours = [f"{name} ({value:.3f})" for name, value in list(outcome["importances"].items())[:TOP_FEATURES]]
    rows: list[list[Cell]] = [
        ["datasets", f"{len(outcome['wins'])}, in {outcome['families']} families", "220"],
        ["XGBoost beats the average on", str(sum(outcome["wins"].values())), "not stated"],
        ["accuracy", _interval(outcome["accuracy"], ".1%"), "89.5%"],
        ["naive accuracy", _interval(outcome["naive"], ".1%"), "68.6%"],
        ["difference", _interval(outcome["gain"], "+.1%"), "+20.9%"],
        *([f"meta-feature {n + 1}", *pair] for n, pair in enumerate(zip(ours, _PAPER_FEATURES, strict=True))),
    ]
    parts = [table(_SIDES, rows)]
    if missing := outcome["without_xgboost"]:
        parts.append(f"Left out, since no XGBoost pipeline finished in time: {listed(missing)}.\n")
    return parts


def _halving(outcome: Outcome) -> list[str]:
    leads = outcome["leads"]
    sizes = [[outcome["rows"][name] for name in leads if sign * leads[name] > 0] for sign in (-1, 1)]
    medians = " and ".join(f"{statistics.median(rows):,.0f}" if rows else "n/a" for rows in sizes)
    rows: list[list[Cell]] = [
        *_ranks(outcome["methods"], _PAPER_HALVING, ""),
        ["halving loses to random search on", _of(len(sizes[0]), len(leads)), _of(57, 300)],
        ["median rows where it loses, and where it wins", medians, "it loses on small datasets"],
        ["time", _time(outcome, f"{outcome['repeats']:,} repeats"), "within 60 min"],
    ]
    return [table(_SIDES, rows)]


def _exploration(outcome: Outcome) -> list[str]:
    *earlier, last = outcome["methods"]
    rows: list[list[Cell]] = [
        *_ranks(outcome["methods"][last], _PAPER_EXPLORATION, f" after {last} pulls"),
        ["random search is best on", _of(outcome["random_is_best"], outcome["datasets"]), _of(48, 300)],
        [
            "time",
            _time(outcome, f"{counted(outcome['folds'], 'agent')}, {outcome['repeats']} repeats"),
            "within 90 min",
        ],
    ]
    sooner: list[list[Cell]] = [
        [int(pulls), *(_interval(found["rank"], ".2f") for found in outcome["methods"][pulls].values())]
        for pulls in earlier
    ]
    return [table(_SIDES, rows), table(["mean rank after pulls", *outcome["methods"][last]], sooner)]


def _ranks(methods: Outcome, paper: dict[str, str], when: str) -> list[list[Cell]]:
    *others, control = methods
    rows: list[list[Cell]] = [
        [f"mean rank{when}: {method}", _interval(found["rank"], ".2f"), paper[method]]
        for method, found in methods.items()
    ]
    for method in others:
        theirs = float(paper[method]) - float(paper[control])
        rows.append(
            [f"{method} over {control}", _interval(methods[method]["lead"], "+.2f"), f"{theirs:+.2f}"]
        )
    return rows


def _time(outcome: Outcome, work: str) -> str:
    return f"{duration(outcome['cpu_s'])} of CPU time ({work}; {outcome['cpu']})"


def _interval(values: Sequence[float], form: str) -> str:
    mean, low, high = (format(value, form) for value in values)
    return f"{mean} ({low} to {high})"


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})"


def _of(part: int, whole: int) -> str:
    return f"{part} of {whole} datasets ({part / whole:.0%})"
