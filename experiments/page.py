"""What the parts of docs/results.md share: reading a study, figures, tables and generated blocks."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from hpobench.analysis.collection import Collection, collect
from hpobench.analysis.comparison import Comparison
from hpobench.analysis.figures.curves import across_tasks_figure, best_so_far_figure
from hpobench.analysis.figures.style import drawing, saved, styles_for
from hpobench.analysis.table import Cell, Table
from hpobench.core.errors import InputError
from hpobench.core.files import replacing
from hpobench.core.schema import STUDY_FILE
from hpobench.core.wording import listed

_BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


@dataclass(frozen=True)
class Page:
    # Holds studies/ and figures/.
    results: Path
    # Links start from here.
    folder: Path

    def study(self, name: str, *others: str) -> Collection:
        """`others` name the studies that give it a reference line or rivals."""
        folders = [self.results / "studies" / each for each in (name, *others)]
        if not (folders[0] / STUDY_FILE).exists():
            return Collection([], [])
        return collect([folder for folder in folders if (folder / STUDY_FILE).exists()])

    def figure(self, name: str, draw: Callable[[], Figure] | None) -> str:
        """Its Markdown. With nothing to draw the old files go, so that no figure outlives its evidence."""
        paths = [self.results / "figures" / f"{name}.{kind}" for kind in ("png", "pdf")]
        if draw is None:
            for path in paths:
                path.unlink(missing_ok=True)
            return ""
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        with drawing():
            figure = draw()
            for path in paths:
                with replacing(path) as scratch:
                    scratch.write_bytes(saved(figure, path.suffix[1:]))
        return f"![{name}]({Path(os.path.relpath(paths[0], self.folder)).as_posix()})\n"


def study_figure(name: str, comparisons: list[Comparison]) -> Figure:
    """Across tasks if there are several, and otherwise a panel for each comparison."""
    styles = styles_for(dict.fromkeys(method for c in comparisons for method in c.methods))
    widest = max(comparisons, key=lambda comparison: len(comparison.tasks))
    if len(widest.tasks) > 1:
        figure = across_tasks_figure(widest, styles)
        figure.suptitle(f"{name}: {widest.scale}", x=0.01, ha="left")
        return figure
    subjects = [c.subject for c in comparisons]
    clocks = [f"{c.first_run.record['clock']} clock" for c in comparisons]
    distinct = (names for names in (subjects, clocks) if len(set(names)) == len(names))
    names = next(distinct, [c.title for c in comparisons])
    panels = [(f"{title}, {c.seeds}", c.tasks[0]) for title, c in zip(names, comparisons, strict=True)]
    figure = best_so_far_figure(panels, styles)
    if names is clocks:
        # The same searches, so the same scale.
        lows, highs = zip(*(axes.get_ylim() for axes in figure.axes), strict=True)
        for axes in figure.axes:
            axes.set_ylim(min(lows), max(highs))
    return figure


def table(columns: list[str], rows: list[list[Cell]]) -> str:
    return Table("", "", "", columns, rows).markdown()


def not_run(*names: str) -> str:
    return f"{listed(f'`{name}`' for name in names)} {'has' if len(names) == 1 else 'have'} not been run.\n"


def fill(page: Path, generated: dict[str, str]) -> str:
    def replace(block: re.Match[str]) -> str:
        if block[2] not in generated:
            raise InputError(f"{page} has a marker for {block[2]}, which nothing generates.")
        return f"{block[1]}{generated[block[2]]}\n{block[3]}"

    return _BLOCK.sub(replace, page.read_text(encoding="utf-8"))
