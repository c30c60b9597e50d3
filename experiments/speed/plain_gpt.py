"""A GPT as one would ordinarily write it in PyTorch: the speed baseline, and the tests' fp32 reference.

It has nanoGPT's architecture and parameter names, and shares no code with hpobench's trainer.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class Attention(nn.Module):
    def __init__(self, width: int, n_head: int, dropout: float) -> None:
        super().__init__()
        self.n_head, self.dropout = n_head, dropout
        self.c_attn = nn.Linear(width, 3 * width, bias=False)
        self.c_proj = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        heads = [
            part.unflatten(-1, (self.n_head, -1)).transpose(1, 2) for part in self.c_attn(x).chunk(3, -1)
        ]
        query, key, value = heads
        dropout = self.dropout if self.training else 0.0
        mixed = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout, is_causal=True)
        return functional.dropout(self.c_proj(mixed.transpose(1, 2).flatten(2)), dropout)


class MLP(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.c_fc = nn.Linear(width, 4 * width, bias=False)
        self.c_proj = nn.Linear(4 * width, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.dropout(self.c_proj(functional.gelu(self.c_fc(x))), self.dropout, self.training)


class Block(nn.Module):
    def __init__(self, width: int, n_head: int, dropout: float) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(width, bias=False)
        self.attn = Attention(width, n_head, dropout)
        self.ln_2 = nn.LayerNorm(width, bias=False)
        self.mlp = MLP(width, dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.ln_1(x))
        return x + self.mlp(self.ln_2(x))


class Transformer(nn.Module):
    def __init__(self, vocabulary: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width, self.dropout = params["n_embd"], params["dropout"]
        self.wte = nn.Embedding(vocabulary, width)
        self.wpe = nn.Embedding(params["block_size"], width)
        self.h = nn.Sequential(
            *(Block(width, params["n_head"], self.dropout) for _ in range(params["n_layer"]))
        )
        self.ln_f = nn.LayerNorm(width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.wte(tokens) + self.wpe.weight[: tokens.shape[1]]
        return self.ln_f(self.h(functional.dropout(x, self.dropout, self.training)))


class PlainGPT(nn.Module):
    def __init__(self, vocabulary: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        self.transformer = Transformer(vocabulary, params)
        self.lm_head = nn.Linear(params["n_embd"], vocabulary, bias=False)
        self.lm_head.weight = self.transformer.wte.weight
        for name, weight in self.named_parameters():
            if weight.dim() == 2:
                depth = 2 * params["n_layer"] if "c_proj" in name else 1
                nn.init.normal_(weight, std=0.02 / math.sqrt(depth))

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """The mean loss."""
        return functional.cross_entropy(
            self.lm_head(self.transformer(inputs)).flatten(0, 1), targets.flatten()
        )


class PlainTrainer:
    """Eager fp32 on a CPU. On a GPU: bf16 autocast, `torch.compile`, fused AdamW and resident data."""

    def __init__(
        self, text: np.ndarray, vocabulary: int, params: Mapping[str, Any], seed: int, device: str = "cpu"
    ) -> None:
        torch.manual_seed(seed)
        self._on_gpu = device == "cuda"
        self._batch_size, self._block_size = params["batch_size"], params["block_size"]
        self._text = torch.from_numpy(text.astype(np.int64)).to(device)
        self.model = PlainGPT(vocabulary, params).to(device)
        self._loss = torch.compile(self.model) if self._on_gpu else self.model
        weights = list(self.model.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights if weight.dim() == 2]},
            {"params": [weight for weight in weights if weight.dim() == 1], "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(
            groups,
            lr=params["lr"],
            betas=(params["beta1"], params["beta2"]),
            eps=params["eps"],
            weight_decay=params["weight_decay"],
            fused=self._on_gpu or None,
        )

    def train(self, steps: int) -> None:
        self.model.train()
        for _ in range(steps):
            self.step(self._random_starts(self._text))

    def step(self, starts: Tensor) -> None:
        """One update, on the windows of the text that begin at `starts`."""
        self._loss_at(self._text, starts).backward()
        self.optimiser.step()
        self.optimiser.zero_grad()

    def estimate_loss(self, text: np.ndarray, batches: int) -> float:
        """The mean loss of random batches from `text`."""
        self.model.eval()
        tokens = torch.from_numpy(text.astype(np.int64)).to(self._text.device)
        with torch.no_grad():
            return (
                torch.stack([self._loss_at(tokens, self._random_starts(tokens)) for _ in range(batches)])
                .mean()
                .item()
            )

    def _random_starts(self, text: Tensor) -> Tensor:
        return torch.randint(len(text) - self._block_size, (self._batch_size,), device=text.device)

    def _loss_at(self, text: Tensor, starts: Tensor) -> Tensor:
        windows = text[starts[:, None] + torch.arange(self._block_size + 1, device=text.device)]
        with torch.autocast(text.device.type, torch.bfloat16, enabled=self._on_gpu):
            return self._loss(windows[:, :-1], windows[:, 1:])
