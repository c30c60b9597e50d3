"""Print the script that turns on Tab completion of commands, keys and their values.

eval "$(hpobench completion)"          in ~/.bashrc or ~/.zshrc
hpobench completion fish | source      in ~/.config/fish/config.fish
"""

import argparse
import glob
import importlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import argcomplete
import yaml

from hpobench.cli.arguments import parser_for
from hpobench.cli.main import COMMANDS
from hpobench.core import shipped
from hpobench.core.schema import TASK_WIRING
from hpobench.methods.spec import MethodSpec

_CONFIGURED = ("run", "train")
_WITH_ACTIONS = ("table", "meta")
_NOT_SETTINGS = {*TASK_WIRING, *(f"method.{key}" for key in MethodSpec.model_fields if key != "under_asha")}


def main(arguments: list[str]) -> None:
    parser = parser_for("completion", __doc__, config_dir=False, words=False)
    parser.add_argument("shell", nargs="?", default="bash", choices=["bash", "zsh", "fish"])
    print(argcomplete.shellcode(["hpobench"], shell=parser.parse_args(arguments).shell))


def answer_shell() -> None:
    """Ends the process. It reads the YAML files itself, since importing Hydra would be felt at each Tab."""
    parser = argparse.ArgumentParser(add_help=False)
    words = parser.add_argument("words", nargs=argparse.REMAINDER)
    words.completer = lambda prefix, parsed_args, **_: offers(parsed_args.words or [], prefix)  # type: ignore[attr-defined]
    argcomplete.autocomplete(parser)


def offers(before: list[str], word: str) -> list[str]:
    """What `word` could become, after the words before it."""
    if not before:
        found = list(COMMANDS)
    else:
        command, (key, equals, value) = before[0], word.partition("=")
        if command not in COMMANDS:
            found = []
        elif equals:
            # A sweep is a list, of which only the last value is being typed.
            done, comma, last = value.rpartition(",")
            found = [f"{key}={done}{comma}{option}" for option in _values(key, last)]
        else:
            found = list(_words(command, before[1:], word))
    return sorted({offer for offer in found if offer.startswith(word)})


def _words(command: str, given: list[str], word: str) -> Iterator[str]:
    usage = importlib.import_module(f"hpobench.cli.{command}").__doc__ or ""
    if command in _WITH_ACTIONS and not given:
        yield from re.findall(rf"hpobench {command} (\w+)", usage)
    elif word.startswith("-"):
        yield from ["--help", *re.findall(r"--\w[\w-]+", usage)]
    elif command in _CONFIGURED:
        # One level at a time, as with folders.
        keys = (f"{key}=" for key in _config_keys(command, given))
        yield from (word + re.match(r"[^.]*\.?", key[len(word) :])[0] for key in keys if key.startswith(word))  # type: ignore[index]
    elif command == "list":
        yield from (folder.name for folder in shipped.CONF.iterdir() if folder.is_dir())
    else:
        yield from re.findall(r"\b(?!key=)[a-z][\w.]*=", usage)
        yield from _paths(word)


def _config_keys(command: str, given: list[str]) -> Iterator[str]:
    chosen = dict(word.split("=", 1) for word in given if "=" in word)
    content = _read(shipped.CONF / f"{command}.yaml")
    for entry in content.pop("defaults")[:-1]:
        for group, default in entry.items():
            yield group
            yield from _dotted(_option(group, chosen.get(group, default)), f"{group}.")
    yield from _dotted(content, "")


def _option(group: str, name: str) -> dict[str, Any]:
    content = _read(file) if (file := shipped.options(group).get(name)) else {}
    for parent in content.pop("defaults", []):
        content = _option(group, parent) | content if isinstance(parent, str) else content
    return content


def _dotted(content: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for key, value in content.items():
        if prefix + key not in _NOT_SETTINGS:
            yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def _values(key: str, begun: str) -> list[str]:
    if names := key.isidentifier() and list(shipped.options(key)):
        return names + (_paths(begun) if begun else [])
    return shipped.table_names() * (key in ("task.path", "history.source")) + _paths(begun)


def _read(file: Path) -> dict[str, Any]:
    return yaml.safe_load(file.read_bytes())


def _paths(begun: str) -> list[str]:
    whole = os.path.expanduser(begun)
    found = glob.glob(glob.escape(whole) + "*")
    return [begun + path[len(whole) :] + "/" * os.path.isdir(path) for path in found]
