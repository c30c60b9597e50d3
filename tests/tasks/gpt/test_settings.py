import pytest

from hpobench.tasks.gpt.settings import TrainerSettings


def test_the_rate_is_constant_by_default():
    assert {TrainerSettings().lr_fraction(step) for step in (0, 1, 10**6)} == {1.0}


@pytest.mark.parametrize(
    ("step", "fraction"), [(0, 0.1), (4, 0.5), (9, 1.0), (34, 0.8682), (59, 0.55), (109, 0.1), (500, 0.1)]
)
def test_warm_up_then_cosine(step, fraction):
    settings = TrainerSettings(warmup_steps=9, cosine_steps=109)
    assert settings.lr_fraction(step) == pytest.approx(fraction, abs=1e-4)


def test_decay_that_ends_with_the_warm_up():
    assert TrainerSettings(warmup_steps=5, cosine_steps=5).lr_fraction(5) == 0.1
