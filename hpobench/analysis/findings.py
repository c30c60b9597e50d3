"""A comparison's statistics, each worked out once for its verdict, tables and figures."""

from dataclasses import dataclass
from functools import cached_property

from hpobench.analysis.comparison import Comparison
from hpobench.analysis.measures import AcrossTasks, Spread, across_tasks, thirds
from hpobench.analysis.significance import Tests, final_loss_score, speed_score
from hpobench.analysis.speed_up import SpeedUp, speed_ups


@dataclass(eq=False)
class Findings:
    comparison: Comparison

    @property
    def measure(self) -> str:
        """What `thirds` and `final_tests` are in."""
        return "loss" if len(self.comparison.tasks) == 1 else "distance to the best"

    @cached_property
    def thirds(self) -> dict[str, Spread]:
        return {method: thirds(self.comparison, method) for method in self.comparison.methods}

    @cached_property
    def at_end(self) -> AcrossTasks:
        return AcrossTasks(*(values[:, 0] for values in across_tasks(self.comparison)))

    @cached_property
    def speed_ups(self) -> dict[str, SpeedUp]:
        return speed_ups(self.comparison, self.comparison.baseline)

    @cached_property
    def final_tests(self) -> Tests:
        return Tests.on(self.comparison, final_loss_score(self.comparison))

    @cached_property
    def speed_tests(self) -> Tests:
        return Tests.on(self.comparison, speed_score(self.comparison), control=self.comparison.baseline)

    @property
    def leader(self) -> str:
        return min(self.thirds, key=lambda method: self.thirds[method].mean[-1])
