"""Q-learning over model families: one 64-64 network values each arm, from its state and its model."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from experiments.meta.bandits import ARMS, MODELS, PULLS, STATE_WIDTH, Bandits, sometimes_at_random
from experiments.meta.pools import Pool

DISCOUNT = 0.95
WIDTH = 64
EXPLORATION = (1.0, 0.05)
# Each plays some searches to their end, and then learns from all that have been played.
GENERATIONS = 40
SEARCHES = 48
UPDATES = 100
BATCH = 128
LEARNING_RATE = 1e-3


class Agent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_state, self.of_model = nn.Linear(STATE_WIDTH, WIDTH), nn.Embedding(len(MODELS), WIDTH)
        nn.init.zeros_(self.of_model.weight)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, state: torch.Tensor, models: torch.Tensor) -> torch.Tensor:
        return self.rest(self.of_state(state) + self.of_model(models)).squeeze(-1)

    @torch.no_grad()
    def best_arms(self, state: torch.Tensor, models: torch.Tensor, is_open: torch.Tensor) -> torch.Tensor:
        return self(state, models).masked_fill(~is_open, -torch.inf).argmax(dim=1)

    def choose(self, bandits: Bandits) -> np.ndarray:
        return self.best_arms(*map(torch.from_numpy, (bandits.state(), bandits.models, bandits.open))).numpy()


class _Memory:
    """The replay buffer, by search and pull."""

    def __init__(self, searches: int) -> None:
        self.states = torch.zeros(searches, PULLS + 1, ARMS, STATE_WIDTH)
        self.arms, self.rewards = torch.zeros(searches, PULLS, dtype=torch.long), torch.zeros(searches, PULLS)
        self.models = torch.zeros(searches, ARMS, dtype=torch.long)
        self.open = torch.zeros(searches, ARMS, dtype=torch.bool)
        self.filled = 0

    def play(self, agent: Agent, bandits: Bandits, exploration: float) -> None:
        span = slice(self.filled, self.filled + len(bandits.open))
        self.filled = span.stop
        self.models[span], self.open[span] = torch.from_numpy(bandits.models), torch.from_numpy(bandits.open)
        for pull in range(PULLS):
            self.states[span, pull] = state = torch.from_numpy(bandits.state())
            best = agent.best_arms(state, self.models[span], self.open[span]).numpy()
            arms = sometimes_at_random(exploration, bandits, best)
            self.arms[span, pull] = torch.from_numpy(arms)
            self.rewards[span, pull] = torch.from_numpy(bandits.pull(arms))


def train(pools: Sequence[Pool], seed: int, generations: int = GENERATIONS) -> Agent:
    torch.manual_seed(seed)
    generator, agent, memory = np.random.default_rng(seed), Agent(), _Memory(generations * SEARCHES)
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    # The rate falls to nothing, since arms differ by less than a constant rate's jitter.
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, generations * UPDATES)
    for exploration in np.linspace(*EXPLORATION, generations):
        drawn = [pools[index] for index in generator.integers(len(pools), size=SEARCHES)]
        memory.play(agent, Bandits(drawn, generator), exploration)
        frozen = copy.deepcopy(agent)
        for _ in range(UPDATES):
            optimiser.zero_grad()
            _loss(agent, frozen, memory).backward()
            optimiser.step()
            schedule.step()
    return agent


def _loss(agent: Agent, frozen: Agent, memory: _Memory) -> torch.Tensor:
    """Double Q-learning: the agent picks the next arm, and its frozen copy values it."""
    search = torch.randint(memory.filled, (BATCH,))
    # Nearly all the reward comes in the first pulls, so those are replayed more often.
    pull = (torch.rand(BATCH) ** 2 * PULLS).long()
    arm, models = memory.arms[search, pull], memory.models[search]
    with torch.no_grad():
        then = agent.best_arms(memory.states[search, pull + 1], models, memory.open[search])
        later = frozen(memory.states[search, pull + 1, then], memory.models[search, then])
        target = memory.rewards[search, pull] + DISCOUNT * later * (pull + 1 < PULLS)
    return nn.functional.mse_loss(agent(memory.states[search, pull, arm], memory.models[search, arm]), target)
