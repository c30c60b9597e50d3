"""Each expected value here was worked out on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpobench.analysis.best_so_far import BestSoFar
from hpobench.analysis.figures.curves import best_so_far_figure
from hpobench.analysis.figures.style import drawing, styles_for
from hpobench.analysis.measures import across_tasks, spread
from hpobench.analysis.tables import effort_table

NAN, INF = np.nan, np.inf


def test_best_so_far_is_a_step_function_that_ignores_non_finite_losses():
    curve = BestSoFar.of(np.arange(1, 7), np.array([NAN, 5, 7, -INF, 3, 3]))
    assert_array_equal(curve.at([1.9, 2, 4.999, 5, 99]), [INF, 5, 5, 3, 3])
    assert_array_equal(curve.spent_to_reach([9, 5, 4, 3, 2.9]), [2, 2, 5, 5, INF])


def test_thirds_wait_for_every_seed(write_run, findings):
    write_run("a", 0, [(1, 6), (6, 4), (8, 1)])
    write_run("a", 1, [(4, 8), (7, 3)])
    mean, sd = findings().thirds["a"]
    assert_allclose(mean, [NAN, 6, 2])
    assert_allclose(sd, [NAN, 8**0.5, 2**0.5])


def test_one_seed_has_no_spread():
    assert_allclose(spread(np.array([[2.0, 1.0]])), [[2, 1], [NAN, NAN]])


def test_a_result_after_the_deadline_does_not_count(write_run, findings):
    write_run("a", 0, [(1, 6), (9, 4), (9.5, 1)])
    assert findings().thirds["a"].mean[-1] == 4


def test_a_curve_stops_where_a_run_used_up_its_trials(write_run, findings):
    write_run("a", 0, [(1, 6), (4, 4)], {"config.budget.max_trials": 2, "elapsed_s": 4})
    write_run("b", 0, [(2, 5)], {"config.budget.max_trials": 2})
    found = findings()
    assert found.comparison.axis == "time"
    assert_allclose(found.thirds["a"].mean, [6, NAN, 4])
    assert np.isnan(across_tasks(found.comparison, np.array([1.0])).solved[0, 0])
    with drawing():
        figure = best_so_far_figure([("toy", found.comparison.tasks[0])], styles_for("ab"))
    a, b = (line for line in figure.axes[0].lines if line.get_drawstyle() == "steps-post")
    assert_array_equal(a.get_xydata(), [[0, NAN], [1, 6], [4, 4]])
    assert_array_equal(b.get_xydata(), [[0, NAN], [2, 5], [9, 5]])


@pytest.mark.parametrize("time_s", [None, 1000])
def test_a_trial_budget_is_measured_in_trials(write_run, findings, time_s):
    budget = {"config.budget.time_s": time_s, "config.budget.max_trials": 3}
    write_run("random", 0, [(1, 9), (2, 8), (3, 5)], budget)
    write_run("slow", 0, [(100, 5), (200, 7), (300, 2)], budget)
    found = findings()
    assert_allclose(found.thirds["slow"].mean, [5, 5, 2])
    assert found.speed_ups["slow"].ratio == pytest.approx(3)


def test_rank_distance_and_share_solved(write_run, findings):
    # The extremes seen are 1 and 5 on the first task, and 10 and 30 on the second.
    for task, method, seed, results in [
        ("one", "a", 0, [(1, 5), (6, 1)]),
        ("one", "a", 1, [(1, 3)]),
        ("one", "b", 0, [(5, 2)]),
        ("two", "a", 0, [(1, 30), (6, 20)]),
        ("two", "b", 0, [(1, 10)]),
    ]:
        write_run(method, seed, results, {"config.task_name": task})
    rank, distance, solved = across_tasks(findings().comparison, np.array([1 / 3, 1]))
    assert_allclose(rank, [[1.5, (1.5 + 2) / 2], [1.5, (1.5 + 1) / 2]])
    assert_allclose(distance, [[(0.75 + 1) / 2, (0.25 + 0.5) / 2], [(1 + 0) / 2, (0.25 + 0) / 2]])
    assert_allclose(solved, [[0, 0.25], [0.5, 0.5]])


def test_distance_uses_a_tables_own_extremes(write_run, findings):
    write_run("a", 0, [(1, 4), (2, 3)], {"table": {"best": 1, "worst": 11}})
    assert_allclose(findings().at_end.distance, [0.2])


def test_effort(write_run, findings):
    write_run("a", 0, [(1, 4)], {"utilisation": 0.5, "actions.pruned": 4, "thinking.charged_s": 3})
    write_run("a", 1, [(1, 4), (2, 4), (3, 4)])
    table = effort_table(findings())
    row = dict(zip(table.columns, table.rows[0], strict=True))
    expected = {"trials": 2, "utilisation": 0.7, "overhead, ms a trial": 10, "charged, s": 1.5, "pruned": 2}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
