import itertools

import pytest

from hpobench.core.errors import InputError
from tests.methods.toy import PLAIN, UNIT, Toy, cube, plan, search


def visited(space, **options):
    return search("grid", Toy(space), steps=1, **options).task.started


def test_each_point_runs_once_and_then_the_run_ends():
    points = sorted(tuple(params.values()) for params in visited(PLAIN, trials=100, points=3))
    expected = itertools.product([1e-6, 10**-3.5, 0.1], [0.1, 0.5495, 0.999], [4, 34, 64])
    assert points == [pytest.approx(point) for point in expected]


def test_an_inactive_hyperparameter_adds_no_points():
    children = {f"x{n}": UNIT | {"when": {"kernel": f"k{n // 2}"}} for n in range(60)}
    space = children | {"kernel": {"type": "choice", "values": [f"k{n}" for n in range(31)]}}
    points = visited(space, trials=1000, points=3)
    assert len(points) == len({tuple(params.items()) for params in points}) == 30 * 9 + 1


def test_by_default_a_finished_grid_is_refined():
    points = [tuple(params.values()) for params in visited(cube(2), trials=25)]
    assert set(points[:9]) == set(itertools.product([0, 0.5, 1], repeat=2))
    assert set(points) == set(itertools.product([0, 0.25, 0.5, 0.75, 1], repeat=2))


def test_a_grid_cut_short_covers_every_axis_evenly():
    trials = search("grid", Toy(cube(20)), trials=300, steps=1).trials
    for name in cube(20):
        counts = trials[name].value_counts()
        assert len(counts) == 3
        assert counts.min() > 70


@pytest.mark.parametrize(
    ("space", "limit"),
    [
        (cube(200), "1,000,000,000,000 points"),
        (cube(40) | {f"y{n}": UNIT | {"when": {f"x{n}": 1}} for n in range(40)}, "10,000 branches"),
    ],
)
def test_a_grid_past_its_limit_is_refused(space, limit):
    with pytest.raises(InputError, match=limit):
        plan("grid", Toy(space)).build_method()
