import pytest

from tests.methods.toy import Toy, search

REFUSED = [
    "bayesopt kind=lcb",
    "bayesopt kappa=-1",
    "bayesopt xi=.nan",
    "bayesopt_asha grace_period=10",
    "sha bracket_size=1",
    "hyperband reduction_factor=1",
    "hyperband grace_period=10",
    "bohb reduction_factor=0",
    "bohb random_fraction=1.5",
    "bohb top_n_percent=100",
    "bohb num_samples=0",
    "bohb bandwidth_factor=0",
    "pbt population=1",
    "pbt quantile=0.6",
    "pbt perturbation_interval=0",
    "pbt perturbation_factors=[]",
    "pbt resample_probability=2",
    "tpe random_trials=0",
    "cmaes population=1",
    "pso inertia=2",
    "grid points=1",
]


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_setting_is_refused_by_name_before_anything_starts(cli, tmp_path, case):
    method, setting = case.split()
    done = cli("run", "task=pydocs", "budget=smoke", "backend=sim", f"method={method}", f"method.{setting}")
    assert done.returncode == 2
    assert setting.partition("=")[0] in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("method", "base", "changes"),
    [
        ("asha", {}, {"grace_period": 2, "reduction_factor": 2}),
        ("bayesopt", {}, {"kind": "EI", "kappa": 0.1, "random_trials": 5}),
        ("bayesopt", {"kind": "ei"}, {"kind": "poi", "xi": 0.5}),
        ("sha", {}, {"grace_period": 3, "reduction_factor": 2, "bracket_size": 12}),
        ("bohb", {}, {"bandwidth_factor": 1, "num_samples": 4, "random_fraction": 0.8, "top_n_percent": 60}),
        ("bohb", {}, {"grace_period": 3, "reduction_factor": 2}),
        ("pbt", {}, {"population": 5, "burn_in": 5, "perturbation_interval": 2, "quantile": 0.5}),
        ("pbt", {}, {"perturbation_factors": [2, 0.5], "resample_probability": 1}),
        ("tpe", {}, {"random_trials": 5, "candidates": 2}),
        ("cmaes", {}, {"population": 12}),
        ("pso", {}, {"swarm_size": 6, "inertia": 0.2, "cognitive": 0.3, "social": 0.3}),
        ("grid", {}, {"points": 4}),
    ],
)
def test_every_setting_has_an_effect(method, base, changes):
    def trace(settings):
        return search(method, Toy(), trials=60 if method == "bohb" else 30, **settings).files["trace.csv"]

    usual = trace(base)
    for key, value in changes.items():
        assert trace(base | {key: value}) != usual, key
