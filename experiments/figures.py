"""Redraw results/figures and the tables of docs/results.md from the finished runs in results/studies."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from experiments.claims import COMPARISONS, SENSITIVITY
from experiments.results_page import StudyResults, blocks, fill
from hpobench.analysis.collection import collect
from hpobench.analysis.figures.curves import across_tasks_figure, best_so_far_figure
from hpobench.analysis.figures.style import drawing, saved, styles_for
from hpobench.analysis.findings import Findings
from hpobench.core.errors import HpobenchError
from hpobench.core.files import replacing, write_text
from hpobench.core.schema import STUDY_FILE

ROOT = Path(__file__).resolve().parents[1]
STUDIES = (*COMPARISONS, *SENSITIVITY, "live", "paper")
# The trainings that give a study its reference line.
_REFERENCES = {"main": "default", "paper": "paper-default"}
# Their numbers are in the page, and their figures in `hpobench report`.
_NOT_DRAWN = [name for name in SENSITIVITY if name.endswith("-lcbench")]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "results", help="holds studies/ and figures/")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "results.md")
    options = parser.parse_args(arguments)
    studies, links = {}, {}
    for name in STUDIES:
        studies[name] = study = read(options.results / "studies", name)
        print(f"{name}: {study.status}" + f" ({study.scales})" * bool(study.findings))
        if drawn := redraw(study, options.results / "figures"):
            links[name] = Path(os.path.relpath(drawn, options.page.parent)).as_posix()
    write_text(options.page, fill(options.page, blocks(studies, links)))
    print(f"Drew {len(links)} of the studies in {options.results / 'figures'}, and updated {options.page}.")


def read(parent: Path, name: str) -> StudyResults:
    if not (parent / name / STUDY_FILE).exists():
        return StudyResults(name, [], 0)
    folders = [parent / name]
    if name in _REFERENCES and (parent / _REFERENCES[name] / STUDY_FILE).exists():
        folders.append(parent / _REFERENCES[name])
    collection = collect(folders)
    searches = [comparison for comparison in collection.comparisons if comparison.first_run.method]
    unfinished = sum(entry.incomplete for entry in collection.left_out)
    return StudyResults(name, [Findings(comparison) for comparison in searches], unfinished)


def redraw(study: StudyResults, folder: Path) -> Path | None:
    """A figure whose runs are gone goes too, so that none outlives its evidence."""
    paths = [folder / f"{study.name}.{kind}" for kind in ("png", "pdf")]
    if not study.findings or study.name in _NOT_DRAWN:
        for path in paths:
            path.unlink(missing_ok=True)
        return None
    folder.mkdir(parents=True, exist_ok=True)
    with drawing():
        figure = _figure(study)
        for path in paths:
            with replacing(path) as scratch:
                scratch.write_bytes(saved(figure, path.suffix[1:]))
    return paths[0]


def _figure(study: StudyResults) -> Figure:
    comparisons = [found.comparison for found in study.findings]
    styles = styles_for(dict.fromkeys(method for c in comparisons for method in c.methods))
    widest = max(comparisons, key=lambda comparison: len(comparison.tasks))
    if len(widest.tasks) > 1:
        figure = across_tasks_figure(widest, styles)
        figure.suptitle(f"{study.name}: {widest.scale}", x=0.01, ha="left")
        return figure
    names = [c.subject for c in comparisons]
    if len(set(names)) < len(names):
        names = [
            f"{c.first_run.record['clock']} clock" if study.name == "live" else c.title for c in comparisons
        ]
    panels = [(f"{name}, {c.seeds}", c.tasks[0]) for name, c in zip(names, comparisons, strict=True)]
    figure = best_so_far_figure(panels, styles)
    if study.name == "live":
        # The same searches, so the same scale.
        lows, highs = zip(*(axes.get_ylim() for axes in figure.axes), strict=True)
        for axes in figure.axes:
            axes.set_ylim(min(lows), max(highs))
    return figure


if __name__ == "__main__":
    try:
        main()
    except HpobenchError as error:
        sys.exit(f"error: {error}")
