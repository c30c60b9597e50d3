"""Record, import or list tables of curves to replay.

  hpobench table record [task=shakespeare] [space=small] [budget=auto] rows=N out=DIR
                        [seed=0] [name=NAME] [jobs=N] [cluster=HOST:PORT] [timing=cpu|wall|none]
  hpobench table import FILE space=FILE.yaml out=DIR [tasks=tasks.csv] [decimal=point|comma]
                        [metric=loss] [mode=min|max]
  hpobench table import OPTUNA_FILE out=DIR [study=NAME] [metric=OBJECTIVE]
  hpobench table import RAY_FOLDER out=DIR [metric=loss] [mode=min|max]
  hpobench table list [TABLE ...]

Run `record` again to resume it, with more rows to extend it, or with another text to add a task.
With reprice=true, it puts the stored rows of a GPT task under a new cost= model, with no training.
`list` shows the tables that ship, or the tasks and the space of those that it is given.
"""

import argparse
import shlex

from hpobench.cli.arguments import parse_overrides, parser_for, split_paths
from hpobench.core import shipped
from hpobench.core.errors import InputError, choices_hint, validating
from hpobench.core.wording import counted


def main(arguments: list[str]) -> None:
    parser = parser_for("table", __doc__)
    options = parser.parse_intermixed_args(arguments)
    actions = {"record": _record, "import": _import, "list": _list}
    action = options.words.pop(0) if options.words else ""
    if action not in actions:
        raise InputError(f"`hpobench table` needs an action, not {action!r}. {choices_hint(action, actions)}")
    actions[action](options)


def _record(options: argparse.Namespace) -> None:
    from hpobench.cli.progress import progress
    from hpobench.runs.record import record

    overrides = parse_overrides(options.words, ("name", "cluster", "timing"))
    with progress("rows") as show:
        name, rows = record(overrides, options.config_dir, show)
    print(f"{name} has {counted(len(rows), 'row')} in {overrides['out']}.")
    if len(rows) < overrides["rows"]:
        print("The space has no more configurations than that.")
    if errors := [row.error for row in rows if row.error]:
        print(f"{counted(len(errors), 'row')} failed and will replay as diverged. The first: {errors[0]}")


def _import(options: argparse.Namespace) -> None:
    from hpobench.tasks.table.importing import ImportSettings, import_table

    keys = ImportSettings.model_fields
    sources, words = split_paths([word.removeprefix("sqlite:///") for word in options.words], keys)
    if len(sources) != 1:
        raise InputError("Name one source, as in `hpobench table import FILE space=FILE.yaml out=DIR`.")
    given = {key: value for key, _, value in (word.partition("=") for word in words)}
    with validating(""):
        settings = ImportSettings.model_validate({key: value or None for key, value in given.items()})
    notes = import_table(sources[0], settings)
    _describe(str(settings.out), most_tasks=10)
    for note in notes:
        print(f"Note: {note}")


def _list(options: argparse.Namespace) -> None:
    if not (names := options.words or shipped.table_names()):
        print("No table ships with this copy. Make one with `hpobench table record` or `import`.")
    for position, name in enumerate(names):
        if position:
            print()
        _describe(name.removeprefix("task.path="))


def _describe(path_or_name: str, most_tasks: int | None = None) -> None:
    import numpy as np

    from hpobench.tasks.table.store import open_table

    table = open_table(path_or_name)
    names = table.task_names[:most_tasks]
    width = max(map(len, names))
    print(
        f"{path_or_name}: {counted(len(table.task_names), 'task')} over {', '.join(table.space.dimensions)}"
    )
    for name in names:
        curves, family = table.curves(name), table.entries[name].family
        finite = curves.losses[np.isfinite(curves.losses)]
        facts = [
            counted(len(curves), "row"),
            f"up to {counted(int(np.diff(curves.bounds).max()), 'result')} each",
            "no costs" if curves.costs_s is None else "with costs",
            f"best loss {finite.min():.4g}" if len(finite) else "no finite loss",
            *([f"family {family}"] if family else []),
        ]
        print(f"  {name:<{width}}  {', '.join(facts)}")
    if len(names) < len(table.task_names):
        print(f"  and {len(table.task_names) - len(names):,} more")
    task = [] if table.default_task else [f"task.name={names[0]}"]
    print("Replay:", shlex.join(["hpobench", "run", "task=table", f"task.path={path_or_name}", *task]))
