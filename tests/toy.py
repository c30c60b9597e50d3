"""Custom tasks for the tests. Each takes x from toy_space.yaml."""

import math
import os
import random
import time
from pathlib import Path

import psutil


def settings(name="Bowl", **more):
    """The overrides that select one of these classes."""
    here = Path(__file__)
    task = {
        "task": "custom",
        "task.target": f"{here}:{name}",
        "task.space": str(here.with_name("toy_space.yaml")),
    }
    return task | {f"budget.{key}": value for key, value in more.items()}


def words(name="Bowl", **more):
    return [f"{key}={'null' if value is None else value}" for key, value in settings(name, **more).items()]


class Stateless:
    def __init__(self, params, seed):
        self.x, self.steps = params["x"], 0

    def step(self):
        self.steps += 1
        return (self.x - 0.3) ** 2 + 1 / self.steps


class Bowl(Stateless):
    def state_dict(self):
        return {"steps": self.steps}

    def load_state_dict(self, state):
        self.steps = state["steps"]


class Slow(Bowl):
    def step(self):
        time.sleep(0.02)
        return super().step()


class Stuck(Bowl):
    def step(self):
        time.sleep(600)


class Heavy(Bowl):
    """A megabyte of state. Notes the worker's memory and the checkpoints on disk as it goes."""

    def state_dict(self):
        return super().state_dict() | {"ballast": b"x" * (1 << 20)}

    def step(self):
        if self.steps == 0:
            on_disk = len(list(Path(os.environ["TOY_OUT"]).glob(".checkpoints/*.pickle")))
            with open(os.environ["TOY_NOTES"], "a") as notes:
                print(psutil.Process().memory_info().rss, on_disk, file=notes)
        return super().step()


class GlobalNoise(Bowl):
    def __init__(self, params, seed):
        super().__init__(params, seed)
        random.seed(seed)

    def step(self):
        return super().step() + random.random()


class BlowsUpLate(Bowl):
    """Trials above 0.5 look the best of all, then diverge."""

    def step(self):
        loss = super().step()
        return loss if self.x < 0.5 else -5.0 if self.steps == 1 else math.nan


class Raises(Bowl):
    def step(self):
        if self.x > 0.7:
            raise MemoryError("no room for x")
        return super().step()


class AlwaysRaises(Bowl):
    def step(self):
        raise ValueError("a typo in my model")


class KillsWorker(Bowl):
    def step(self):
        if self.x > 0.7:
            os._exit(9)
        return super().step()


class Chatty(Bowl):
    def step(self):
        print("chatter")
        return super().step()


class ReadsRelativePath(Bowl):
    def step(self):
        return float(Path("loss.txt").read_text()) + float(Path("~/loss.txt").expanduser().read_text())


class NotesGpu(Slow):
    def step(self):
        super().step()
        return float(os.environ["CUDA_VISIBLE_DEVICES"])


class NotesNode(Slow):
    """The state is the list of nodes that it has trained on, and the loss improves with each new one."""

    def __init__(self, params, seed):
        super().__init__(params, seed)
        self.nodes = set()

    def step(self):
        self.nodes.add(os.environ["TOY_NODE"])
        return super().step() - 10 * (len(self.nodes) - 1)

    def state_dict(self):
        return super().state_dict() | {"nodes": self.nodes}

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.nodes = state["nodes"]
