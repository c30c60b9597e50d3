"""Show the methods, spaces, tasks, budgets and backends."""

from hpobench.cli.arguments import parser_for
from hpobench.core.errors import InputError, choices_hint


def main(arguments: list[str]) -> None:
    options = parser_for("list", __doc__).parse_intermixed_args(arguments)
    from hpobench.core.files import read_text, read_yaml
    from hpobench.runs.config import GROUPS, Composer

    composer = Composer("run", options.config_dir)
    for group in [word.removesuffix("s") for word in options.words] or GROUPS:
        if group not in GROUPS:
            raise InputError(f"There is no group {group!r}. {choices_hint(group, GROUPS)}")
        print(f"{group}= (default: {composer.default_choices[group]})")
        for name, path in composer.options(group).items():
            first_line = read_text(path, group).partition("\n")[0]
            comment = first_line.removeprefix("# ") if first_line.startswith("# ") else ""
            print(f"  {name:<15}{read_yaml(path, group).get('summary', comment)}")
        print()
