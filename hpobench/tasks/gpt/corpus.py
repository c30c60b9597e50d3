"""A text as character tokens, split for training and validation."""

import hashlib
from dataclasses import dataclass

import numpy as np

TRAINING_SHARE = 0.9
_CHARACTERS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Corpus:
    train: np.ndarray
    val: np.ndarray
    vocabulary: str
    sha256: str

    @classmethod
    def from_text(cls, text: str) -> "Corpus":
        vocabulary = "".join(sorted(set(text)))
        token_of = np.zeros(ord(vocabulary[-1]) + 1, np.min_scalar_type(len(vocabulary) - 1))
        token_of[_code_points(vocabulary)] = np.arange(len(vocabulary))
        tokens = np.empty(len(text), token_of.dtype)
        digest = hashlib.sha256()
        # In pieces, because a code point takes four bytes where a token mostly takes one.
        for start in range(0, len(text), _CHARACTERS_AT_ONCE):
            piece = text[start : start + _CHARACTERS_AT_ONCE]
            tokens[start : start + len(piece)] = token_of[_code_points(piece)]
            digest.update(piece.encode())
        split = int(TRAINING_SHARE * len(tokens))
        return cls(tokens[:split], tokens[split:], vocabulary, digest.hexdigest())


def pydocs() -> Corpus:
    """CPython's own help topics: a text that every installation has."""
    from pydoc_data.topics import topics

    return Corpus.from_text("\n".join(topics[name] for name in sorted(topics)))


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")
