"""Training steps and scoring on a CPU, in pieces small enough for its caches."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch.nn import functional

from hpobench.tasks.gpt.cpu_dropout import WordDropout
from hpobench.tasks.gpt.cpu_ops import CpuOps
from hpobench.tasks.gpt.cpu_runtime import denormals_flushed, prepare_process
from hpobench.tasks.gpt.model import GPT
from hpobench.tasks.gpt.optimiser import AdamW
from hpobench.tasks.gpt.validation import UNSCORED

_PIECE_ELEMENTS = 1 << 21  # in a piece's widest activation, for each thread
_MOST_THREADS_COUNTED = 4  # pieces grow no further, which bounds memory


class CpuEngine:
    def __init__(
        self, model: GPT, optimiser: AdamW, text: np.ndarray, dropout: float, bits: np.random.BitGenerator
    ) -> None:
        prepare_process()
        self.dropout = dropout
        self._model, self._optimiser = model, optimiser
        shape = model.shape
        widest = max(4 * shape.n_embd, shape.n_head * shape.block_size, shape.vocabulary)
        elements = _PIECE_ELEMENTS * min(torch.get_num_threads(), _MOST_THREADS_COUNTED)
        self.most_windows = max(1, elements // (widest * shape.block_size))
        self._windows = np.lib.stride_tricks.sliding_window_view(text, shape.block_size + 1)
        self._word_dropout = WordDropout(dropout, bits)
        self._passes: dict[int, _TrainingPass] = {}  # by size; a batch's pieces have at most two sizes

    def train(self, starts: np.ndarray, rates: Sequence[float]) -> None:
        """A step for each rate, on the windows of the text that begin at its row of `starts`."""
        with torch.inference_mode(), denormals_flushed():
            for batch, rate in zip(starts, rates, strict=True):
                self._find_gradient(batch)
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

    def _find_gradient(self, starts: np.ndarray) -> None:
        model, batch_size = self._model, len(starts)
        pieces = -(-batch_size // self.most_windows)
        for index in range(pieces):
            piece = starts[batch_size * index // pieces : batch_size * (index + 1) // pieces]
            if len(piece) not in self._passes:
                self._passes[len(piece)] = _TrainingPass(model, self._word_dropout, len(piece))
            self._passes[len(piece)].run(self._windows[piece], 1 / (batch_size * model.shape.block_size))
            if index == 0:
                model.master_grad.copy_(model.working_grad)
            else:
                model.master_grad.add_(model.working_grad)


class _TrainingPass:
    """The recorded forward and backward passes for a fixed number of windows."""

    def __init__(self, model: GPT, dropout: WordDropout, windows: int) -> None:
        inputs, targets = torch.empty(2, windows, model.shape.block_size, dtype=torch.int64)
        self._inputs, self._targets, self._target_column = (
            inputs.numpy(),
            targets.numpy(),
            targets.view(-1, 1),
        )
        ops = CpuOps(dropout)
        self._logits = model.logits(ops, inputs)
        forward_length = len(ops.calls)
        ops.backward(self._logits)  # `run` overwrites the logits with their gradient
        self._forward, self._backward = ops.calls[:forward_length], ops.calls[forward_length:]

    def run(self, windows: np.ndarray, token_weight: float) -> None:
        """Leave the gradient of the weighted sum of the tokens' losses in the model's `working_grad`."""
        self._inputs[:], self._targets[:] = windows[:, :-1], windows[:, 1:]
        for call in self._forward:
            call()
        # Cross-entropy's gradient is the predicted distribution less the one-hot target.
        grad = self._logits.softmax(-1, dtype=torch.float32)
        self._logits.copy_(grad.scatter_(1, self._target_column, -1.0, reduce="add").mul_(token_weight))
        for call in self._backward:
            call()
