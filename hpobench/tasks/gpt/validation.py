"""Which validation characters are scored, and how they are cut into windows of a block's length."""

from collections.abc import Iterator

import numpy as np

UNSCORED = -100  # the target that `cross_entropy` ignores
_SPAN = 512  # long beside a block, since the windows at a span's two ends are partly wasted


def scored_spans(length: int, eval_chars: int | None) -> list[tuple[int, int]]:
    """Evenly spread (start, stop) ranges of the characters to predict. The block size plays no part."""
    available = length - 1  # nothing comes before the first character
    if eval_chars is None or eval_chars >= available:
        return [(1, length)]
    count = -(-eval_chars // _SPAN)
    spans = []
    for index in range(count):
        skipped = (available - eval_chars) * (2 * index + 1) // (2 * count)
        first, last = eval_chars * index // count, eval_chars * (index + 1) // count
        spans.append((1 + skipped + first, 1 + skipped + last))
    return spans


def validation_batches(
    tokens: np.ndarray, eval_chars: int | None, block_size: int, most_windows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Equal-sized (inputs, targets) batches, in which each scored character is a target exactly once.

    The k-th scored character lies at position k mod `block_size` of its window, after the text that really
    precedes it. Every position so counts equally, as in training, whether or not the block divides a span.
    """
    pieces = []
    scored = 0
    for start, stop in scored_spans(len(tokens), eval_chars):
        firsts = np.arange(start - scored % block_size, stop, block_size)
        pieces.append(np.stack([firsts, np.full_like(firsts, start), np.full_like(firsts, stop)], axis=1))
        scored += stop - start
    windows = np.concatenate(pieces)
    batches = -(-len(windows) // most_windows)
    # Empty windows fill the last batch, because each new size has kernels generated for it.
    windows = np.pad(windows, ((0, -len(windows) % batches), (0, 0)))
    for batch in np.split(windows, batches):
        firsts, starts, stops = np.split(batch, 3, axis=1)
        places = firsts + np.arange(block_size)
        inputs = tokens.take(places - 1, mode="clip").astype(np.int64)
        targets = tokens.take(places, mode="clip").astype(np.int64)
        yield inputs, np.where((starts <= places) & (places < stops), targets, UNSCORED)
