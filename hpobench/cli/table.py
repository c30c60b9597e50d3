"""Record, import or list tables of curves to replay.

  hpobench table record [task=shakespeare] [space=small] [budget=auto] rows=N out=DIR
                        [seed=0] [name=NAME] [jobs=N] [cluster=HOST:PORT] [timing=cpu|wall|none]

Run `record` again to resume it, with more rows to extend it, or with another text to add a task.
With reprice=true, it puts the stored rows of a GPT task under a new cost= model, with no training.
"""

import argparse

from hpobench.cli.arguments import parse_overrides, parser_for
from hpobench.cli.wording import counted
from hpobench.core.errors import InputError, choices_hint


def main(arguments: list[str]) -> None:
    parser = parser_for("table", __doc__)
    options = parser.parse_intermixed_args(arguments)
    actions = {"record": _record}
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
