"""The command line's `key=value` words, in Hydra's grammar."""

import argparse
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from hpobench.core.errors import InputError


def parser_for(
    command: str, description: str, config_dir: bool = True, words: bool = True
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"hpobench {command}", description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if words:
        parser.add_argument("words", nargs="*", metavar="key=value")
    if config_dir:
        parser.add_argument(
            *("--config-dir", "-cd"),
            action="append",
            default=[],
            type=Path,
            metavar="DIR",
            help="a folder with more options, such as DIR/method/mine.yaml",
        )
    return parser


def split_paths(words: Sequence[str], keys: Collection[str]) -> tuple[list[Path], list[str]]:
    """Positional paths, and the `key=value` words among them. A path may itself hold `=`."""

    def is_setting(word: str) -> bool:
        return "=" in word and (word.partition("=")[0] in keys or not Path(word).exists())

    return [Path(word).expanduser() for word in words if not is_setting(word)], list(
        filter(is_setting, words)
    )


def parse_overrides(words: Sequence[str], text_keys: Collection[str] = ()) -> dict[str, Any]:
    overrides = {}
    for key, values in parse_sweeps(words, text_keys, sweeping=False).items():
        if len(values) > 1:
            raise InputError(f"{key} has several values. Add -m to run each, or quote the value.")
        overrides[key] = values[0]
    return overrides


def parse_sweeps(
    words: Sequence[str], text_keys: Collection[str] = (), sweeping: bool = True
) -> dict[str, list[Any]]:
    """Each key with its values: `a,b` and `range(0,3)` give several."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    from hpobench.runs.config import GROUPS, TEXT_KEYS

    sweeps: dict[str, list[Any]] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not equals and not key.startswith("~"):
            raise InputError(f"Expected key=value, as in method=asha, but got {word!r}.")
        if key in GROUPS or key in text_keys or key.lstrip("+") in TEXT_KEYS:
            whole = key == "out" or Path(text).is_file() or not (sweeping or key in GROUPS)
            sweeps[key] = [None] if text == "null" else [text] if whole else text.split(",")
            continue
        try:
            override = OverridesParser.create().parse_override(word)
            if override.is_sweep_override():
                sweeps[key] = [override._convert_value(value) for value in override.sweep_iterator()]
            else:
                sweeps[key] = [override.value()]
        except HydraException as error:
            raise InputError(
                f"Can't read {word!r}: {str(error).splitlines()[0]}. Try quoting the value."
            ) from None
    return sweeps
