import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpobench.core.errors import InputError
from hpobench.core.prior import Prior
from hpobench.core.space import MAX_DIMENSIONS, Space

MIXED = {
    "degree": {"type": "int", "low": 2, "high": 10, "when": {"kernel": "poly"}},
    "lr": {"type": "float", "low": 1e-6, "high": 0.1, "log": True},
    "kernel": {"type": "choice", "values": ["rbf", "poly", None]},
    "heads": {"type": "int", "low": 1, "high": 6},
    "width": {"type": "int", "low": 16, "high": 96, "log": True, "multiple_of": "heads"},
    "fixed": {"type": "float", "low": 2, "high": 2},
}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_any_unit_point_is_valid_and_survives_the_round_trip(point):
    space = Space.from_dict(MIXED)
    params = space.from_unit(np.array(point))
    assert all(space.dimensions[name].contains(value) for name, value in params.items())
    assert ("degree" in params) == (params["kernel"] == "poly")
    assert params["width"] % params["heads"] == 0
    assert space.from_unit(space.to_unit(params)) == pytest.approx(params)
    assert space.clip(params) == params


def test_the_prior_is_log_uniform_and_fair_to_the_ends_of_an_int():
    prior = Prior(Space.from_dict(MIXED), seed=0)
    draws = [prior.draw() for _ in range(3000)]
    assert np.mean([draw["lr"] < 1e-3 for draw in draws]) == pytest.approx(0.6, abs=0.03)
    assert np.bincount([draw["heads"] for draw in draws])[1:] / 3000 == pytest.approx([1 / 6] * 6, abs=0.025)


def test_choices_are_equally_far_apart():
    space = Space.from_dict({"kernel": MIXED["kernel"]})
    a, b, c = space.embed(np.array([space.to_unit({"kernel": k}) for k in ("rbf", "poly", None)]))
    assert np.linalg.norm(a - b) == np.linalg.norm(a - c) > 0


def test_a_pinned_value_is_obeyed_and_has_no_axis():
    space = Space.from_dict(MIXED).pin({"lr": 0.5, "kernel": "rbf"})
    params = Prior(space, 0).draw()
    assert (params["lr"], params["kernel"], "degree" in params, "lr" in space.axes) == (
        0.5,
        "rbf",
        False,
        False,
    )


@pytest.mark.parametrize(
    "saved",
    [
        b"lr: {type: float, low: 1e-3, high: 1, log: true}\n",
        b"\xef\xbb\xbf# mine\r\n\r\nlr:\r\n  type: float\r\n  low: 1E-3\r\n  high: 1.0\r\n  log: yes\r\n",
        b"---\nlr: {type: float, low: '0.001', high: 1., log: True}",
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    path = tmp_path / "mön espace (1).yaml"
    path.write_bytes(saved)
    assert Space.from_file(path).to_dict() == {
        "lr": {"type": "float", "low": 0.001, "high": 1.0, "log": True}
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: {type: float, low: 2, high: 1}", "a: low .2. is above high"),
        ("a: {type: float, low: 0, high: 1, log: true}", "a: a log scale needs low above 0"),
        ("a: {type: float, low: 0, hihg: 1}", "a.hihg is not a known key"),
        ("a: {type: real, low: 0, high: 1}", "a.type='real'"),
        ("a: {type: int, low: 0.5, high: 3}", "whole numbers"),
        ("a: {type: float, low: 0, high: .inf}", "a.high"),
        ("a: {type: choice, values: []}", "a: a choice takes"),
        ("a: {type: choice, values: [x, x]}", "twice"),
        ("a: 3", "a=3"),
        ("step: {type: int, low: 0, high: 1}", "step: that name is a column"),
        ("a: {type: int, low: 0, high: 1, when: {b: 1}}", "a depends on b"),
        ("a: {type: int, low: 0, high: 1, when: {b: 7}}\nb: {type: int, low: 0, high: 1}", "a: `when` asks"),
        (
            "a: {type: int, low: 0, high: 1, when: {b: 1}}\nb: {type: int, low: 0, high: 1, when: {a: 1}}",
            "cycle: a -> b -> a",
        ),
        ("a: {type: int, low: 0, high: 1}\na: {type: int, low: 0, high: 2}", "duplicate key a"),
        ("a: !!python/object/apply:os.getcwd []", "isn't valid YAML"),
        ("", "must hold"),
        ("\n".join(f"a{n}: {{type: int, low: 0, high: 1}}" for n in range(MAX_DIMENSIONS + 1)), "1 to 200"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_spaces_are_refused_by_name(tmp_path, text, cause):
    (tmp_path / "space.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Space.from_file(tmp_path / "space.yaml")
