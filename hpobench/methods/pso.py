"""Particle swarm optimisation (Kennedy and Eberhart, 1995)."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from hpobench.core.plugins import checked
from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.cube import moved_to
from hpobench.methods.learning import LearningSearcher


@dataclass
class _Particle:
    position: np.ndarray
    velocity: np.ndarray
    best_position: np.ndarray
    best_score: float = math.inf


class ParticleSwarm(LearningSearcher):
    """A swarm in the unit cube, each particle drawn to its own best point and to the swarm's.

    Departures: a particle moves as soon as its own trial has ended, with no generations; the swarm grows
    if a worker would otherwise wait; and a particle that lands on a point already tried starts afresh.
    """

    @checked
    def __init__(
        self,
        context: Context,
        swarm_size: Annotated[int, Field(ge=2)],
        inertia: Annotated[float, Field(ge=0, le=1)],
        cognitive: NonNegativeFloat,
        social: NonNegativeFloat,
    ) -> None:
        super().__init__(context)
        self._swarm_size, self._inertia, self._cognitive, self._social = (
            swarm_size,
            inertia,
            cognitive,
            social,
        )
        self._generator = stream(context.seed, "pso")
        self._resting: deque[_Particle] = deque()
        self._flying: dict[str, _Particle] = {}
        self._best_position = np.zeros(len(self.space.axes))

    def propose(self, trial_id: str) -> Params | None:
        if not self._resting or len(self._resting) + len(self._flying) < self._swarm_size:
            return None
        particle = self._resting.popleft()
        if math.isinf(self.best_score):
            return None
        self._move(particle)
        params = self.space.from_unit(particle.position)
        if self.was_tried(params):
            return None
        self._flying[trial_id] = particle
        return params

    def on_trial_placed(self, trial_id: str, params: Params) -> None:
        super().on_trial_placed(trial_id, params)
        if trial_id not in self._flying:
            position, heading = self._generator.random((2, len(self.space.axes)))
            position = moved_to(self.space, position, params)
            self._flying[trial_id] = _Particle(position, (heading - position) / 2, position)
        particle = self._flying[trial_id]
        particle.position = moved_to(self.space, particle.position, params)

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        particle = self._flying.pop(trial_id)
        self._resting.append(particle)
        if score < particle.best_score:
            particle.best_score, particle.best_position = score, particle.position
        if score == self.best_score:
            self._best_position = particle.position

    def _move(self, particle: _Particle) -> None:
        own_pull, swarm_pull = self._generator.random((2, len(self.space.axes)))
        # A particle that has only diverged has no place of its own to go back to.
        own_best = particle.best_position if math.isfinite(particle.best_score) else self._best_position
        velocity = (
            self._inertia * particle.velocity
            + self._cognitive * own_pull * (own_best - particle.position)
            + self._social * swarm_pull * (self._best_position - particle.position)
        )
        aim = particle.position + velocity
        particle.position = aim.clip(0, 1)
        # It bounces off a wall at half its speed, so that the swarm doesn't settle on one.
        particle.velocity = np.where(aim == particle.position, velocity, -velocity / 2)
