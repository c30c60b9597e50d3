"""A table of learning curves of any size, otherwise like lcbench's."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

STEPS, AXES = 50, 7


def made_up_table(rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """In long form, with its space."""
    names = [f"x{axis}" for axis in range(AXES)]
    table = pd.DataFrame(random.random((rows, AXES)), columns=names)
    table = table.merge(pd.DataFrame({"step": range(1, STEPS + 1)}), how="cross")
    floor = ((table[names] - 0.3) ** 2).sum(axis=1)
    table["loss"] = floor + table["step"] ** -0.5 + 0.02 * random.random(len(table))
    return table, {name: {"type": "float", "low": 0, "high": 1} for name in names}


def write_made_up_table(folder: Path, rows: int, random: np.random.Generator) -> None:
    """As `task.path` takes it."""
    table, space = made_up_table(rows, random)
    table.assign(task="made-up").to_parquet(folder / "table.parquet")
    (folder / "space.yaml").write_text(yaml.dump(space))
