"""Training steps and scoring on a GPU. The host queues work and waits only for an evaluation's total.

Only the graph capture needs CUDA, so the tests also run this engine on a CPU.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from hpobench.tasks.gpt.model import GPT
from hpobench.tasks.gpt.optimiser import AdamW
from hpobench.tasks.gpt.stock_ops import StockOps
from hpobench.tasks.gpt.validation import UNSCORED

_SCORED_AT_ONCE = 1 << 15  # tokens
# Not cuDNN's attention, which builds a plan for each new shape.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_resident: dict[torch.device, tuple[np.ndarray, Tensor]] = {}


class GpuEngine:
    def __init__(
        self,
        model: GPT,
        optimiser: AdamW,
        text: np.ndarray,
        dropout: float,
        bits: np.random.BitGenerator,
        capture: bool = False,
    ) -> None:
        self.dropout = dropout
        self.most_windows = max(1, _SCORED_AT_ONCE // model.shape.block_size)
        self._model, self._optimiser, self._bits, self._capture = model, optimiser, bits, capture
        self._text = _resident_copy(text, model.device)
        self._window = torch.arange(model.shape.block_size + 1, device=model.device)
        self._weights = [parameter.value.requires_grad_() for parameter in model.parameters.values()]
        self._grads = [parameter.grad for parameter in model.parameters.values()]
        # A graph reads its inputs from fixed addresses.
        self._starts = torch.zeros(0, dtype=torch.int64, device=model.device)
        self._rate = torch.zeros((), device=model.device)
        self._graph: torch.cuda.CUDAGraph | None = None

    def train(self, starts: np.ndarray, rates: Sequence[float]) -> None:
        """A step for each rate, on the windows of the text that begin at its row of `starts`."""
        self._starts.resize_(starts.shape[1])
        with _borrowed_generator(self._model.device) as generator, sdpa_kernel(_ATTENTION_KERNELS):
            for batch, rate in zip(self._upload(starts), rates, strict=True):
                self._starts.copy_(batch)
                self._rate.fill_(rate)
                # Fused attention takes no generator of ours. Seeding the device's own from the dropout
                # stream keeps the whole random state on the host, and the same on every device.
                generator.manual_seed(int(self._bits.random_raw()))
                if self._graph is not None:
                    self._graph.replay()
                elif self._capture:
                    self._graph = self._step_and_capture()
                else:
                    self._step()

    def score(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
        """The summed loss of the scored targets."""
        total = torch.zeros((), dtype=torch.float64, device=self._model.device)
        with torch.no_grad(), sdpa_kernel(_ATTENTION_KERNELS):
            for inputs, targets in batches:
                logits = self._model.logits(StockOps(), self._upload(inputs)).float()
                flat_targets = self._upload(targets.ravel())
                total += functional.cross_entropy(
                    logits, flat_targets, ignore_index=UNSCORED, reduction="sum"
                )
        return total.item()

    def _step(self) -> None:
        model = self._model
        windows = self._text[self._starts[:, None] + self._window].long()
        logits = model.logits(StockOps(self.dropout), windows[:, :-1])
        loss = functional.cross_entropy(logits.float(), windows[:, 1:].flatten())
        torch._foreach_copy_(self._grads, torch.autograd.grad(loss, self._weights))
        model.master_grad.copy_(model.working_grad)
        self._optimiser.update(self._rate)

    def _step_and_capture(self) -> torch.cuda.CUDAGraph:
        """Capturing runs nothing, and needs a warm-up on a side stream: the first real step is that."""
        stream = _capture_stream(self._model.device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._step()
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self._step()
        return graph

    def _upload(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if self._model.device.type == "cuda":
            tensor = tensor.pin_memory()  # a copy from pageable memory may wait for the GPU
        return tensor.to(self._model.device, non_blocking=True)


def _resident_copy(text: np.ndarray, device: torch.device) -> Tensor:
    """The text stays on the device from one trial to the next."""
    if device not in _resident or _resident[device][0] is not text:
        indexable = np.uint8 if text.dtype == np.uint8 else np.int32  # PyTorch barely supports wider unsigned
        _resident[device] = text, torch.from_numpy(text.astype(indexable)).to(device)
    return _resident[device][1]


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all trials, since cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)


@contextmanager
def _borrowed_generator(device: torch.device) -> Iterator[torch.Generator]:
    on_gpu = device.type == "cuda"
    generator = torch.cuda.default_generators[device.index] if on_gpu else torch.default_generator
    state = generator.get_state()
    try:
        yield generator
    finally:
        generator.set_state(state)
