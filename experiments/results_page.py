"""The generated blocks of docs/results.md."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from experiments.claims import CLAIMS, Claim
from hpobench.analysis.findings import Findings
from hpobench.analysis.table import Cell, Table, markdown_text
from hpobench.analysis.tables import loss_table, rank_table
from hpobench.core.errors import InputError
from hpobench.core.wording import counted, listed

_BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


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


def blocks(studies: dict[str, StudyResults], figures: dict[str, str]) -> dict[str, str]:
    """`figures` has the link to each study's figure."""
    made = {
        "studies": _table(
            ["study", "state", "scale"], [[s.name, s.status, s.scales] for s in studies.values()]
        )
    }
    made |= {name: _claim(claim, studies) for name, claim in CLAIMS.items()}
    for name, study in studies.items():
        parts = [f"![{name}]({figures[name]})\n"] if name in figures else []
        if name == "live":
            parts += _clocks(study)
        elif not name.startswith("sensitivity"):
            parts += [_comparison(found) for found in study.findings]
        made[name] = "\n".join(parts) if study.findings else _not_run([name])
    return made


def fill(page: Path, generated: dict[str, str]) -> str:
    def replace(block: re.Match[str]) -> str:
        if block[2] not in generated:
            raise InputError(f"{page} has a marker for {block[2]}, which nothing generates.")
        return f"{block[1]}{generated[block[2]]}\n{block[3]}"

    return _BLOCK.sub(replace, page.read_text(encoding="utf-8"))


def _table(columns: list[str], rows: list[list[Cell]]) -> str:
    return Table("", "", "", columns, rows).markdown()


def _not_run(names: list[str]) -> str:
    return f"{listed(f'`{name}`' for name in names)} {'has' if len(names) == 1 else 'have'} not been run.\n"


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
        parts += [f"**Our evidence: {tally}.**\n", _table(["study", "scale", "evidence", "outcome"], rows)]
    elif len(missing) < len(claim.studies):
        parts.append("The runs that have finished don't bear on this claim.\n")
    return "\n".join([*parts, _not_run(missing)] if missing else parts)


def _comparison(found: Findings) -> str:
    comparison = found.comparison
    table = loss_table(found) if len(comparison.tasks) == 1 else rank_table(found)
    return (
        f"{markdown_text(f'{comparison.title}: {comparison.scale}. {table.caption}')}\n\n{table.markdown()}"
    )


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
    return [scales, _table(columns, rows)]
