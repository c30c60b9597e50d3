import numpy as np
import pytest

from hpobench.tasks.gpt.validation import UNSCORED, scored_spans, validation_batches

PLACES = np.arange(20_011, dtype=np.uint16)  # each token is its own position
BLOCKS = [1, 16, 37, 64, 96, 384, 700]


def windows(eval_chars, block_size, most_windows=13):
    batches = list(validation_batches(PLACES, eval_chars, block_size, most_windows))
    assert len({inputs.shape for inputs, _ in batches}) == 1
    assert len(batches[0][0]) <= most_windows
    return map(np.concatenate, zip(*batches, strict=True))


@pytest.mark.parametrize("eval_chars", [1, 100, 1_000, 8_192, 20_009, 20_010, 10**6, None])
def test_every_block_size_scores_the_same_characters_once(eval_chars):
    scored = []
    for block_size in BLOCKS:
        _, targets = windows(eval_chars, block_size, 200)
        scored.append(targets[targets != UNSCORED].tolist())
    assert all(places == scored[0] for places in scored)
    assert len(scored[0]) == len(set(scored[0])) == min(eval_chars or 10**6, len(PLACES) - 1)


@pytest.mark.parametrize("eval_chars", [8_192, 20_009, None])
@pytest.mark.parametrize("block_size", BLOCKS[1:])
def test_every_position_counts_equally_and_follows_its_real_context(eval_chars, block_size):
    inputs, targets = windows(eval_chars, block_size)
    scored = targets != UNSCORED
    assert np.ptp(scored.sum(0)) <= 1
    for row, wanted, used in zip(inputs, targets, scored, strict=True):
        if used.any():
            last = np.flatnonzero(used)[-1]
            assert row[: last + 1].tolist() == list(range(wanted[last] - last - 1, wanted[last]))


def test_spans_are_spread_evenly_over_the_text():
    starts, stops = np.array(scored_spans(100_000, 8_192)).T
    assert len(starts) == 16
    assert np.ptp(np.diff(starts)) <= 1
    assert abs(starts[0] - (100_000 - stops[-1])) <= 2
