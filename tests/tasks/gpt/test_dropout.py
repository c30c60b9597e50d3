import numpy as np
import pytest
import torch

from hpobench.tasks.gpt.cpu_ops import CpuOps


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.001, 0.1, 0.2371, 0.5, 0.9])
def test_rate_and_scale(dtype, rate):
    count = 1001 * 1999
    output = CpuOps(rate, np.random.SFC64(0)).dropout(torch.ones(1001, 1999, dtype=dtype))
    assert (output == 0).sum().item() / count == pytest.approx(
        rate, abs=4 * (rate * (1 - rate) / count) ** 0.5
    )
    assert output[output != 0].unique().item() == pytest.approx(1 / (1 - rate), rel=2**-8)


def test_masks_are_fresh_and_uncorrelated_at_every_distance():
    ops = CpuOps(0.3, np.random.SFC64(0))
    masks = torch.cat([ops.dropout(torch.ones(1 << 18)) for _ in range(2)]).double() - 1
    covariances = torch.fft.irfft(torch.fft.rfft(masks).abs() ** 2)
    assert (covariances[1:] / covariances[0]).abs().max() < 0.01


def test_scoring_drops_nothing():
    assert CpuOps(0.5).dropout(torch.ones(100)).eq(1).all()
