"""The GPT: nanoGPT's architecture, initialisation and parameter names, without biases.

`GPT.logits` is the one definition of the model. It is written in a handful of operations, which `cpu_ops`
supplies with hand-written gradients and `stock_ops` supplies from PyTorch's own kernels and autograd.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

INITIAL_STD = 0.02
NORM_EPS = 1e-5
_ALIGNMENT = 64  # elements; matrix kernels are fastest on weights that start at a round address


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    block_size: int
    n_layer: int
    n_head: int
    n_embd: int

    def parameters(self) -> dict[str, tuple[int, ...]]:
        width = self.n_embd
        sizes: dict[str, tuple[int, ...]] = {
            "transformer.wte.weight": (self.vocabulary, width),
            "transformer.wpe.weight": (self.block_size, width),
        }
        for layer in range(self.n_layer):
            sizes |= {
                f"transformer.h.{layer}.ln_1.weight": (width,),
                f"transformer.h.{layer}.attn.c_attn.weight": (3 * width, width),
                f"transformer.h.{layer}.attn.c_proj.weight": (width, width),
                f"transformer.h.{layer}.ln_2.weight": (width,),
                f"transformer.h.{layer}.mlp.c_fc.weight": (4 * width, width),
                f"transformer.h.{layer}.mlp.c_proj.weight": (width, 4 * width),
            }
        return sizes | {"transformer.ln_f.weight": (width,)}


@dataclass(frozen=True)
class Parameter:
    """A weight and the place for its gradient, both in the precision of the arithmetic."""

    value: Tensor
    grad: Tensor


class Ops(Protocol):
    """What the model is made of. How activations lie in memory is the implementation's own affair."""

    def embed(self, tokens: Tensor, by_token: Parameter, by_position: Parameter) -> Tensor: ...
    def norm(self, x: Tensor, gain: Parameter) -> Tensor: ...
    def linear(self, x: Tensor, weight: Parameter) -> Tensor: ...
    def gelu(self, x: Tensor) -> Tensor: ...
    def dropout(self, x: Tensor) -> Tensor: ...

    def attend(self, qkv: Tensor, n_head: int) -> Tensor:
        """Causal self-attention, with dropout on the attention weights."""

    def residual(self, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        """`x + branch(x)`."""

    def unembed(self, x: Tensor, by_token: Parameter) -> Tensor:
        """Logits, a row for each token of the batch."""


class GPT:
    """All weights lie in one fp32 buffer, so that casting, clipping and updating take one call each."""

    def __init__(self, shape: Shape, seed: int, device: torch.device, dtype: torch.dtype) -> None:
        self.shape, self.device, self.dtype = shape, device, dtype
        self._sizes = shape.parameters()
        self._offsets: dict[str, int] = {}
        length = 0
        # Matrices first and gains last, so that weight decay can treat each kind as one slice.
        for name in sorted(self._sizes, key=lambda name: -len(self._sizes[name])):
            self._offsets[name] = length
            length += math.ceil(math.prod(self._sizes[name]) / _ALIGNMENT) * _ALIGNMENT
        self.gains_start = min(self._offsets[name] for name, size in self._sizes.items() if len(size) == 1)

        self.master = self._initial_weights(length, seed).to(device)
        self.master_grad = torch.zeros_like(self.master)
        self.working = self.master.to(dtype)  # in fp32 this is `master` itself
        self.working_grad = torch.zeros_like(self.working)
        values, grads = self.named(self.working), self.named(self.working_grad)
        # Detached, so that autograd takes each value for a leaf and not for a view of the buffer.
        self.parameters = {name: Parameter(values[name].detach(), grads[name]) for name in self._sizes}

    def logits(self, ops: Ops, tokens: Tensor) -> Tensor:
        """From tokens of size (batch, block) to logits of size (batch * block, vocabulary)."""

        def weight(name: str) -> Parameter:
            return self.parameters[f"transformer.{name}.weight"]

        def attention(block: str, x: Tensor) -> Tensor:
            x = ops.norm(x, weight(f"{block}.ln_1"))
            x = ops.attend(ops.linear(x, weight(f"{block}.attn.c_attn")), self.shape.n_head)
            return ops.dropout(ops.linear(x, weight(f"{block}.attn.c_proj")))

        def mlp(block: str, x: Tensor) -> Tensor:
            x = ops.norm(x, weight(f"{block}.ln_2"))
            x = ops.gelu(ops.linear(x, weight(f"{block}.mlp.c_fc")))
            return ops.dropout(ops.linear(x, weight(f"{block}.mlp.c_proj")))

        x = ops.dropout(ops.embed(tokens, weight("wte"), weight("wpe")))
        for layer in range(self.shape.n_layer):
            x = ops.residual(x, partial(attention, f"h.{layer}"))
            x = ops.residual(x, partial(mlp, f"h.{layer}"))
        return ops.unembed(ops.norm(x, weight("ln_f")), weight("wte"))

    def named(self, flat: Tensor) -> dict[str, Tensor]:
        """Each parameter's view into a buffer that is laid out like `master`."""
        return {
            name: flat[self._offsets[name] : self._offsets[name] + math.prod(size)].view(size)
            for name, size in self._sizes.items()
        }

    def refresh_working_copy(self) -> None:
        if self.working is not self.master:
            self.working.copy_(self.master)

    def _initial_weights(self, length: int, seed: int) -> Tensor:
        generator = torch.Generator().manual_seed(seed)
        flat = torch.zeros(length)
        for name, weight in self.named(flat).items():
            if weight.dim() == 1:
                weight.fill_(1.0)
            elif name.endswith("c_proj.weight"):
                # These feed the residual stream, whose variance would otherwise grow with depth.
                weight.normal_(std=INITIAL_STD / math.sqrt(2 * self.shape.n_layer), generator=generator)
            else:
                weight.normal_(std=INITIAL_STD, generator=generator)
        return flat
