"""Dropout without a mask: an element is zeroed where a random 16-bit word is at most a threshold."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

_WORD_VALUES = 1 << 16


class WordDropout:
    """Its methods return calls for `CpuOps` to replay at each step."""

    def __init__(self, rate: float, bits: np.random.BitGenerator) -> None:
        dropped_values = min(round(rate * _WORD_VALUES), _WORD_VALUES - 1)
        self.drops_any = dropped_values > 0
        self.scale = torch.tensor(_WORD_VALUES / (_WORD_VALUES - dropped_values))
        self._threshold = dropped_values - _WORD_VALUES // 2 - 1
        self._bits = bits

    def words_for(self, x: Tensor) -> tuple[Tensor, Callable[[], None]]:
        """A buffer with an integer as wide as each element of `x`, and the call that draws it afresh."""
        count, bits = x.numel(), self._bits
        half = count + count % 2  # in bytes
        buffer = torch.empty(half, dtype=torch.int16)
        first_half, second_half = buffer.numpy().view(np.uint8).reshape(2, half)
        narrow = buffer[:count].view(x.shape)
        words = narrow if x.element_size() == 2 else torch.empty(x.shape, dtype=torch.int32)

        def draw() -> None:
            # A word's low byte matters only when its high byte ties with the threshold's. So each fresh
            # byte serves twice, as one word's high byte and another's low byte, and half as many are drawn.
            fresh = bits.random_raw(half // 8 + 1).view(np.uint8)
            first_half[:] = fresh[:half]
            second_half[:] = fresh[1 : half + 1]
            if words is not narrow:
                words.copy_(narrow)

        return words, draw

    def zeroing(self, x: Tensor, words: Tensor, out: Tensor) -> Callable[[], object]:
        """The call that writes `x` to `out` with the dropped elements zeroed, and the others not scaled."""
        # ReLU's gradient kernel compares and zeroes in one pass, and on integers it converts nothing.
        kernel = torch.ops.aten.threshold_backward.grad_input
        return partial(kernel, x.view(words.dtype), words, self._threshold, grad_input=out.view(words.dtype))
