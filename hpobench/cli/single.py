"""What `hpobench run` and `hpobench train` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hpobench.cli.arguments import parse_overrides, parse_sweeps, parser_for
from hpobench.core.collector import collector_paused


def main_for(command: str, description: str, arguments: list[str]) -> None:
    parser = parser_for(command, description)
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="run every combination, as in seed=0,1,2"
    )
    parser.add_argument("--cfg", action="store_true", help="print the config and stop")
    # Hydra spells it `--cfg job`.
    options = parser.parse_intermixed_args([word for word in arguments if word != "job"])
    if options.multirun:
        from hpobench.cli.study import run_and_show
        from hpobench.runs.study_file import sweep_study

        run_and_show(
            sweep_study(command, parse_sweeps(options.words), options.config_dir), dry_run=options.cfg
        )
    elif options.cfg:
        _print_config(command, parse_overrides(options.words), options.config_dir)
    else:
        _run(command, parse_overrides(options.words), options.config_dir)


def _print_config(command: str, overrides: dict[str, Any], config_dirs: Sequence[Path]) -> None:
    import yaml

    from hpobench.runs.planner import Planner

    print(yaml.safe_dump(Planner(command, config_dirs).config(overrides), sort_keys=False), end="")


def _run(command: str, overrides: dict[str, Any], config_dirs: Sequence[Path]) -> None:
    with collector_paused():
        from hpobench.api import execute_and_plot
        from hpobench.cli.live_view import live_view
        from hpobench.cli.summary import print_heading, print_summary
        from hpobench.runs.single import planned

    with planned(command, overrides, config_dirs) as (plan, out):
        print_heading(plan, overrides)
        try:
            with live_view(plan) as watcher:
                execute_and_plot(plan, out, watcher)
        except KeyboardInterrupt:
            print_summary(plan, overrides, out)
            raise
    print_summary(plan, overrides, out)
