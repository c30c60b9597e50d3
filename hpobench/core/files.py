"""Reading the files that users bring, and writing ours so that a crash never leaves half of one."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from omegaconf._utils import get_yaml_loader

from hpobench.core.errors import InputError

MAX_SETTINGS_BYTES = 10 << 20
LOCK_FILE = ".lock"


def read_text(path: Path, what: str, max_bytes: int = MAX_SETTINGS_BYTES) -> str:
    """A UTF-8 file, without its byte-order mark and with every line ending as a line feed."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"The {what} {path} is over the limit of {max_bytes >> 20} MiB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Can't read the {what} {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"The {what} {path} isn't UTF-8 (byte {error.start}). Save it again as UTF-8."
        ) from None


class _Loader(get_yaml_loader()):  # type: ignore[misc]
    """OmegaConf's loader reads 1e-3 as a number and refuses repeated keys; PyYAML's does neither."""

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int | str:
        # To YAML 1.1, the names 3_945, 007 and 1:30 are the numbers 3945, 7 and 90.
        plain = re.fullmatch(r"[-+]?(0|[1-9]\d*|[1-9]\d{0,2}(_000)+)", node.value)
        return int(node.value) if plain else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def read_yaml(path: Path, what: str) -> dict[Any, Any]:
    try:
        content = yaml.load(read_text(path, what), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"The {what} {path} isn't valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"The {what} {path} must hold `key: value` lines.")
    return content


def parse_stored_json(text: str | bytes, source: object, newest_format: int) -> dict[str, Any]:
    """One of our own JSON documents, refused if a later release wrote it."""
    try:
        content = json.loads(text)
        newer = content["format"] > newest_format
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source} is damaged, or was not written by hpobench: {error!r}.") from None
    if newer:
        raise InputError(
            f"{source} has format {content['format']}, and this hpobench reads up to {newest_format}. "
            "Upgrade hpobench."
        )
    return content


def to_json(content: object) -> str:
    return json.dumps(content, indent=1, allow_nan=False, ensure_ascii=False) + "\n"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only once it is whole."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Create the folder, and keep other hpobench commands out of it."""
    lock = FileLock(folder / LOCK_FILE, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is writing to {folder}. Wait, or choose another out=.") from None
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}. Choose another out=.") from None
    try:
        yield
    finally:
        lock.release()
