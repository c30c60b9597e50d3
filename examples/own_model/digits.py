"""A small classifier of handwritten digits, as an hpobench task. One step is one epoch.

hpobench run task=custom task.target=digits.py:Digits task.space=space.yaml
"""

from typing import Any

import torch
from sklearn.datasets import load_digits
from torch import nn

# Loaded once for each worker, not for each trial.
_digits = load_digits()
IMAGES = torch.tensor(_digits.data / 16, dtype=torch.float32)
LABELS = torch.tensor(_digits.target)
TRAINING_ROWS = 1400


class Digits:
    def __init__(self, params: dict[str, Any], seed: int) -> None:
        torch.manual_seed(seed)
        width = params["width"]
        self.batch_size = params["batch_size"]
        self.model = nn.Sequential(nn.Linear(64, width), nn.ReLU(), nn.Linear(width, 10))
        if params["optimiser"] == "sgd":
            self.optimiser = torch.optim.SGD(self.model.parameters(), params["lr"], params["momentum"])
        else:
            self.optimiser = torch.optim.Adam(self.model.parameters(), params["lr"])

    def step(self) -> float:
        for rows in torch.randperm(TRAINING_ROWS).split(self.batch_size):
            self.optimiser.zero_grad()
            nn.functional.cross_entropy(self.model(IMAGES[rows]), LABELS[rows]).backward()
            self.optimiser.step()
        with torch.no_grad():
            logits = self.model(IMAGES[TRAINING_ROWS:])
            return nn.functional.cross_entropy(logits, LABELS[TRAINING_ROWS:]).item()

    # Only methods that pause or clone trials need these two.

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.model.state_dict(), "optimiser": self.optimiser.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load_state_dict(state["optimiser"])
