"""Fetching a dataset from OpenML (Vanschoren et al., 2014) by its id."""

import json
import urllib.error
import urllib.request
from pathlib import Path

import pooch
from pydantic import BaseModel, Field, ValidationError

from hpobench.core.errors import InputError
from hpobench.core.wording import one_line
from hpobench.meta.datasets import Source

SERVER = "https://www.openml.org"
_TIMEOUT_S = 30
_MAX_DESCRIPTION_BYTES = 10 << 20


class _Description(BaseModel):
    name: str
    url: str = Field(pattern=r"^https?://")
    md5_checksum: str = Field(pattern=r"^[0-9a-fA-F]{32}$")
    default_target_attribute: str | None = None
    row_id_attribute: str | None = None
    ignore_attribute: str | list[str] = []


def fetch_openml(number: int, server: str = SERVER, target: str | None = None) -> Source:
    """The file is checked against its published checksum, and kept in the cache."""
    found = _describe(number, server)
    target = target or found.default_target_attribute
    if not target or (target == found.default_target_attribute and "," in target):
        raise InputError(f"OpenML's dataset {number} has no single default target. Add target=COLUMN.")
    pooch.get_logger().setLevel("WARNING")
    try:
        path = pooch.retrieve(
            found.url,
            f"md5:{found.md5_checksum}",
            f"openml-{number}.arff",
            pooch.os_cache("hpobench"),
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_S),
        )
    except (OSError, ValueError) as error:
        cause = "it didn't match its checksum" if type(error) is ValueError else type(error).__name__
        raise InputError(f"The download of {found.url} failed ({cause}). Try again.") from None
    ignored = [found.ignore_attribute] if isinstance(found.ignore_attribute, str) else found.ignore_attribute
    drop = tuple(name for name in (found.row_id_attribute, *ignored) if name and name != target)
    name = f"{number}_{one_line(found.name)}"
    return Source(name, Path(path), target, drop=drop, credit=f"OpenML dataset {number}")


def _describe(number: int, server: str) -> _Description:
    if not server.startswith(("http://", "https://")):
        raise InputError(f"openml_url={server} must start with https:// or http://.")
    url = f"{server.rstrip('/')}/api/v1/json/data/{number}"
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
            content = json.loads(response.read(_MAX_DESCRIPTION_BYTES))
        return _Description.model_validate(content["data_set_description"])
    except urllib.error.HTTPError as error:
        raise InputError(f"{url} answered {error.code}. Check the dataset's id.") from None
    except OSError as error:
        raise InputError(
            f"Can't reach {url} ({getattr(error, 'reason', error)}). Connect to the internet, or download "
            "the ARFF file and name it instead."
        ) from None
    except (ValueError, KeyError, TypeError, ValidationError):
        raise InputError(f"{url} didn't answer with a dataset's description.") from None
