"""Trained weights on disk, so that no training is done twice."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pooch
import torch
from filelock import FileLock

from hpobench.core.files import replacing

# Raise this with any change that alters what training gives.
_VERSION = 2


def cache_folder() -> Path:
    return Path(os.environ.get("HPOBENCH_CACHE") or pooch.os_cache("hpobench")).expanduser() / "tnp"


def cached_weights(kind: str, recipe: object, train: Callable[[], np.ndarray]) -> np.ndarray:
    """`recipe` is all that decides the weights. The result is the same whether or not they were stored.

    A file holds raw numbers after a checksum, which covers the recipe too. A damaged one is replaced, and
    a folder that can't be written is done without.
    """
    # These change the last bits.
    machine = torch.backends.cpu.get_cpu_capability(), torch.get_num_threads()
    libraries = torch.__version__, np.__version__, machine
    key = hashlib.sha256(json.dumps([_VERSION, libraries, recipe]).encode()).hexdigest()
    path = cache_folder() / f"{kind}-{key[:24]}.f32"
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Another process that wants the same weights waits for these.
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        with suppress(OSError):
            stored = path.read_bytes()
            if stored == _sealed(key, stored[32:]):
                return np.frombuffer(stored[32:], "<f4").copy()
        weights = train()
        with suppress(OSError), replacing(path) as scratch:
            scratch.write_bytes(_sealed(key, weights.astype("<f4").tobytes()))
        return weights


def _sealed(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest() + content
