import numpy as np
import pytest
import torch

from hpobench.tasks.gpt.cpu_dropout import WordDropout
from hpobench.tasks.gpt.cpu_ops import CpuOps


def dropped_ones(rate, size, dtype=torch.float32, steps=1):
    ops = CpuOps(WordDropout(rate, np.random.SFC64(0)))
    x = torch.empty(size, dtype=dtype)
    output = ops.dropout(x)
    outputs = []
    for _ in range(steps):
        x.fill_(1)
        for call in ops.calls:
            call()
        outputs.append(output.clone())
    return torch.cat(outputs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.001, 0.1, 0.2371, 0.5, 0.9])
def test_rate_and_scale(dtype, rate):
    count = 1001 * 1999
    output = dropped_ones(rate, (1001, 1999), dtype)
    assert (output == 0).sum().item() / count == pytest.approx(
        rate, abs=4 * (rate * (1 - rate) / count) ** 0.5
    )
    assert output[output != 0].unique().item() == pytest.approx(1 / (1 - rate), rel=2**-8)


def test_masks_are_fresh_and_uncorrelated_at_every_distance():
    masks = dropped_ones(0.3, 1 << 18, steps=2).double() - 1
    covariances = torch.fft.irfft(torch.fft.rfft(masks).abs() ** 2)
    assert (covariances[1:] / covariances[0]).abs().max() < 0.01


def test_scoring_drops_nothing():
    assert CpuOps().dropout(torch.ones(100)).eq(1).all()
