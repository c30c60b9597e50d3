"""Each surrogate's fit and calibration on a known function, and its algebra against a reference."""

import numpy as np
import pytest
import torch
from botorch.acquisition.analytic import LogExpectedImprovement
from botorch.models import SingleTaskGP
from gpytorch.kernels import MaternKernel
from scipy import stats

from hpobench.core.history import History, PastTask
from hpobench.core.space import Space
from hpobench.methods.transfer.dngo import Dngo
from hpobench.methods.transfer.joint import Efficient, Mtgp
from hpobench.methods.transfer.kernel_fit import Kernel
from hpobench.methods.transfer.posterior import Posterior
from hpobench.methods.transfer.sampling import slice_samples
from hpobench.methods.transfer.scores import Scores, past_scores
from hpobench.methods.transfer.surrogate import expected_improvement
from hpobench.methods.transfer.tanh_network import TanhNetwork
from tests.methods import toy

NOISE = 0.1


def known(x):
    return np.sin(5 * x[:, 0]) + 2 * (x[:, 1] - 0.6) ** 2


def sample(count, seed):
    random = np.random.default_rng(seed)
    x = random.random((count, 2))
    return x, known(x) + NOISE * random.standard_normal(count)


def scores(count, seed=0):
    x, y = sample(count, seed)
    return Scores(x, (y - y.mean()) / y.std())


def history(signs=(1, 1, 1)):
    samples = ((sign, *sample(30, 10 + number)) for number, sign in enumerate(signs))
    return History(tuple(PastTask(str(n), x, -sign * y) for n, (sign, x, y) in enumerate(samples)))


@pytest.fixture
def surrogate_of(monkeypatch):
    """With the method's own defaults."""
    monkeypatch.setattr(toy, "LIGHT", {})

    def build(method, past=None, **settings):
        past = past or (history() if toy.spec_of(method).uses_history == "required" else None)
        plan = toy.plan(method, toy.Toy(toy.cube(2)), history=past, **settings)
        searcher = plan.build_method().searcher
        searcher.surrogate.prepare(lambda *_: None)
        return searcher.surrogate

    return build


@pytest.mark.parametrize(
    ("method", "settings", "most_error", "least_covered"),
    [
        ("gp", {}, 0.15, 0.75),
        ("gp", {"inference": "mcmc"}, 0.15, 0.75),
        ("smac", {}, 0.4, 0.75),
        # The features are fitted to the same points as the noise, which leaves it overconfident.
        ("dngo", {}, 0.3, 0.65),
        ("bohamiann", {}, 0.3, 0.75),
        ("mtgp", {}, 0.2, 0.65),
        ("efficient", {}, 0.2, 0.75),
        ("rgpe", {}, 0.2, 0.65),
        ("cnp", {"pretraining": 400}, 0.45, 0.75),
        ("tnp", {"pretraining": 400}, 0.45, 0.75),
    ],
)
def test_fits_a_known_function_and_knows_how_well(surrogate_of, method, settings, most_error, least_covered):
    """A constant would have an error of 1. The intervals are of 90%."""
    surrogate, y, asked = surrogate_of(method, **settings), sample(40, 0)[1], sample(400, 1)[0]
    surrogate.fit(scores(40))
    mean, deviation = surrogate.predict(asked)
    errors = (known(asked) - y.mean()) / y.std() - mean
    assert (error := np.sqrt(np.mean(errors**2))) < most_error
    assert np.mean(abs(errors) < 1.645 * deviation) > least_covered
    assert deviation.mean() < 3 * error


@pytest.mark.parametrize("method", ["mtgp", "efficient", "rgpe", "tnp"])
def test_a_related_history_makes_up_for_few_results(surrogate_of, method):
    asked = scores(300, 1)

    def agreement(surrogate):
        surrogate.fit(scores(4))
        return np.corrcoef(surrogate.predict(asked.points)[0], asked.values)[0, 1]

    settings = {"pretraining": 400} if method == "tnp" else {}
    assert agreement(surrogate_of(method, **settings)) > max(0.8, agreement(surrogate_of("gp")))


@pytest.mark.parametrize("method", ["rgpe", "rgpe_taf"])
def test_the_ensemble_weighs_a_related_task_and_not_a_contrary_one(surrogate_of, method):
    past = history((1, -1))
    surrogate = surrogate_of(method, past)
    surrogate.fit(scores(8))
    related, contrary, target = surrogate.weights
    assert (contrary, related + target) == (0, pytest.approx(1))
    assert related > 0.3


