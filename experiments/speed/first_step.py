"""A task that imports torch and notes when it is built. As a script, a bare Ray Tune search of it."""

import os
import time
from pathlib import Path
from typing import Any

import torch

NOTE = "HPOBENCH_FIRST_STEP"


class FirstStep:
    def __init__(self, params: dict[str, Any], seed: int) -> None:
        self.loss = torch.tensor(params["x"])

    def step(self) -> float:
        with Path(os.environ[NOTE]).open("a") as note:
            print(time.time(), file=note)
        return self.loss.item()


if __name__ == "__main__":
    from experiments.speed.stock_ray import stock_search

    stock_search(
        lambda params: FirstStep(params, 0).step,
        lambda: {"x": 0.5},
        workers=1,
        evaluations=3,
        seconds=0.1,
        tuned=True,
        folder=Path(os.environ[NOTE]).parent,
    )
