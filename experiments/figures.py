"""Redraw results/figures and the tables of docs/results.md from the finished runs in results/studies."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import joblib

from experiments import results as comparison
from experiments.meta import results as meta
from experiments.page import Page, fill
from experiments.thaw import results as thaw
from experiments.transfer import results as transfer
from hpobench.core.errors import HpobenchError
from hpobench.core.files import write_text

ROOT = Path(__file__).resolve().parents[1]
# The slowest first.
_PARTS = comparison.blocks, transfer.blocks, thaw.blocks, meta.blocks


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "results", help="holds studies/ and figures/")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "results.md")
    parser.add_argument("--jobs", type=int, default=min(len(_PARTS), joblib.cpu_count()))
    options = parser.parse_args(arguments)
    page = Page(options.results, options.page.parent)
    parts = joblib.Parallel(options.jobs)(joblib.delayed(part)(page) for part in _PARTS)
    blocks = {name: text for part in parts for name, text in part.items()}
    write_text(options.page, fill(options.page, blocks))
    figures = options.results / "figures"
    print(f"{figures} has {len(list(figures.glob('*.png')))} figures, and {options.page} is up to date.")


if __name__ == "__main__":
    try:
        main()
    except HpobenchError as error:
        sys.exit(f"error: {error}")
