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
        self._batch, self._block = batch, block = tokens.shape
        # With a vocabulary of characters, a product with one-hot columns beats a transposed look-up.
        chosen = torch.zeros(len(by_token.value), batch * block, dtype=by_token.value.dtype)
        chosen.scatter_(0, tokens.reshape(1, -1), 1.0)

        def backward(grad: Tensor) -> Tensor:
            by_token.grad.addmm_(chosen, grad.T)  # on top of what `unembed` wrote: the weight is tied
            by_position.grad.copy_(grad.view(-1, batch, block).sum(1).T)
            return grad

        self._record(backward)
        x = torch.mm(by_token.value.T, chosen)
        x.view(-1, batch, block).add_(by_position.value.T.contiguous().unsqueeze(1))
        return x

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
            return x.view(-1, head_size, batch, block).transpose(1, 2).contiguous().flatten(0, 1)

        def join_heads(x: Tensor) -> Tensor:
            return x.view(-1, batch, head_size, block).transpose(1, 2).reshape(-1, batch * block)

        heads = split_heads(qkv)
        query, key, value = heads.chunk(3)
        # The attention weights are `odds * shares`. That product is never formed: `shares`, and dropout's
        # scale with it, goes on the output, which is smaller.
        odds, shares = _causal_odds(query, key)
        kept = self._drop(odds, self._random_words(odds))
        output_scale = shares * self._scale

        def backward(grad: Tensor) -> Tensor:
            grad = split_heads(grad).mul_(output_scale)
            heads_grad = torch.empty_like(heads)
            query_grad, key_grad, value_grad = heads_grad.chunk(3)
            torch.bmm(grad, kept.mT, out=value_grad)
            # Softmax's gradient: each weight times its own gradient, less its share of their sum.
            weighted = torch.bmm(value.mT, grad.mul_(head_size**-0.5)).mul_(kept)
            scores_grad = weighted.sub_(odds.mul_(weighted.sum(1, keepdim=True).mul_(shares)))
            torch.bmm(key, scores_grad, out=query_grad)
            torch.bmm(query, scores_grad.mT, out=key_grad)
            return join_heads(heads_grad)

        self._record(backward)
        return join_heads(torch.bmm(value, kept).mul_(output_scale))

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
        """A uniform random int16 for each element; None when nothing is to be dropped."""
        if self._bits is None or not self._dropped_values:
            return None
        # A word's low byte matters only when its high byte ties with the threshold's. So each fresh byte
        # serves twice, as one word's high byte and another's low byte, which halves the bytes drawn.
        count = like.numel()
        even = count + count % 2
        fresh = self._bits.random_raw(even // 8 + 1).view(np.uint8)
        words = np.concatenate((fresh[:even], fresh[1 : even + 1])).view(np.int16)[:count]
        return torch.from_numpy(words.reshape(like.shape)).to(_INTEGER_LIKE[like.dtype])

    def _drop(self, x: Tensor, words: Tensor | None) -> Tensor:
        if words is None:
            return x
        # ReLU's gradient kernel compares and zeroes in one pass, and on integers it converts nothing.
        return _aten.threshold_backward.default(x.view(words.dtype), words, self._threshold).view(x.dtype)


def _causal_odds(query: Tensor, key: Tensor) -> tuple[Tensor, Tensor]:
    """Exponentiated scores (heads, key, query), and the reciprocal of each query's total."""
    _, head_size, block = query.shape

    def scores() -> Tensor:
        # In base 2, where the exponential is cheapest.
        future = _future_mask(block, query.dtype)
        return torch.baddbmm(future, key.mT, query, alpha=head_size**-0.5 * math.log2(math.e))

    # Softmax spends most of its time finding maxima, which only guard against overflow. So try without
    # them, and let the totals tell whether that was safe.
    odds = scores().exp2_()
    totals = odds.sum(1, keepdim=True)
    least, most = totals.aminmax()
    if not (least.item() > 1 / _SAFE_TOTAL and most.item() < _SAFE_TOTAL):
        raw = scores()
        odds = raw.sub_(raw.float().amax(1, keepdim=True).to(raw.dtype)).exp2_()
        totals = odds.sum(1, keepdim=True)
    return odds, totals.reciprocal_()


@lru_cache(maxsize=4)
def _future_mask(block: int, dtype: torch.dtype) -> Tensor:
    return torch.full((block, block), -math.inf, dtype=dtype).tril_(-1)


@lru_cache(maxsize=4)
def _ones(count: int) -> Tensor:
    return torch.ones(count)
