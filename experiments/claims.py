"""The paper's claims, each with the rule by which one comparison bears it out or doesn't."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hpobench.analysis.findings import Findings
from hpobench.analysis.significance import Tests
from hpobench.core.wording import listed

AGREES, PARTLY, DISAGREES = "agrees", "partly agrees", "disagrees"
UNDECIDED, TOO_FEW = "not distinguishable", "too few runs to tell"

COMPARISONS = ("main", "gpt-tables", "lcbench", "taskset")
_ASHA_SETTINGS = ("sensitivity-asha", "sensitivity-asha-lcbench")
SENSITIVITY = (
    *_ASHA_SETTINGS,
    *("sensitivity-bayesopt", "sensitivity-bayesopt-lcbench"),
    *("sensitivity-bohb", "sensitivity-bohb-lcbench", "sensitivity-pbt"),
)
_RECOMMENDED = ("asha", "bayesopt_asha", "pbt")


class Evidence(NamedTuple):
    text: str
    outcome: str


class Claim(NamedTuple):
    studies: tuple[str, ...]
    # None if the comparison lacks what the claim is about.
    judge: Callable[[Findings], Evidence | None]


def random_is_slowest(findings: Findings) -> Evidence | None:
    rivals = [method for method in findings.comparison.methods if method != "random"]
    if findings.comparison.baseline != "random" or not rivals:
        return None
    return _faster([(findings, rival) for rival in rivals])


def early_stopping_matters(findings: Findings) -> Evidence | None:
    comparison = findings.comparison
    races = [
        (Findings(dataclasses.replace(comparison, baseline=without)), stopping)
        for stopping, without in (("asha", "random"), ("bayesopt_asha", "bayesopt"))
        if {stopping, without} <= set(comparison.methods)
    ]
    return _faster(races) if races else None


def recommended_are_competitive(findings: Findings) -> Evidence | None:
    methods = findings.comparison.methods
    present = [method for method in _RECOMMENDED if method in methods]
    if findings.comparison.baseline != "random" or not present:
        return None
    texts, results = [], []
    for method in present:
        beaten_by = [
            other
            for other in methods
            if other != method and any(tests.winner(method, other) == other for tests in _both(findings))
        ]
        faster = findings.speed_tests.winner(method, "random") == method
        texts.append(
            f"{method}: {'faster' if faster else 'not shown to be faster'} than random, "
            f"beaten by {listed(beaten_by) if beaten_by else 'none'}"
        )
        results.append(-1 if set(beaten_by) - set(_RECOMMENDED) else int(faster and not beaten_by))
    return Evidence("; ".join(texts), _outcome(results, findings.speed_tests))


def settings_matter_little(findings: Findings) -> Evidence | None:
    if len(findings.comparison.methods) < 2:
        return None
    means, sds = np.transpose([(thirds.mean[-1], thirds.sd[-1]) for thirds in findings.thirds.values()])
    overlap = (means - sds).max() <= (means + sds).min()
    apart = [sum(bool(pair.winner) for pair in tests.pairs) for tests in _both(findings)]
    ratios = [speed_up.ratio for speed_up in findings.speed_ups.values()]
    text = (
        f"mean final {findings.measure} {means.min():.4g} to {means.max():.4g}"
        + (f", with a mean sd of {sds.mean():.2g}" if np.isfinite(sds).all() else "")
        + f"; speed-up over the first setting {min(ratios):.2f}x to {max(ratios):.2f}x; of "
        f"{len(findings.final_tests.pairs)} pairs, {apart[0]} differ in final loss and {apart[1]} in speed"
    )
    if findings.final_tests.lacking:
        return Evidence(text, TOO_FEW)
    if any(apart):
        return Evidence(text, PARTLY if overlap else DISAGREES)
    return Evidence(text, AGREES if overlap else UNDECIDED)


def grace_period_1_is_best(findings: Findings) -> Evidence | None:
    groups = _by_setting(findings, "grace_period")
    return _group_leads(findings, groups, 1) if 1 in groups and len(groups) > 1 else None


def high_reduction_suits_large(findings: Findings) -> Evidence | None:
    groups = _by_setting(findings, "reduction_factor")
    # The small space has the five hyperparameters of AdamW alone.
    if "n_layer" not in findings.comparison.first_run.config["space"] or len(groups) < 2:
        return None
    return _group_leads(findings, {value: groups[value] for value in (min(groups), max(groups))}, max(groups))


CLAIMS = {
    "random-is-slowest": Claim(COMPARISONS, random_is_slowest),
    "early-stopping": Claim(COMPARISONS, early_stopping_matters),
    "competitive": Claim(COMPARISONS, recommended_are_competitive),
    "settings": Claim(SENSITIVITY, settings_matter_little),
    "grace-period": Claim(_ASHA_SETTINGS, grace_period_1_is_best),
    "reduction-factor": Claim(("sensitivity-asha",), high_reduction_suits_large),
}


def _both(findings: Findings) -> tuple[Tests, Tests]:
    return findings.final_tests, findings.speed_tests


def _result(tests: Tests, favourite: str, other: str) -> int:
    return {favourite: 1, other: -1, None: 0}[tests.winner(favourite, other)]


def _outcome(results: list[int], tests: Tests) -> str:
    """Each result is 1 for the claim, -1 against it, or 0."""
    if min(results) < 0:
        return DISAGREES
    if max(results) > 0:
        return AGREES if min(results) > 0 else PARTLY
    return TOO_FEW if tests.lacking else UNDECIDED


def _faster(races: list[tuple[Findings, str]]) -> Evidence:
    """Whether each method is faster than the baseline of its findings."""
    texts, results = [], []
    for findings, method in races:
        baseline = findings.comparison.baseline
        results.append(_result(findings.speed_tests, method, baseline))
        relation = {1: "faster", -1: "slower", 0: "not distinguishable"}[results[-1]]
        texts.append(f"{method} over {baseline} {findings.speed_ups[method]}, {relation}")
    return Evidence("; ".join(texts), _outcome(results, races[0][0].speed_tests))


def _by_setting(findings: Findings, setting: str) -> dict[float, list[str]]:
    groups = defaultdict(list)
    for label, runs in findings.comparison.tasks[0].runs.items():
        groups[runs[0].config["method"][setting]].append(label)
    return dict(sorted(groups.items()))


def _group_leads(findings: Findings, groups: dict[float, list[str]], favourite: float) -> Evidence:
    named = {f"{value:g}": labels for value, labels in groups.items()}
    first = f"{favourite:g}"
    final, speed = (tests.grouped(named) for tests in _both(findings))
    others = [name for name in named if name != first]
    results = {other: [_result(tests, first, other) for tests in (final, speed)] for other in others}
    words = {1: "better", -1: "worse", 0: "not distinguishable"}
    texts = [
        f"at {name}, mean final {findings.measure} {final.scores[name].mean():.4g}, "
        f"{speed.scores[name].mean():.0%} of the budget to the target"
        for name in named
    ] + [
        f"{first} against {other}: {words[on_loss]} in final loss, {words[on_speed]} in speed"
        for other, (on_loss, on_speed) in results.items()
    ]
    return Evidence("; ".join(texts), _outcome([-1 if -1 in r else max(r) for r in results.values()], final))
