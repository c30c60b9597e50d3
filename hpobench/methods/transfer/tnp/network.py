"""TNP's network: an encoder, dataset-aware attention and a decoder (Wei, Zhao and Huang, 2021).

Letters in shapes: F families, each with M past tasks of T points; B episodes on each family's P points, of
which N are an episode's context and Q its queries; H heads; D columns of a point; W the width.
"""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Attention = Literal["additive", "rescaled", "literal"]

HEADS = 8
_LIKENESS_WIDTH = 8
_TRUST_WIDTH = 6
# A logit this far below the highest counts for nothing, and one much further gives slow subnormal numbers.
_FAINTEST = -40.0
_LOG2_E = math.log2(math.e)


class Past(NamedTuple):
    x: Tensor  # F M T D
    y: Tensor  # F M T
    # False where a task with fewer points is padded.
    real: Tensor  # F M T


class Encoded(NamedTuple):
    """What the network makes of the past tasks, whatever it is asked."""

    past: Past
    keys: Tensor  # F H MT *
    values: Tensor  # F H M T *
    likeness: Tensor  # F M T *


class Recalled(NamedTuple):
    """What the past tasks say about some points. It doesn't depend on the target's results."""

    # Additive attention: each task's share of the softmax's numerator and denominator, F H M P *.
    # Otherwise the similarity multiplies the logits, so these are the logits themselves, F H M P T.
    parts: Tensor
    encoded: Encoded


class Trust(NamedTuple):
    similarity: Tensor  # F B M
    # How well the past tasks as a whole agree with the context.
    agreement: Tensor  # F B
    # Which tasks an episode may use.
    usable: Tensor  # F B M
    observations: int


