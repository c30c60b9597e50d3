"""Each method as a surrogate and an initial design for the one loop. conf/method describes the settings.

Models are imported as they are asked for, since torch and BoTorch take seconds.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from hpobench.core.extras import require_extra
from hpobench.core.plugins import checked
from hpobench.core.seeds import stream
from hpobench.methods.context import Context
from hpobench.methods.transfer.design import LearnedDesign
from hpobench.methods.transfer.loop import Loop
from hpobench.methods.transfer.scores import past_scores

Candidates = Annotated[int, Field(gt=0, le=16_384)]
Growth = Annotated[float, Field(ge=1)]
Inference = Literal["map", "mcmc"]

# How long RGPE with TAF expects a run to be that has no limit on its trials.
_USUAL_TRIALS = 50


@checked
def gp(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    inference: Inference,
    refit_growth: Growth,
    design_steps: NonNegativeInt | None = None,
    ensemble: Literal["rgpe", "taf"] | None = None,
    samples: Annotated[int, Field(gt=0, le=10_000)] = 256,
) -> Loop:
    """With `design_steps` the initial points are learned, and with `ensemble` the past tasks have a say."""
    require_extra("transfer", "A Gaussian process")
    from hpobench.methods.transfer.gp import Gp, PastProcesses
    from hpobench.methods.transfer.rgpe import Rgpe, RgpeTaf

    random = _random(context)
    surrogate: Gp | Rgpe = (target := Gp(_columns(context), inference, refit_growth, random))
    if design_steps is None and ensemble is None:
        return Loop(context, surrogate, None, initial_points, candidates)
    past = PastProcesses(past_scores(context.history, context.space))
    if ensemble == "rgpe":
        surrogate = Rgpe(target, past, samples, random)
    elif ensemble == "taf":
        surrogate = RgpeTaf(target, past, samples, context.budget.max_trials or _USUAL_TRIALS, random)
    design = None if design_steps is None else LearnedDesign(past.means, design_steps)
    return Loop(context, surrogate, design, initial_points, candidates)


@checked
def smac(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    trees: Annotated[int, Field(gt=1, le=1000)],
    random_every: Annotated[int, Field(gt=1)] | None,
) -> Loop:
    from hpobench.methods.transfer.forest import Forest

    return Loop(context, Forest(trees, _random(context)), None, initial_points, candidates, random_every)


@checked
def dngo(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    epochs: PositiveInt,
    chain: PositiveInt,
    refit_growth: Growth,
) -> Loop:
    from hpobench.methods.transfer.dngo import Dngo

    surrogate = Dngo(_columns(context), epochs, chain, refit_growth, _random(context))
    return Loop(context, surrogate, None, initial_points, candidates)


@checked
def bohamiann(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    step_size: Annotated[float, Field(gt=0, le=1e-3)],
    burn_in: PositiveInt,
    samples: Annotated[int, Field(gt=1, le=1000)],
    spacing: PositiveInt,
    refit_growth: Growth,
) -> Loop:
    from hpobench.methods.transfer.bohamiann import Bohamiann

    chain = step_size, burn_in, samples, spacing
    surrogate = Bohamiann(_columns(context), *chain, refit_growth, _random(context))
    return Loop(context, surrogate, None, initial_points, candidates)


@checked
def mtgp(context: Context, initial_points: PositiveInt, candidates: Candidates, refit_growth: Growth) -> Loop:
    require_extra("transfer", "mtgp")
    from hpobench.methods.transfer.joint import Mtgp

    surrogate = Mtgp(past_scores(context.history, context.space), refit_growth)
    return Loop(context, surrogate, None, initial_points, candidates)


@checked
def efficient(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    neighbours: PositiveInt,
    cross_weight: Annotated[float, Field(ge=0, lt=1)],
) -> Loop:
    require_extra("transfer", "efficient")
    from hpobench.methods.transfer.joint import Efficient

    assert context.history
    past, features = past_scores(context.history, context.space), context.history.target_features
    return Loop(
        context, Efficient(past, features, neighbours, cross_weight), None, initial_points, candidates
    )


@checked
def neural_process(
    context: Context,
    initial_points: PositiveInt,
    candidates: Candidates,
    transfer_initial_points: bool = False,
    design_steps: NonNegativeInt = 0,
    **entries: Any,
) -> Loop:
    from hpobench.methods.transfer.tnp.process import NeuralProcess, Settings

    settings, history = Settings(**entries), context.history
    transfers = transfer_initial_points or settings.transfer_parameters or settings.transfer_observations
    past = past_scores(history, context.space) if transfers else []
    features = history.target_features if history else {}
    surrogate = NeuralProcess(settings, _columns(context), past, features, context.seed)
    design = LearnedDesign(surrogate.past_means, design_steps) if transfer_initial_points else None
    return Loop(context, surrogate, design, initial_points, candidates)


def _columns(context: Context) -> int:
    return context.space.embed(np.zeros((1, len(context.space.axes)))).shape[1]


def _random(context: Context) -> np.random.Generator:
    return stream(context.seed, "surrogate")
