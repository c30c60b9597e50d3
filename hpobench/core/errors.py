"""The errors that a person is meant to read, each with its exit code."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError

# pydantic lists each type of a union as if it were a key.
_UNION_MEMBER = re.compile(r"^constrained-|\[")


class HpobenchError(Exception):
    exit_code = 1


class InputError(HpobenchError):
    """Something that the user gave is wrong. The message names the cause and the remedy."""

    exit_code = 2


class RunError(HpobenchError):
    """The input was acceptable, but the work failed."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, which takes the same way out as Ctrl-C."""


def choices_hint(given: str, choices: Iterable[str], shown: int = 30) -> str:
    names = sorted(choices)
    close = [name for name in names if given and name.startswith(given)] or difflib.get_close_matches(
        given, names
    )
    listed = ", ".join(names[:shown]) + (", ..." if len(names) > shown else "")
    return (f"Did you mean {close[0]}? " if close else "") + f"Choose from: {listed}."


@contextmanager
def validating(prefix: str) -> Iterator[None]:
    """Turn pydantic's findings into one InputError that names each key as the user typed it."""
    try:
        yield
    except ValidationError as error:
        findings = []
        for finding in error.errors():
            parts = (str(part) for part in finding["loc"])
            key = prefix + ".".join(part for part in parts if not _UNION_MEMBER.search(part))
            if finding["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
                findings.append(f"{key} is not a known key")
            elif finding["type"].startswith("missing") or finding["input"] is None:
                findings.append(f"{key} must be set")
            elif finding["type"] == "value_error":
                findings.append(f"{key.rstrip('.')}: {finding['ctx']['error']}")
            else:
                findings.append(f"{key.rstrip('.')}={finding['input']!r}: {finding['msg'].lower()}")
        raise InputError("; ".join(dict.fromkeys(findings)) + ".") from None
