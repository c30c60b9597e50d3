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

_PIECE_ELEMENTS = 1 << 21  # in a piece's widest activation, for each thread
_MOST_THREADS_COUNTED = 4  # pieces grow no further, which bounds memory


class CpuEngine:
    def __init__(self, model: GPT, optimiser: AdamW, text: np.ndarray, dropout: float) -> None:
        prepare_process()
        self.dropout = dropout
        self._model, self._optimiser = model, optimiser
        shape = model.shape
        widest = max(4 * shape.n_embd, shape.n_head * shape.block_size, shape.vocabulary)
        elements = _PIECE_ELEMENTS * min(torch.get_num_threads(), _MOST_THREADS_COUNTED)
        self.most_windows = max(1, elements // (widest * shape.block_size))
        self._windows = np.lib.stride_tricks.sliding_window_view(text, shape.block_size + 1)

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
        batch_size = len(starts)
        token_count = batch_size * model.shape.block_size
        pieces = -(-batch_size // self.most_windows)
        for index in range(pieces):
            piece = starts[batch_size * index // pieces : batch_size * (index + 1) // pieces]
            windows = torch.from_numpy(self._windows[piece].astype(np.int64))
            ops = CpuOps(self.dropout, bits)
            logits = model.logits(ops, windows[:, :-1])
            # Cross-entropy's gradient is the predicted distribution less the one-hot target.
            grad = logits.softmax(-1, dtype=torch.float32)
            grad.scatter_(1, windows[:, 1:].reshape(-1, 1), -1.0, reduce="add")
            ops.backward(grad.mul_(1 / token_count).to(model.dtype))
            if index == 0:
                model.master_grad.copy_(model.working_grad)
            else:
                model.master_grad.add_(model.working_grad)
