"""Move the finished runs of each study into compact Parquet files. Nothing is lost.

hpobench pack DIR...
"""

from pathlib import Path

from hpobench.cli.arguments import parser_for
from hpobench.core.errors import InputError
from hpobench.core.wording import counted


def main(arguments: list[str]) -> None:
    words = parser_for("pack", __doc__, config_dir=False).parse_args(arguments).words
    if not words:
        raise InputError("Give the folder of a study, as in: hpobench pack results/runs/compare")
    from hpobench.runs.packing import pack_study

    for folder in (Path(word).expanduser() for word in words):
        moved = pack_study(folder)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"{folder}: packed {counted(moved, 'run')}; the study now takes {size / 1e6:.2f} MB")
