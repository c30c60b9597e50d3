"""AdamW on the model's flat buffer."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hpobench.tasks.gpt.model import GPT


@dataclass
class AdamW:
    """Calls the kernel behind `torch.optim.AdamW(fused=True)` directly.

    That class imports the compiler on first use, which takes seconds, and its saved state holds
    hyperparameters, which would overwrite those that population-based training has just mutated.
    """

    model: GPT
    lr: float
    beta1: float
    beta2: float
    eps: float
    weight_decay: float
    decay_matrices_only: bool
    clip: float | None

    def __post_init__(self) -> None:
        model = self.model
        self.first_moment = torch.zeros_like(model.master)
        self.second_moment = torch.zeros_like(model.master)
        self.updates = torch.zeros((), device=model.device)
        buffers = (model.master, model.master_grad, self.first_moment, self.second_moment)
        self._matrices = [[buffer[: model.gains_start]] for buffer in buffers]
        self._gains = [[buffer[model.gains_start :]] for buffer in buffers]

    def update(self, lr: float | Tensor) -> None:
        """Apply `model.master_grad` at this step's rate. Nothing here waits for a GPU."""
        if self.clip is not None:
            grad = self.model.master_grad
            grad.mul_((self.clip / (torch.linalg.vector_norm(grad) + 1e-6)).clamp_(max=1.0))
        self.updates.add_(1)
        gain_decay = 0.0 if self.decay_matrices_only else self.weight_decay
        for (weights, grads, first, second), decay in (
            (self._matrices, self.weight_decay),
            (self._gains, gain_decay),
        ):
            torch._fused_adamw_(
                weights,
                grads,
                first,
                second,
                [],
                [self.updates],
                lr=lr,
                beta1=self.beta1,
                beta2=self.beta2,
                weight_decay=decay,
                eps=self.eps,
                amsgrad=False,
                maximize=False,
            )
        self.model.refresh_working_copy()