class _Block(nn.Module):
    """ReLU layers and a linear last one, beside a linear short cut."""

    def __init__(self, inputs: int, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(nn.Linear, (inputs, *widths), widths))
        self.short_cut = nn.Linear(inputs, widths[-1], bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        *hidden, last = self.layers
        outputs = inputs
        for layer in hidden:
            outputs = layer(outputs).relu()
        return last(outputs) + self.short_cut(inputs)


class Network(nn.Module):
    def __init__(self, columns: int, width: int, neighbours: int, attention: Attention) -> None:
        super().__init__()
        self.width, self.neighbours, self.attention = width, neighbours, attention
        self.encoder = _Block(columns + 1, width, width)
        # The embedding g, whose last layer also projects to the heads' queries and keys.
        self.embedding = nn.Sequential(nn.Linear(columns, width), nn.ReLU(), nn.Linear(width, 2 * width))
        # For the target and for the past, how fast each head's logit falls with the squared distance.
        reach = torch.logspace(0, 2.3, HEADS) * 3 / columns
        self.log_reach = nn.Parameter(reach.log()[None, :, None].repeat(2, 1, columns) / 3)
        self.log_relevance = nn.Parameter(torch.zeros(columns))
        self.likeness = nn.Linear(width, _LIKENESS_WIDTH - 1, bias=False)
        self.log_sharpness = nn.Parameter(torch.tensor([0.0, 0.3] * (HEADS // 2)))
        self.gate = _Block(_TRUST_WIDTH, 32, width)
        self.blend = _Block(2 * width, width, width)
        self.decoder = _Block(2 * width + HEADS + columns + _TRUST_WIDTH, width, width, 2)
        with torch.no_grad():
            self.encoder.short_cut.weight[:, -1].normal_(0, 0.5)
            self.likeness.weight *= 0.1
        # One array behind all the weights, which makes copying and updating them single operations.
        self.tensors = list(self.parameters())
        flat = nn.utils.parameters_to_vector(self.tensors).detach()
        nn.utils.vector_to_parameters(flat, self.tensors)
        self.weights = flat.numpy()

    def encode_past(self, past: Past) -> Encoded:
        x, embedded = past.x.flatten(1, 2), self._encode(past.x, past.y)
        ones = torch.ones_like(past.y)[:, None, ..., None].expand(-1, HEADS, -1, -1, -1)
        values = torch.cat([embedded.unflatten(-1, (HEADS, -1)).movedim(-2, 1), ones], -1)
        keys = self._keys(x, self._embed(x)[1], 1)
        return Encoded(past, keys, values * past.real[:, None, ..., None], self._liken(embedded, past.y))

    def recall(self, encoded: Encoded, x: Tensor) -> Recalled:
        """`x` is F P D."""
        queries, by_task = self._queries(x, self._embed(x)[0], 1), encoded.past.y.shape[1:]
        # With the past's points as rows, splitting them by task copies nothing.
        if self.attention != "additive":
            return Recalled((encoded.keys @ queries.mT).unflatten(-2, by_task).mT, encoded)
        # In base 2, where the exponential is cheapest.
        logits = encoded.keys @ (_LOG2_E * queries.mT)
        odds = logits.sub_(logits.detach().amax(-2, keepdim=True)).clamp_(min=_LOG2_E * _FAINTEST).exp2_()
        return Recalled((encoded.values.mT @ odds.unflatten(-2, by_task)).mT, encoded)

    def nearby(self, encoded: Encoded, x: Tensor) -> Tensor:
        """For each point, the mean embedding of its nearest neighbours in each past task: F P M *."""
        past = encoded.past
        distances = torch.cdist(x, past.x.flatten(1, 2)).unflatten(-1, past.y.shape[1:]).transpose(1, 2)
        distances = distances.masked_fill(~past.real[:, :, None], math.inf)
        # Points that are equally near count as one neighbour, so their order doesn't matter.
        further = distances
        for _ in range(self.neighbours - 1):
            further = further.masked_fill(further <= further.amin(-1, keepdim=True) + 1e-4, math.inf)
        chosen = ((distances <= further.amin(-1, keepdim=True) + 1e-4) & past.real[:, :, None]).float()
        return (chosen / chosen.sum(-1, keepdim=True) @ encoded.likeness).transpose(1, 2)

    def trust(self, x: Tensor, y: Tensor, nearby: Tensor, usable: Tensor, given: Tensor | None) -> Trust:
        """For a context `x` (F B N D), `y` and `nearby` (F B N M *). `given` replaces the learned similarity.

        Embeddings are centred on the context. Its scores are standardised among themselves, so without that
        three good results would look least like the tasks on which those points are good.
        """
        shares = (usable / usable.sum(-1, keepdim=True))[:, :, None, :, None]
        theirs = torch.cat([nearby, (nearby * shares).sum(-2, keepdim=True)], -2)
        ours = self._liken(self._encode(x, y), y)[..., None, :]
        ours, theirs = (part - part.mean(2, keepdim=True) for part in (ours, theirs))
        lengths = ((ours.square().sum((2, 4)) + 0.01) * (theirs.square().sum((2, 4)) + 0.01)).sqrt()
        cosines = (ours * theirs).sum((2, 4)) / lengths
        return Trust(cosines[..., :-1] if given is None else given, cosines[..., -1], usable, y.shape[-1])

    def attend_past(self, recalled: Recalled, trust: Trust) -> Tensor:
        """Dataset-aware attention, at all the recalled points: F B P W."""
        parts, similarity, usable = recalled.parts, trust.similarity[:, None], trust.usable[:, None]
        if self.attention == "additive":
            # Evidence for a similarity grows with the context.
            sharpness = (3 * self.log_sharpness).exp()[:, None, None] * math.sqrt(min(trust.observations, 32))
            shares = (sharpness * similarity).masked_fill(~usable, -math.inf).softmax(-1)
            sums = (shares @ parts.flatten(3)).unflatten(-1, parts.shape[3:])
        else:
            sizes = recalled.encoded.past.real.sum(-1)[:, None, None] * usable
            whole = (similarity.exp() * sizes).sum(-1, keepdim=True) + math.e * trust.observations
            rows = sizes.sum(-1, keepdim=True) + trust.observations if self.attention == "rescaled" else 1
            logits = (rows * similarity.exp() / whole)[..., None, None] * parts[:, :, None]
            shares = (logits - logits.detach().amax((3, 5), keepdim=True)).clamp(min=_FAINTEST).exp()
            sums = ((shares * usable[..., None, None]) @ recalled.encoded.values[:, :, None]).sum(3)
        return (sums[..., :-1] / sums[..., -1:]).movedim(1, -2).flatten(-2)

    def forward(
        self, x: Tensor, y: Tensor, asked: Tensor, past: tuple[Tensor, Tensor, Trust] | None
    ) -> tuple[Tensor, Tensor]:
        """The mean and deviation (F B Q) of the gain over the context's best, at the points `asked`.

        `past` has the result of `attend_past` at the context and at the points asked.
        """
        count, (best, place) = y.shape[-1], y.max(-1, keepdim=True)
        summary = y.new_zeros(*y.shape[:-1], 1, _TRUST_WIDTH)
        summary[..., 0] = math.log(count) - 2
        summary[..., 1] = best - 1
        if past:
            at_context, at_asked, trust = past
            top = trust.similarity.masked_fill(~trust.usable, -1).amax(-1)
            tasks = trust.usable.sum(-1).log() / 2
            of_past = torch.stack([torch.ones_like(top), trust.agreement, top, tasks], -1)
            summary = torch.cat([summary[..., :2], of_past[..., None, :]], -1)
            at_best, gate = at_context.take_along_dim(place[..., None], -2), 1 + 2 * self.gate(summary)
            at_context, at_asked = gate * (at_context - at_best), gate * (at_asked - at_best)
        else:
            at_context, at_asked = (part.new_zeros(*part.shape[:-1], self.width) for part in (x, asked))
        values = self.blend(torch.cat([self._encode(x, y - best), at_context], -1))
        logits = self._queries(asked, self._embed(asked)[0], 0) @ self._keys(x, self._embed(x)[1], 0).mT
        highest = logits.detach().amax(-1, keepdim=True)
        shares = (logits - highest).clamp(min=_FAINTEST).exp()
        total = shares.sum(-1, keepdim=True)
        attended = (shares @ _by_head(values) / total).transpose(-2, -3).flatten(-2)
        # How near the context is, which the softmax alone would hide from the decoder.
        density = (total.log() + highest).squeeze(-1).mT.sigmoid() * 2 - 1
        summary = summary.expand(*asked.shape[:-1], -1)
        mean, raw = self.decoder(
            torch.cat([attended, at_asked, density, _centred(asked), summary], -1)
        ).unbind(-1)
        return mean, 0.01 + 0.99 * functional.softplus(raw)

    def _encode(self, x: Tensor, y: Tensor) -> Tensor:
        return self.encoder(torch.cat([_centred(x), y[..., None]], -1))

    def _liken(self, embedded: Tensor, y: Tensor) -> Tensor:
        return torch.cat([y[..., None], self.likeness(embedded)], -1)

    def _embed(self, x: Tensor) -> tuple[Tensor, ...]:
        return self.embedding(_centred(x)).chunk(2, -1)

    # The product of these two is the usual logit, less each head's weighted squared distance.
    def _queries(self, x: Tensor, embedded: Tensor, side: int) -> Tensor:
        scaled, square = self._scaled(x, side)
        usual = _by_head(embedded) / math.sqrt(self.width / HEADS)
        return torch.cat([usual, 2 * scaled, -square, -torch.ones_like(square)], -1)

    def _keys(self, x: Tensor, embedded: Tensor, side: int) -> Tensor:
        scaled, square = self._scaled(x, side)
        return torch.cat([_by_head(embedded), scaled, torch.ones_like(square), square], -1)

    def _scaled(self, x: Tensor, side: int) -> tuple[Tensor, Tensor]:
        # The factors let these few weights learn faster than the rest.
        reach = (3 * self.log_reach[side] + 10 * self.log_relevance).clamp(max=9)
        scaled = (x[..., None, :, :] - 0.5) * (reach / 2).exp()[:, None]
        return scaled, scaled.square().sum(-1, keepdim=True)


def _by_head(rows: Tensor) -> Tensor:
    return rows.unflatten(-1, (HEADS, -1)).transpose(-2, -3)


def _centred(x: Tensor) -> Tensor:
    return 3 * x - 1.5
