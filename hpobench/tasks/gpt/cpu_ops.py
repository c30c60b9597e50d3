"""The model's operations for a CPU, each beside its gradient.

Activations are (features, tokens), the transpose of the usual layout. The long axis is then the contiguous
one, so kernels stay vectorised at any width, and splitting heads copies whole rows.

Each operation leaves a closure on a tape, which turns the gradient of its output into that of its input and
writes its weight's gradient into place. A closure may overwrite the gradient that it is given.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from hpobench.tasks.gpt.model import NORM_EPS, Parameter

_aten = torch.ops.aten
_WORD_VALUES = 1 << 16
_INTEGER_LIKE = {torch.bfloat16: torch.int16, torch.float32: torch.int32}
_SAFE_TOTAL = 2.0**60  # far from both ends of the range that bf16 and fp32 share


class CpuOps:
    """One pass over one piece of a batch: for training if given a source of random bits, else for scoring."""

    def __init__(self, dropout: float = 0.0, bits: np.random.BitGenerator | None = None) -> None:
        self._bits = bits
        self._tape: list[Callable[[Tensor], Tensor]] = []
        # A random int16 drops its element when it is at most the threshold.
        self._dropped_values = min(round(dropout * _WORD_VALUES), _WORD_VALUES - 1)
        self._threshold = self._dropped_values - _WORD_VALUES // 2 - 1
        self._scale = _WORD_VALUES / (_WORD_VALUES - self._dropped_values)

    def backward(self, grad: Tensor) -> Tensor:
        while self._tape:
            grad = self._tape.pop()(grad)
        return grad

    def embed(self, tokens: Tensor, by_token: Parameter, by_position: Parameter) -> Tensor:
        self._batch, self._block = tokens.shape
        dtype = by_token.value.dtype
        # With a vocabulary of characters, a product with one-hot columns beats a transposed look-up.
        chosen = torch.zeros(len(by_token.value), tokens.numel(), dtype=dtype)
        chosen.scatter_(0, tokens.reshape(1, -1), 1.0)
        positions = _one_hot_positions(self._batch, self._block, dtype)

        def backward(grad: Tensor) -> Tensor:
            by_token.grad.addmm_(chosen, grad.T)  # on top of what `unembed` wrote: the weight is tied
            torch.mm(positions, grad.T, out=by_position.grad)
            return grad

        self._record(backward)
        return torch.mm(by_token.value.T, chosen).addmm_(by_position.value.T, positions)

    def norm(self, x: Tensor, gain: Parameter) -> Tensor:
        # Batch norm standardises columns, and a column here is one token's features: this is LayerNorm.
        ones = _ones(x.shape[1])
        unit, mean, inverse_std = torch.native_batch_norm(x, ones, None, None, None, True, 0.0, NORM_EPS)
        column = gain.value.unsqueeze(1)

        def backward(grad: Tensor) -> Tensor:
            torch.sum(unit.mul_(grad), 1, out=gain.grad)
            return _aten.native_batch_norm_backward.default(
                grad.mul_(column),
                x,
                ones,
                None,
                None,
                mean,
                inverse_std,
                True,
                NORM_EPS,
                (True, False, False),
            )[0]

        self._record(backward)
        return unit * column

    def linear(self, x: Tensor, weight: Parameter) -> Tensor:
        def backward(grad: Tensor) -> Tensor:
            torch.mm(grad, x.T, out=weight.grad)
            return torch.mm(weight.value.T, grad)

        self._record(backward)
        return torch.mm(weight.value, x)

    def gelu(self, x: Tensor) -> Tensor:
        self._record(lambda grad: _aten.gelu_backward.default(grad, x))
        return torch.nn.functional.gelu(x)

    def dropout(self, x: Tensor) -> Tensor:
        words = self._random_words(x)
        if words is None:
            return x
        self._record(lambda grad: self._drop(grad, words).mul_(self._scale))
        return self._drop(x, words).mul_(self._scale)

    def attend(self, qkv: Tensor, n_head: int) -> Tensor:
        batch, block = self._batch, self._block
        head_size = len(qkv) // (3 * n_head)

        def split_heads(x: Tensor) -> Tensor:
            return x.view(-1, head_size, batch, block).transpose(1, 2).reshape(-1, head_size, block)

        def join_heads(x: Tensor) -> Tensor:
            return x.view(-1, batch, head_size, block).transpose(1, 2).reshape(-1, batch * block)

        heads = split_heads(qkv)
        query, key, value = heads.chunk(3)
        weights = _causal_softmax(query, key)
        words = self._random_words(weights)
        kept = self._drop(weights, words)

        def backward(grad: Tensor) -> Tensor:
            grad = split_heads(grad).mul_(self._scale)
            heads_grad = torch.empty_like(heads)
            query_grad, key_grad, value_grad = heads_grad.chunk(3)
            torch.bmm(grad, kept, out=value_grad)
            weights_grad = self._drop(torch.bmm(grad.mul_(head_size**-0.5).mT, value), words)
            scores_grad = torch._softmax_backward_data(weights_grad, weights, -1, weights.dtype)
            torch.bmm(key, scores_grad.mT, out=query_grad)
            torch.bmm(query, scores_grad, out=key_grad)
            return join_heads(heads_grad)

        self._record(backward)
        # Dropout's scale goes on the output, which is smaller than the weights.
        mixed = torch.bmm(value, kept.mT)
        return join_heads(mixed if words is None else mixed.mul_(self._scale))

    def residual(self, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        branch_start = len(self._tape)
        y = branch(x)
        branch_tape = self._tape[branch_start:]
        del self._tape[branch_start:]

        def backward(grad: Tensor) -> Tensor:
            # A branch ends in dropout or a linear map, and neither overwrites the gradient.
            branch_grad = grad
            while branch_tape:
                branch_grad = branch_tape.pop()(branch_grad)
            return branch_grad.add_(grad)

        self._record(backward)
        return y.add_(x)

    def unembed(self, x: Tensor, by_token: Parameter) -> Tensor:
        def backward(grad: Tensor) -> Tensor:
            torch.mm(grad.T, x.T, out=by_token.grad)
            return torch.mm(by_token.value.T, grad.T)

        self._record(backward)
        return torch.mm(x.T, by_token.value.T)

    def _record(self, backward: Callable[[Tensor], Tensor]) -> None:
        if self._bits is not None:
            self._tape.append(backward)

    def _random_words(self, like: Tensor) -> Tensor | None:
        """A fresh random int16 for each element, four to a draw; None when nothing is to be dropped."""
        if self._bits is None or not self._dropped_values:
            return None
        count = like.numel()
        words = self._bits.random_raw((count + 3) // 4).view(np.int16)[:count].reshape(like.shape)
        return torch.from_numpy(words).to(_INTEGER_LIKE[like.dtype])

    def _drop(self, x: Tensor, words: Tensor | None) -> Tensor:
        if words is None:
            return x
        # ReLU's gradient kernel compares and zeroes in one pass, and on integers it converts nothing.
        return _aten.threshold_backward.default(x.view(words.dtype), words, self._threshold).view(x.dtype)


def _causal_softmax(query: Tensor, key: Tensor) -> Tensor:
    """Attention weights (heads, query, key) from queries and keys (heads, features, positions)."""
    _, head_size, block = query.shape
    future = _future_mask(block, query.dtype)
    # Softmax spends most of its time on each row's maximum, which only guards against overflow. So try
    # without, and let the totals tell whether that was safe.
    weights = torch.baddbmm(future, query.mT, key, alpha=head_size**-0.5 * math.log2(math.e)).exp2_()
    totals = weights.sum(-1, keepdim=True)
    least, most = totals.aminmax()
    if least.item() > 1 / _SAFE_TOTAL and most.item() < _SAFE_TOTAL:
        return weights.mul_(totals.reciprocal_())
    return torch.baddbmm(future, query.mT, key, alpha=head_size**-0.5).softmax(-1)


@lru_cache(maxsize=4)
def _future_mask(block: int, dtype: torch.dtype) -> Tensor:
    return torch.full((block, block), -math.inf, dtype=dtype).triu_(1)


@lru_cache(maxsize=4)
def _one_hot_positions(batch: int, block: int, dtype: torch.dtype) -> Tensor:
    return torch.eye(block, dtype=dtype).repeat(1, batch)


@lru_cache(maxsize=4)
def _ones(count: int) -> Tensor:
    return torch.ones(count)
