"""Training steps and scoring on a CPU, in pieces small enough for its caches."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch.nn import functional

from hpobench.tasks.gpt.cpu_ops import CpuOps
from hpobench.tasks.gpt.cpu_runtime import denormals_flushed, prepare_process
from hpobench.tasks.gpt.model import GPT
from hpobench.tasks.gpt.optimiser import AdamW
from hpobench.tasks.gpt.validation import UNSCORED

_PIECE_ELEMENTS = 1 << 20  # in a piece's widest activation, for each thread


class CpuEngine:
    def __init__(self, model: GPT, optimiser: AdamW, text: np.ndarray, dropout: float) -> None:
        prepare_process()
        self.dropout = dropout
        self._model, self._optimiser, self._text = model, optimiser, text
        shape = model.shape
        widest = max(4 * shape.n_embd, shape.n_head * shape.block_size, shape.vocabulary)
        self.most_windows = max(1, _PIECE_ELEMENTS * torch.get_num_threads() // (widest * shape.block_size))
        self._window = np.arange(shape.block_size + 1)

    def train(self, starts: np.ndarray, rates: Sequence[float], bits: np.random.BitGenerator) -> None:
        """A step for each rate, on the windows of the text that begin at its row of `starts`."""
        with torch.inference_mode(), denormals_flushed():
            for batch, rate in zip(starts, rates, strict=True):
                self._find_gradient(batch, bits)
                self._optimiser.update(rate)

    def score(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
        """The summed loss of the scored targets."""
        total = 0.0
        with torch.inference_mode(), denormals_flushed():
            for inputs, targets in batches:
                logits = self._model.logits(CpuOps(), torch.from_numpy(inputs)).float()
                flat_targets = torch.from_numpy(targets.ravel())
                loss = functional.cross_entropy(logits, flat_targets, ignore_index=UNSCORED, reduction="sum")
                total += loss.item()
        return total

    def _find_gradient(self, starts: np.ndarray, bits: np.random.BitGenerator) -> None:
        model = self._model
        windows = self._text[starts[:, None] + self._window].astype(np.int64)
        token_count = len(starts) * model.shape.block_size
        for index, piece in enumerate(np.array_split(windows, -(-len(windows) // self.most_windows))):
            ops = CpuOps(self.dropout, bits)
            logits = model.logits(ops, torch.from_numpy(piece[:, :-1]))
            # Cross-entropy's gradient is the predicted distribution less the one-hot target.
            grad = logits.softmax(-1, dtype=torch.float32)
            grad.numpy()[np.arange(len(grad)), piece[:, 1:].ravel()] -= 1
            ops.backward(grad.mul_(1 / token_count).to(model.dtype))
            if index == 0:
                model.master_grad.copy_(model.working_grad)
            else:
                model.master_grad.add_(model.working_grad)
