"""Writing a report over its own earlier self, and over nothing else."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from hpobench.core.errors import InputError
from hpobench.core.files import owning, parse_stored_json, read_text, replacing, to_json, write_text

MANIFEST = ".report.json"
_MANIFEST_FORMAT = 1


def write_report(files: Mapping[str, bytes], out: Path) -> None:
    """A file is replaced or removed only if it is, byte for byte, one that an earlier report wrote."""
    with owning(out):
        earlier = _read_manifest(out)
        new = {name: [_sha256(content)] for name, content in files.items()}
        both = {name: earlier.get(name, []) + new.get(name, []) for name in earlier | new}
        ours = {name for name, hashes in both.items() if _is_one_of(out, name, hashes)}
        for name in files:
            path = out / name
            in_the_way = path.parent if path.parent.is_file() else path
            if name not in ours and (in_the_way.exists() or in_the_way.is_symlink()):
                raise InputError(
                    f"{in_the_way} is not as a report left it, and won't be overwritten. "
                    "Move it, or choose another out=."
                )
        # Both versions are listed meanwhile, so that a report cut short can still be redrawn.
        _write_manifest(out, both)
        for name, content in files.items():
            (out / name).parent.mkdir(exist_ok=True)
            with replacing(out / name) as scratch:
                scratch.write_bytes(content)
        for name in ours - files.keys():
            (out / name).unlink()
        _write_manifest(out, new)


def _is_one_of(out: Path, name: str, hashes: list[str]) -> bool:
    path = out / name
    # Someone else's manifest could name a file anywhere.
    inside = path.resolve().is_relative_to(out.resolve())
    return inside and path.is_file() and _sha256(path.read_bytes()) in hashes


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_manifest(out: Path) -> dict[str, list[str]]:
    path = out / MANIFEST
    if not path.exists():
        return {}
    return parse_stored_json(read_text(path, "list of report files"), path, _MANIFEST_FORMAT).get("files", {})


def _write_manifest(out: Path, hashes: dict[str, list[str]]) -> None:
    write_text(out / MANIFEST, to_json({"format": _MANIFEST_FORMAT, "files": hashes}))
