"""A task whose step is a sleep, so that all else in a run is the harness's overhead."""

import time
from typing import Any

STEP_S = 0.1


class Sleeper:
    def __init__(self, params: dict[str, Any], seed: int) -> None:
        self.x, self.steps = params["x"], 0

    def step(self) -> float:
        time.sleep(STEP_S)
        self.steps += 1
        return self.x + 1 / self.steps
