"""thaw's figures, and its generated blocks of docs/results.md."""

from functools import partial
from pathlib import Path

from experiments.page import Page, not_run, study_figure, table
from hpobench.analysis.comparison import Comparison
from hpobench.analysis.significance import Tests, final_loss_score
from hpobench.analysis.speed_up import speed_ups
from hpobench.analysis.table import Cell, markdown_text

STUDIES = sorted(f"thaw-{path.stem}" for path in Path(__file__).parent.glob("*.yaml"))
OURS = "thaw"
# Studies whose runs serve as rivals, since they are too costly to repeat.
_RIVALS = {"thaw-gpt": ["main"], "thaw-gpt-small-space": ["main"]}


def blocks(page: Page) -> dict[str, str]:
    made = {}
    for name in STUDIES:
        # A study that has only begun may lack thaw, or anything to hold it against.
        comparisons = page.study(name, *_RIVALS.get(name, ())).comparisons
        found = [c for c in comparisons if OURS in c.methods and len(c.methods) > 1]
        drawn = found and not name.endswith(("ablations", "cqr"))
        figure = page.figure(name, partial(study_figure, name, found) if drawn else None)
        made[name] = "\n".join(filter(None, [figure, *map(_speed_ups, found)])) or not_run(name)
    return made


def _speed_ups(comparison: Comparison) -> str:
    """A row for each rival, and a column for each form of thaw. Without rivals, the other forms are rows."""
    forms = [m for m in comparison.methods if comparison.runs(m)[0].config["method"]["name"] == OURS]
    rivals = [method for method in comparison.methods if method not in forms]
    if not rivals:
        forms, rivals = [OURS], [form for form in forms if form != OURS]
    tests = Tests.on(comparison, final_loss_score(comparison), control=OURS)
    rows: list[list[Cell]] = []
    for rival in rivals:
        over = speed_ups(comparison, rival)
        verdict = {OURS: "lower", rival: "higher", None: "not distinguishable"}[tests.winner(OURS, rival)]
        cells = [str(over[form]).replace("95% interval ", "") for form in forms]
        missed = f"{over[OURS].missed} of {over[OURS].runs}"
        rows.append([rival, *cells, missed, "too few runs to tell" if tests.lacking else verdict])
    columns = ["speed-up over", *forms, "thaw's misses", "thaw's final loss"]
    return f"{markdown_text(f'{comparison.title}: {comparison.scale}.')}\n\n{table(columns, rows)}"
