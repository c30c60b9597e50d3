"""Figures, tables, a page and a verdict, from finished runs.

  hpobench report DIR... [out=DIR] [baseline=LABEL]

Each DIR is a run, a study, or a folder with any number of them.

  out=DIR          by default DIR/report, or ./report if there are several DIRs
  baseline=LABEL   the method that speed-ups are measured against; by default random search
"""

from hpobench.cli.arguments import parser_for, split_paths
from hpobench.core.errors import InputError, choices_hint

_KEYS = ("out", "baseline")


def main(arguments: list[str]) -> None:
    options = parser_for("report", __doc__, config_dir=False).parse_intermixed_args(arguments)
    folders, words = split_paths(options.words, _KEYS)
    settings = dict(word.split("=", 1) for word in words)
    for key, value in settings.items():
        if key not in _KEYS:
            raise InputError(f"{key}={value} is neither a folder nor a known key. {choices_hint(key, _KEYS)}")
        if not value:
            raise InputError(f"{key}= needs a value.")
    from hpobench.api import report

    made = report(*folders, **settings)
    print(f"{made.verdict}\n\nThe page, with figures/ and tables/ beside it: {made.page}")
