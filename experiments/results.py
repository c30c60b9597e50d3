"""The figures and the generated blocks of the comparison that we reproduce."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from experiments.claims import CLAIMS, COMPARISONS, SENSITIVITY, Claim
from experiments.page import Page, not_run, study_figure, table
from hpobench.analysis.figures.methods import thirds_figure, trials_figure
from hpobench.analysis.figures.style import styles_for
from hpobench.analysis.findings import Findings
from hpobench.analysis.table import Cell, markdown_text
from hpobench.analysis.tables import loss_table, rank_table
from hpobench.core.wording import counted, listed

STUDIES = (*COMPARISONS, *SENSITIVITY, "live", "paper")
# The trainings that give a study its reference line.
_REFERENCES = {"main": ["default"], "paper": ["paper-default"]}
_SPACES = ("small", "large")
# Their numbers are in the page, and their figures in `hpobench report`.
_NOT_DRAWN = [name for name in SENSITIVITY if name.endswith("-lcbench")]


@dataclass
class StudyResults:
    name: str
    # Empty if no run has finished.
    findings: list[Findings]
    unfinished: int

    @property
    def status(self) -> str:
        runs = [run for found in self.findings for task in found.comparison.tasks for run in task]
        if not runs:
            return "has not been run"
        parts = [f"{counted(len(runs), 'run')} finished"]
        if self.unfinished:
            parts.append(f"{self.unfinished:,} not")
        if idle := sum(bool(run.record.get("never_acted")) for run in runs):
            parts.append(f"{idle:,} in which the method never acted as declared")
        if noted := sum(bool(run.notes) for run in runs):
            parts.append(f"{noted:,} with a caution that the study's report spells out")
        return ", ".join(parts)

    @property
    def scales(self) -> str:
        return "; ".join(dict.fromkeys(found.comparison.scale for found in self.findings))


def blocks(page: Page) -> dict[str, str]:
    studies = {name: _read(page, name) for name in STUDIES}
    made = {
        "studies": table(
            ["study", "state", "scale"], [[s.name, s.status, s.scales] for s in studies.values()]
        )
    }
    made |= {name: _claim(claim, studies) for name, claim in CLAIMS.items()}
    for name, study in studies.items():
        comparisons = [found.comparison for found in study.findings if name not in _NOT_DRAWN]
        parts = [page.figure(name, partial(study_figure, name, comparisons) if comparisons else None)]
        if name == "live":
            parts += _clocks(study)
        elif not name.startswith("sensitivity"):
            parts += [_comparison(found) for found in study.findings]
        if name in _REFERENCES:
            parts += _other_measures(page, study)
        made[name] = "\n".join(filter(None, parts)) if study.findings else not_run(name)
    return made


def _read(page: Page, name: str) -> StudyResults:
    collection = page.study(name, *_REFERENCES.get(name, ()))
    searches = [comparison for comparison in collection.comparisons if comparison.first_run.method]
    unfinished = sum(entry.incomplete for entry in collection.left_out)
    return StudyResults(name, list(map(Findings, searches)), unfinished)


def _claim(claim: Claim, studies: dict[str, StudyResults]) -> str:
    rows: list[list[Cell]] = [
        [f"{name}: {found.comparison.title}", found.comparison.scale, evidence.text, evidence.outcome]
        for name in claim.studies
        for found in studies[name].findings
        if (evidence := claim.judge(found))
    ]
    missing = [name for name in claim.studies if not studies[name].findings]
    parts = []
    if rows:
        outcomes = Counter(row[-1] for row in rows).most_common()
        tally = listed(
            f"{outcome} ({count} of {counted(len(rows), 'comparison')})" for outcome, count in outcomes
        )
        parts += [f"**Our evidence: {tally}.**\n", table(["study", "scale", "evidence", "outcome"], rows)]
    elif len(missing) < len(claim.studies):
        parts.append("The runs that have finished don't bear on this claim.\n")
    return "\n".join([*parts, not_run(*missing)] if missing else parts)


def _comparison(found: Findings) -> str:
    comparison = found.comparison
    shown = loss_table(found) if len(comparison.tasks) == 1 else rank_table(found)
    return (
        f"{markdown_text(f'{comparison.title}: {comparison.scale}. {shown.caption}')}\n\n{shown.markdown()}"
    )


def _other_measures(page: Page, study: StudyResults) -> list[str]:
    """The paper's figures of the spread at each third, and of trials and their steps."""
    parts = []
    by_space = {found.comparison.first_run.config["space_name"]: found for found in study.findings}
    for space in _SPACES:
        for measure in "thirds", "trials":
            draw = partial(_measure_figure, measure, by_space[space]) if space in by_space else None
            parts.append(page.figure(f"{study.name}-{space}-{measure}", draw))
    return parts


def _measure_figure(measure: str, found: Findings) -> Figure:
    comparison, styles = found.comparison, styles_for(found.comparison.methods)
    figure = thirds_figure(found, styles) if measure == "thirds" else trials_figure(comparison, styles)
    figure.suptitle(f"{comparison.subject}, {comparison.seeds}", x=0.01, ha="left")
    return figure


def _clocks(study: StudyResults) -> list[str]:
    by_clock = {found.comparison.first_run.record["clock"]: found for found in study.findings}
    if len(study.findings) != 2 or set(by_clock) != {"wall", "virtual"}:
        return ["It takes one set of finished runs on each clock to compare them.\n"]
    live, virtual = by_clock["wall"], by_clock["virtual"]
    rows: list[list[Cell]] = []
    for method in (method for method in live.thirds if method in virtual.thirds):
        on_ray, on_sim = live.thirds[method], virtual.thirds[method]
        gaps, spreads = np.abs(on_ray.mean - on_sim.mean), np.maximum(on_ray.sd, on_sim.sd)
        for third, share in enumerate(("1/3", "2/3", "end")):
            gap, sd = gaps[third], spreads[third]
            within = "n/a" if np.isnan(gap + sd) else "yes" if gap <= sd else "no"
            values = [values[third] for values in (*on_ray, *on_sim)]
            rows.append([method, share, *values, within])
    columns = [
        "method",
        "at",
        "live mean",
        "live sd",
        "virtual mean",
        "virtual sd",
        "gap within the larger sd",
    ]
    scales = f"Live: {live.comparison.scale}. Virtual: {virtual.comparison.scale}.\n"
    return [scales, table(columns, rows)]
