"""A character-level GPT on a text, as a task. Only the processes that train import torch."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from hpobench.core.budget import Budget
from hpobench.core.collector import collector_paused
from hpobench.core.errors import InputError
from hpobench.core.plugins import checked
from hpobench.core.space import Params
from hpobench.core.task import Evaluation, Learner, Task
from hpobench.tasks.gpt import corpus, texts
from hpobench.tasks.gpt.cost import CostModel
from hpobench.tasks.gpt.hyperparameters import gpt_space
from hpobench.tasks.gpt.settings import TrainerSettings

if TYPE_CHECKING:
    from hpobench.tasks.gpt.trainer import Trainer

# A model that guesses uniformly scores ln(vocabulary). One that does this many times worse has blown up.
DIVERGED_OVER_UNIFORM = 2.0
_DRAWS_FOR_MEAN_COST = 256


class GptTask(Task):
    @checked
    def __init__(
        self,
        *,
        name: Literal["shakespeare", "pydocs", "text"],
        space: dict[str, Any] | None,
        params: Params,
        model: Params,
        cost: CostModel,
        device: Literal["cpu", "cuda"],
        precision: Literal["auto", "bf16", "fp32"],
        eval_chars: PositiveInt | None,
        warmup_steps: NonNegativeInt,
        cosine_steps: PositiveInt | None,
        final_lr_fraction: Annotated[float, Field(ge=0, le=1)],
        clip: PositiveFloat | None,
        cuda_graph: bool,
        path: Path | None = None,
        url: str = "",
    ) -> None:
        """`model` gives the hyperparameters that neither the space nor `params` does."""
        self.space = gpt_space(space, params, model)
        self.cost = cost
        self.settings = TrainerSettings(
            eval_chars=eval_chars,
            device=device,
            precision=precision,
            warmup_steps=warmup_steps,
            cosine_steps=cosine_steps,
            final_lr_fraction=final_lr_fraction,
            clip=clip,
            cuda_graph=cuda_graph,
        )
        self._fixed = model
        if name == "text":
            if path is None:
                raise InputError("task=text needs task.path=FILE.")
            self.name, self.corpus = path.stem, texts.text_file(path)
        else:
            self.name, self.corpus = name, corpus.pydocs() if name == "pydocs" else texts.shakespeare(url)
        self.data_sha256 = self.corpus.sha256
        self.diverged_above = DIVERGED_OVER_UNIFORM * math.log(len(self.corpus.vocabulary))
        self.appraises = eval_chars is not None
        self._check_text_is_long_enough()

    def start(self, params: Params, seed: int, budget: Budget) -> Learner:
        return _GptLearner(self, params, seed, budget)

    def budget_defaults(self) -> dict[str, Any]:
        return {}

    def full_training_s(self, budget: Budget) -> float:
        prior, total = self.prior(0, budget), 0.0
        for _ in range(_DRAWS_FOR_MEAN_COST):
            total += self.modelled_s(
                prior.draw(), budget.max_steps, self.count_evaluations(budget), first=True
            )
        return total / _DRAWS_FOR_MEAN_COST

    def modelled_s(self, params: Params, steps: int, evaluations: int, first: bool) -> float:
        counts = {"setup": int(first), "step": steps, "evaluation": evaluations}
        return sum(count * self.seconds(work, params) for work, count in counts.items())

    def checkpoint_s(self, params: Params) -> float:
        return self.seconds("checkpoint", params)

    def seconds(self, work: str, params: Params, model: CostModel | None = None) -> float:
        params = self._fixed | params
        return (model or self.cost).seconds(
            work, params, len(self.corpus.vocabulary), self.tokens(work, params)
        )

    def tokens(self, work: str, params: Params) -> int:
        if work == "evaluation":
            return min(self.settings.eval_chars or len(self.corpus.val), len(self.corpus.val))
        return params["batch_size"] * params["block_size"] if work in ("setup", "step") else 0

    def trainer(self, params: Params, seed: int, **changes: Any) -> "Trainer":
        from hpobench.tasks.gpt.trainer import Trainer

        return Trainer(self.corpus, self._fixed | params, seed, dataclasses.replace(self.settings, **changes))

    @collector_paused()
    def warm_up(self) -> None:
        tiny = {"block_size": 2, "batch_size": 2, "n_layer": 1, "n_head": 1, "n_embd": 8}
        self.trainer(tiny, seed=0, eval_chars=64).advance(1)

    def facts(self) -> dict[str, Any]:
        import torch

        from hpobench.tasks.gpt.trainer import resolve_precision

        gpu = {"gpu": torch.cuda.get_device_name()} if self.settings.device == "cuda" else {}
        return {"precision": resolve_precision(self.settings), **gpu}

    def appraise(self, params: Params, seed: int, state: Any) -> dict[str, Any]:
        return {"whole_val_loss": self._restored(params, seed, state).evaluate(whole=True)}

    def save_weights(self, params: Params, seed: int, state: Any, path: Path) -> None:
        import torch

        weights = self._restored(params, seed, state).weights()
        torch.save(
            {"model": weights, "params": self._fixed | params, "vocabulary": self.corpus.vocabulary}, path
        )

    def _restored(self, params: Params, seed: int, state: Any) -> "Trainer":
        import torch

        # A cluster's head may have no GPU.
        trainer = self.trainer(
            params, seed, device=self.settings.device if torch.cuda.is_available() else "cpu"
        )
        trainer.load_state_dict(state)
        return trainer

    def _check_text_is_long_enough(self) -> None:
        dimension = self.space.dimensions.get("block_size")
        block = max(dimension.extremes) if dimension else self._fixed["block_size"]  # type: ignore[type-var]
        if len(self.corpus.val) <= block:  # type: ignore[operator]
            raise InputError(
                f"The text is too short for a block size of {block}: its last tenth, the validation text, "
                f"has {len(self.corpus.val)} characters. Use a longer text or a smaller params.block_size."
            )


class _GptLearner:
    def __init__(self, task: GptTask, params: Params, seed: int, budget: Budget) -> None:
        self._task, self._params, self._budget = task, params, budget
        self._trainer = task.trainer(params, seed)
        self._first = True
        self.state_dict = self._trainer.state_dict
        self.load_state_dict = self._trainer.load_state_dict

    def advance(self) -> Evaluation:
        step = self._budget.next_evaluation(self._trainer.step)
        steps = step - self._trainer.step
        loss = self._trainer.advance(steps)
        modelled_s, self._first = self._task.modelled_s(self._params, steps, 1, self._first), False
        return Evaluation(step, loss, step >= self._budget.max_steps, modelled_s)
