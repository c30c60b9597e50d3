"""Numbers, lists and other people's labels, as people read them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def setting(name: str, value: object) -> str:
    return f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def one_line(text: object) -> str:
    line = str(text)
    return (line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)).strip()


def shown(value: object) -> str:
    """A setting or a label. An absolute path is cut to its last part, since reports get passed around."""
    text = one_line(value)
    return PurePosixPath(text).name or text if text.startswith(("/", "~/")) else text


def slug(text: str) -> str:
    """Safe as part of a file name on any system."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or "runs"