def test_the_posterior_and_expected_improvement_are_botorchs():
    seen, asked = scores(12), sample(20, 1)[0]
    kernel = Kernel(np.array([0.3, 0.8]), noise=0.02, mean=0.4)
    x, y = torch.tensor(seen.points), torch.tensor(seen.values)[:, None]
    model = SingleTaskGP(x, y, covar_module=MaternKernel(2.5, ard_num_dims=2), outcome_transform=None)
    model.covar_module.lengthscale = torch.tensor(kernel.length_scales)
    model.likelihood.noise, model.mean_module.constant = kernel.noise, kernel.mean
    mean, variance = Posterior(kernel, seen).predict(asked)
    with torch.no_grad():
        theirs = model.posterior(torch.tensor(asked))
        improvement = LogExpectedImprovement(model, 0.5)(torch.tensor(asked)[:, None]).exp()
        np.testing.assert_allclose(
            [mean, variance], [theirs.mean.ravel(), theirs.variance.ravel()], atol=1e-6
        )
    np.testing.assert_allclose(expected_improvement(mean, np.sqrt(variance), 0.5), improvement, atol=1e-6)


def test_leave_one_out_is_a_fit_without_the_point():
    seen, kernel = scores(9), Kernel(np.array([0.3, 0.8]), noise=0.02, mean=0.4)
    without_first = Posterior(kernel, Scores(seen.points[1:], seen.values[1:])).predict(seen.points[:1])
    np.testing.assert_allclose(np.array(Posterior(kernel, seen).leave_one_out())[:, :1], without_first)


def test_mtgp_predicts_as_one_process_over_all_the_points_would():
    past = past_scores(history((1,)), Space.from_dict(toy.cube(2)))
    seen, asked, model = scores(6), sample(5, 1)[0], Mtgp(past, 1)
    model.prepare(lambda *_: None)
    model.fit(seen)
    kernel, size = model._kernel, len(past[0])
    whitener = model._history.whitener
    cross = (model._rows @ model.row)[:, None] * kernel(past[0].points, np.vstack([seen.points, asked]))
    own = model._amplitude * kernel(*[np.vstack([seen.points, asked])] * 2)
    whole = np.block([[np.linalg.inv(whitener.T @ whitener), cross], [cross.T, own]])
    given = whole[:-5, :-5] + np.diag([0] * size + [model._noise] * 6)
    residuals = np.append(past[0].values - kernel.mean, seen.values - model._offset)
    solved = np.linalg.solve(given, whole[:-5, -5:])
    variance = np.diag(whole[-5:, -5:] - whole[-5:, :-5] @ solved)
    np.testing.assert_allclose(
        model.predict(asked), [model._offset + residuals @ solved, variance**0.5], 1e-5
    )


def test_efficient_takes_the_nearest_tasks_by_meta_features():
    past = [Scores(*sample(5, rows), {"rows": rows, "same": 1}) for rows in (10, 100, 1000, 10_000)]
    assert Efficient(past, {"rows": 2000}, 2, 0.3).neighbours == past[2:]
    assert Efficient(past, {}, 2, 0.3).neighbours == past


def test_dngos_evidence_is_the_density_of_its_linear_model():
    seen, model = scores(7), Dngo(2, 5, 4, 1, np.random.default_rng(0))
    model.fit(seen)
    features = model._features(seen.points)
    for logs in np.array([[0.0, 1.0], [2.0, 3.0]]):
        covariance = features @ features.T / np.exp(logs[0]) + np.eye(7) / np.exp(logs[1])
        density = stats.multivariate_normal(cov=covariance).logpdf(seen.values)
        assert model.log_evidence(logs) - 3.5 * np.log(2 * np.pi) == pytest.approx(density)


def test_the_written_gradient_is_autograds():
    network, seen = TanhNetwork(2, np.random.default_rng(0)), scores(6)
    inputs, flat = network.inputs(seen.points), torch.tensor(network.weights, requires_grad=True)
    outputs = torch.tensor(inputs)
    for block, units in zip(flat.split([150, 2550, 2550, 51]), (50, 50, 50, 1), strict=True):
        outputs = outputs @ block.reshape(-1, units)[:-1] + block[-units:]
        outputs = outputs.tanh() if units > 1 else outputs
    ((outputs[:, 0] - torch.tensor(seen.values)) ** 2 / 2).sum().backward()
    np.testing.assert_allclose(network.gradient(inputs, lambda got: got - seen.values), flat.grad, atol=1e-5)


def test_the_sampler_finds_a_known_posterior():
    """A prior N(1, 4) and an observation of 3 with variance 1 give N(2.6, 0.8)."""
    prior, random = (np.array([1.0]), np.array([2.0])), np.random.default_rng(0)
    samples = slice_samples(lambda x: -((x[0] - 3) ** 2) / 2, prior, np.zeros(1), 50, 3000, 1500, random)
    assert (samples.mean(), samples.var()) == pytest.approx((2.6, 0.8), abs=0.1)
