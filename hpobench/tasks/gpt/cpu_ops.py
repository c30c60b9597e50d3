"""The model's operations for a CPU, each beside its gradient.

Activations are (features, tokens), the transpose of the usual layout. The long axis is then the contiguous
one, so kernels stay vectorised at any width, and splitting heads copies whole rows.

For training, the operations compute nothing. They allocate buffers and list the kernel calls of the forward
and backward passes, once, and each step replays that list: a CPU's counterpart of a CUDA graph. A gradient
mostly overwrites a buffer that has just been read for the last time, and so is still in the cache.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from hpobench.tasks.gpt.cpu_dropout import WordDropout
from hpobench.tasks.gpt.model import NORM_EPS, Parameter

_aten = torch.ops.aten
_SAFE_TOTAL = 2.0**60  # far from both ends of the range that bf16 and fp32 share

# From the gradient of an operation's output, which it may overwrite, to the gradient of its input.
Backward = Callable[[Tensor], Tensor]


class CpuOps:
    """Given a dropout, records a training pass in `calls`. Without one, runs a forward pass at once."""

    def __init__(self, dropout: WordDropout | None = None) -> None:
        self.calls: list[Callable[[], object]] = []
        self._training = dropout is not None
        self._dropout = dropout if dropout is not None and dropout.drops_any else None
        self._tape: list[Backward] = []

    def backward(self, grad: Tensor) -> None:
        """Record the calls that take the gradient of the logits to every parameter's `grad`."""
        _unwind(self._tape, grad)

    def embed(self, tokens: Tensor, by_token: Parameter, by_position: Parameter) -> Tensor:
        self._batch, self._block = batch, block = tokens.shape
        # With a vocabulary of characters, a product with one-hot columns beats a transposed look-up.
        chosen = by_token.value.new_empty(len(by_token.value), batch * block)
        self._do(chosen.zero_)
        self._do(chosen.scatter_, 0, tokens.view(1, -1), 1.0)
        x = self._product(by_token.value.T, chosen)
        positions = x.new_empty(len(x), block)
        self._do(positions.copy_, by_position.value.T)
        self._do(x.view(-1, batch, block).add_, positions.unsqueeze(1))

        def backward(grad: Tensor) -> Tensor:
            self._do(by_token.grad.addmm_, chosen, grad.T)  # on top of `unembed`'s: the weight is tied
            self._do(torch.sum, grad.view(-1, batch, block), 1, out=positions)
            self._do(by_position.grad.copy_, positions.T)
            return grad

        return self._result(x, backward)

    def norm(self, x: Tensor, gain: Parameter) -> Tensor:
        # Batch norm standardises columns, and a column here is one token's features: this is LayerNorm.
        ones, mean, inverse_std = torch.ones(3, x.shape[1])
        unit, column = torch.empty_like(x), gain.value.unsqueeze(1)
        y = torch.empty_like(x) if self._training else unit
        outputs = (unit, mean, inverse_std)
        self._do(torch.native_batch_norm, x, ones, None, None, None, True, 0.0, NORM_EPS, out=outputs)
        self._do(torch.mul, unit, column, out=y)

        def backward(grad: Tensor) -> Tensor:
            self._do(unit.mul_, grad)
            self._do(torch.sum, unit, 1, out=gain.grad)
            self._do(grad.mul_, column)
            self._do(_standardise_backward_, grad, x, ones, mean, inverse_std)
            return grad

        return self._result(y, backward)

    def linear(self, x: Tensor, weight: Parameter) -> Tensor:
        def backward(grad: Tensor) -> Tensor:
            self._product(grad, x.T, out=weight.grad)
            return self._product(weight.value.T, grad, out=x)

        return self._result(self._product(weight.value, x), backward)

    def gelu(self, x: Tensor) -> Tensor:
        y = torch.empty_like(x) if self._training else x
        self._do(torch.nn.functional.gelu, x, out=y)

        def backward(grad: Tensor) -> Tensor:
            self._do(_aten.gelu_backward.grad_input, grad, x, grad_input=grad)
            return grad

        return self._result(y, backward)

    def dropout(self, x: Tensor) -> Tensor:
        dropout = self._dropout
        if dropout is None:
            return x
        words, draw = dropout.words_for(x)
        self.calls += [draw, dropout.zeroing(x, words, out=x), partial(x.mul_, dropout.scale)]

        def backward(grad: Tensor) -> Tensor:
            kept = words.view(x.dtype)
            self.calls += [dropout.zeroing(grad, words, out=kept), partial(kept.mul_, dropout.scale)]
            return kept

        return self._result(x, backward)

    def attend(self, qkv: Tensor, n_head: int) -> Tensor:
        block, head_size = self._block, len(qkv) // (3 * n_head)
        heads = self._split_heads(qkv, out=qkv.new_empty(3 * n_head * self._batch, head_size, block))
        query, key, value = heads.chunk(3)
        # The attention weights, (heads, key, query), are `odds * shares`. That product is never formed:
        # `shares`, and dropout's scale with it, goes on the output, which is smaller.
        kept = odds = qkv.new_empty(len(query), block, block)
        output_scale = shares = qkv.new_empty(len(query), 1, block)
        future = qkv.new_full((block, block), -math.inf).tril_(-1)
        self._do(_causal_odds, query, key.mT, future, odds, shares)
        if self._dropout is not None:
            words, draw = self._dropout.words_for(odds)
            kept, output_scale = words.view(odds.dtype), torch.empty_like(shares)
            self.calls += [draw, self._dropout.zeroing(odds, words, out=kept)]
            self._do(torch.mul, shares, self._dropout.scale, out=output_scale)
        mixed = self._product(value, kept)
        self._do(mixed.mul_, output_scale)

        def backward(grad: Tensor) -> Tensor:
            grad, heads_grad = self._split_heads(grad, out=mixed), qkv.view(heads.shape)
            query_grad, key_grad, value_grad = heads_grad.chunk(3)
            self._do(grad.mul_, output_scale)
            self._product(grad, kept.mT, out=value_grad)
            self._do(grad.mul_, torch.tensor(head_size**-0.5))
            # Softmax's gradient: each weight times its own gradient, less its share of the sum of those.
            scores_grad, totals = self._product(value.mT, grad), torch.empty_like(shares)
            self._do(scores_grad.mul_, kept)
            self._do(torch.sum, scores_grad, 1, True, out=totals)
            self._do(totals.mul_, shares)
            self._do(odds.mul_, totals)
            self._do(scores_grad.sub_, odds)
            self._product(key, scores_grad, out=query_grad)
            self._product(query, scores_grad.mT, out=key_grad)
            return self._join_heads(heads_grad, out=heads.view(qkv.shape))

        return self._result(self._join_heads(mixed, out=qkv.new_empty(len(qkv) // 3, qkv.shape[1])), backward)

    def residual(self, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        trunk_tape, self._tape = self._tape, []
        y = branch(x)
        branch_tape, self._tape = self._tape, trunk_tape
        self._do(y.add_, x)

        def backward(grad: Tensor) -> Tensor:
            # A branch ends in dropout or a linear map, and neither overwrites `grad`.
            branch_grad = _unwind(branch_tape, grad)
            self._do(branch_grad.add_, grad)
            return branch_grad

        return self._result(y, backward)

    def unembed(self, x: Tensor, by_token: Parameter) -> Tensor:
        def backward(grad: Tensor) -> Tensor:
            self._product(grad.T, x.T, out=by_token.grad)
            return self._product(by_token.value.T, grad.T, out=x)

        return self._result(self._product(x.T, by_token.value.T), backward)

    def _do(self, kernel: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        if self._training:
            self.calls.append(partial(kernel, *args, **kwargs))
        else:
            kernel(*args, **kwargs)

    def _result(self, output: Tensor, backward: Backward) -> Tensor:
        if self._training:
            self._tape.append(backward)
        return output

    def _product(self, left: Tensor, right: Tensor, out: Tensor | None = None) -> Tensor:
        if out is None:
            out = left.new_empty(*left.shape[:-1], right.shape[-1])
        self._do(torch.mm if left.dim() == 2 else torch.bmm, left, right, out=out)
        return out

    def _split_heads(self, x: Tensor, out: Tensor) -> Tensor:
        """From (head * feature, batch * position) to (head * batch, feature, position)."""
        source = x.view(-1, out.shape[1], self._batch, self._block).transpose(1, 2)
        self._do(out.view(source.shape).copy_, source)
        return out

    def _join_heads(self, heads: Tensor, out: Tensor) -> Tensor:
        source = heads.unflatten(0, (-1, self._batch)).transpose(1, 2)
        self._do(out.view(source.shape).copy_, source)
        return out


def _unwind(tape: list[Backward], grad: Tensor) -> Tensor:
    while tape:
        grad = tape.pop()(grad)
    return grad


def _standardise_backward_(grad: Tensor, x: Tensor, ones: Tensor, mean: Tensor, inverse_std: Tensor) -> None:
    only_input = (True, False, False)
    kernel = _aten.native_batch_norm_backward.default
    grad.copy_(kernel(grad, x, ones, None, None, mean, inverse_std, True, NORM_EPS, only_input)[0])


def _causal_odds(query: Tensor, key_rows: Tensor, future: Tensor, odds: Tensor, shares: Tensor) -> None:
    """Fill `odds` with exponentiated scores, and `shares` with the reciprocal of each query's total."""
    scale = query.shape[1] ** -0.5 * math.log2(math.e)  # for base 2, where the exponential is cheapest
    # Softmax spends most of its time finding maxima, which only guard against overflow. So try without
    # them, and let the totals tell whether that was safe.
    torch.baddbmm(future, key_rows, query, alpha=scale, out=odds).exp2_()
    least, most = torch.sum(odds, 1, True, out=shares).aminmax()
    if not (least.item() > 1 / _SAFE_TOTAL and most.item() < _SAFE_TOTAL):
        scores = torch.baddbmm(future, key_rows, query, alpha=scale, out=odds)
        scores.sub_(scores.float().amax(1, keepdim=True).to(scores.dtype)).exp2_()
        torch.sum(odds, 1, True, out=shares)
    shares.reciprocal_()
