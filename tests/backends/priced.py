from hpobench.core.space import Space
from hpobench.core.task import Evaluation, Task
from tests import toy


class Priced(Task):
    """A step costs 1 + x virtual seconds."""

    name = data_sha256 = "priced"

    def __init__(self):
        self.space = Space.from_dict({"x": {"type": "float", "low": 0, "high": 1}})

    def start(self, params, seed, budget):
        return PricedLearner(params, budget)

    def budget_defaults(self):
        return {"max_steps": 9, "eval_every": 1, "time_s": 50}

    def checkpoint_s(self, params):
        return 0.25


class PricedLearner(toy.Bowl):
    def __init__(self, params, budget):
        super().__init__(params, 0)
        self.max_steps = budget.max_steps

    def advance(self):
        loss = self.step()
        return Evaluation(self.steps, loss, self.steps >= self.max_steps, 1 + self.x)
