"""From `key=value` overrides to a plain config, through Hydra."""

import copy
import hashlib
import json
import os
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import hydra
import numpy as np
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hpobench.core.errors import InputError, choices_hint
from hpobench.core.files import read_yaml
from hpobench.core.schema import TASK_WIRING
from hpobench.core.shipped import CONF, options

Overrides = Mapping[str, Any]

GROUPS = ("method", "space", "task", "budget", "backend", "cost")
# Paths and names are taken as typed: `3_945` is no number, and `${x}` in a file name no interpolation.
TEXT_KEYS = frozenset(
    (
        "out",
        "schedule",
        "task.path",
        "task.name",
        "task.target",
        "task.space",
        "history.source",
        "backend.address",
        "backend.storage",
    )
)
_FILE_SUFFIXES = (".yaml", ".yml")


class Composer:
    """Remembers what it has composed, since Hydra takes longer over a config than a replay over a run."""

    def __init__(self, command: str, config_dirs: Sequence[Path] = ()) -> None:
        for folder in config_dirs:
            if not folder.is_dir():
                raise InputError(f"The config folder {folder} doesn't exist.")
        self._command = command
        self._config_dirs = [folder.resolve() for folder in config_dirs]
        self._composed: dict[str, DictConfig] = {}
        self._resolved: dict[str, dict[str, Any]] = {}
        defaults = read_yaml(CONF / f"{command}.yaml", "config")["defaults"]
        self.default_choices = {group: option for entry in defaults[:-1] for group, option in entry.items()}

    def options(self, group: str) -> dict[str, Path]:
        folders = [CONF, *self._config_dirs]
        return dict(sorted(ChainMap(*(options(group, folder) for folder in folders)).items()))

    def choices(self, overrides: Overrides) -> dict[str, str]:
        return {group: str(overrides.get(group, default)) for group, default in self.default_choices.items()}

    def task_kind(self, overrides: Overrides) -> str:
        return self._compose(self.choices(overrides)).task.get("kind", "custom")

    def compose(self, overrides: Overrides) -> dict[str, Any]:
        values = {key: value for key, value in overrides.items() if key not in self.default_choices}
        texts = {key: values.pop(key) for key in list(values) if key.lstrip("+") in TEXT_KEYS}
        choices = self.choices(overrides)
        identity = json.dumps([choices, values], default=repr)
        if identity not in self._resolved:
            self._resolved[identity] = self._resolve(choices, values)
        config = copy.deepcopy(self._resolved[identity])
        for key, text in texts.items():
            *parents, name = key.lstrip("+").split(".")
            node = config.get(parents[0], {}) if parents else config
            if name not in node:
                raise _unknown_key(key, list(node))
            node[name] = None if text is None else str(text)
        return config

    def _resolve(self, choices: dict[str, str], values: Overrides) -> dict[str, Any]:
        config = copy.deepcopy(self._compose(choices))
        try:
            for key, value in values.items():
                _apply(config, key, value)
            if config.task.get("kind") != "gpt":
                with open_dict(config):
                    config.pop("space", None)
                    del config["cost"]
            return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[return-value]
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None

    def _compose(self, choices: dict[str, str]) -> DictConfig:
        identity = json.dumps(choices)
        if identity not in self._composed:
            overrides = [
                f"{group}={json.dumps(self._option(group, choice))}" for group, choice in choices.items()
            ]
            folders = [f"file://{folder}" for folder in self._config_dirs]
            overrides.append(f"hydra.searchpath={json.dumps(folders, ensure_ascii=False)}")
            # The caller may be a Hydra application itself.
            outer, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
            try:
                with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
                    self._composed[identity] = hydra.compose(self._command, overrides)
            except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
                raise InputError(f"A config file can't be used: {error}") from None
            finally:
                GlobalHydra.instance().hydra = outer
        return self._composed[identity]

    def _option(self, group: str, choice: str) -> str:
        if choice.endswith(_FILE_SUFFIXES):
            content = read_yaml(Path(choice).expanduser(), f"{group} file")
            name = "file_" + hashlib.sha256(repr(content).encode()).hexdigest()[:12]
            ConfigStore.instance().store(name, content, group)
            return name
        if choice not in (known := self.options(group)):
            raise InputError(f"There is no {group} named {choice!r}. {choices_hint(choice, known)}")
        return choice


def flatten(keys: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as dotted overrides, with paths as text and NumPy's numbers as Python's."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            plain = value.item() if isinstance(value, np.generic) else value
            flat[f"{prefix}{key}"] = os.fspath(plain) if isinstance(plain, os.PathLike) else plain
    return flat


def option_name(choice: str) -> str:
    """What results call a group's option, which may have been given as a file."""
    return Path(choice).stem if choice.endswith(_FILE_SUFFIXES) else choice


def _apply(config: DictConfig, key: str, value: Any) -> None:
    """As on Hydra's command line, `+key` adds and `~key` removes."""
    path = key.lstrip("+~")
    parent_path, _, name = path.rpartition(".")
    parent = OmegaConf.select(config, parent_path) if parent_path else config
    known = isinstance(parent, DictConfig) and name in parent.keys()  # noqa: SIM118
    open_ended = key.startswith("+") or path.startswith(("params.", "space."))
    if not known and not open_ended:
        raise _unknown_key(path, [str(k) for k in parent] if isinstance(parent, DictConfig) else [])
    if key.startswith("~") and not path.startswith("space."):
        raise InputError(f"{key}: only a hyperparameter of the space can be removed. Set {path} instead.")
    section = parent[name] if known else None
    if isinstance(section, DictConfig) and not key.startswith("~") and not isinstance(value, Mapping):
        inside = ", ".join(f"{path}.{inner}" for inner in map(str, section)) or f"{path}.NAME"
        raise InputError(f"{path} takes no value of its own here. Set one of: {inside}.")
    if key.startswith("~"):
        with open_dict(parent):
            parent.pop(name, None)
    else:
        OmegaConf.update(config, path, value, merge=False, force_add=True)


def _unknown_key(key: str, neighbours: list[str]) -> InputError:
    prefix = key[: key.rfind(".") + 1]
    shown = [prefix + name for name in neighbours if prefix + name not in TASK_WIRING]
    hint = choices_hint(key, shown) if shown else "See `hpobench run --cfg` for the keys."
    return InputError(f"{key} is not a known key here. {hint}")
