"""The model's operations from PyTorch's own kernels, differentiated by autograd. This is what a GPU runs."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from hpobench.tasks.gpt.model import NORM_EPS, Parameter

_HEAD_MULTIPLE = 8  # the fused attention kernels take no other head sizes


class StockOps:
    """Activations are (batch, block, features)."""

    def __init__(self, dropout: float = 0.0) -> None:
        self._dropout = dropout

    def embed(self, tokens: Tensor, by_token: Parameter, by_position: Parameter) -> Tensor:
        return functional.embedding(tokens, by_token.value) + by_position.value

    def norm(self, x: Tensor, gain: Parameter) -> Tensor:
        return functional.layer_norm(x, gain.value.shape, gain.value, eps=NORM_EPS)

    def linear(self, x: Tensor, weight: Parameter) -> Tensor:
        return functional.linear(x, weight.value)

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def dropout(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self._dropout)

    def attend(self, qkv: Tensor, n_head: int) -> Tensor:
        heads = qkv.unflatten(-1, (3, n_head, -1))
        head_size = heads.shape[-1]
        if padding := -head_size % _HEAD_MULTIPLE:
            heads = functional.pad(heads, (0, padding))  # zeros add nothing to a score
        query, key, value = (part.transpose(1, 2) for part in heads.unbind(2))
        mixed = functional.scaled_dot_product_attention(
            query, key, value, dropout_p=self._dropout, is_causal=True, scale=head_size**-0.5
        )
        return mixed[..., :head_size].transpose(1, 2).flatten(2)

    def residual(self, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        return x + branch(x)

    def unembed(self, x: Tensor, by_token: Parameter) -> Tensor:
        return functional.linear(x, by_token.value).flatten(0, 1)
