"""How a trial is trained and scored, apart from the hyperparameters that are searched."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class TrainerSettings:
    eval_chars: int | None = None  # validation characters scored at each evaluation; None scores all
    device: str = "cpu"  # "cpu" or "cuda"
    precision: str = "auto"  # "auto", "bf16" or "fp32"
    warmup_steps: int = 0
    cosine_steps: int | None = None  # the step at which cosine decay ends; None keeps the rate constant
    final_lr_fraction: float = 0.1
    clip: float | None = None  # the largest gradient norm let through
    decay_matrices_only: bool = True  # LayerNorm gains are not decayed, as in nanoGPT
    cuda_graph: bool = False

    def lr_fraction(self, step: int) -> float:
        """The share of the learning rate used at `step`, which counts from 0."""
        if step < self.warmup_steps:
            return (step + 1) / (self.warmup_steps + 1)
        if self.cosine_steps is None:
            return 1.0
        if step >= self.cosine_steps:
            return self.final_lr_fraction
        progress = (step - self.warmup_steps) / (self.cosine_steps - self.warmup_steps)
        return self.final_lr_fraction + (1 - self.final_lr_fraction) * (1 + math.cos(math.pi * progress)) / 2
