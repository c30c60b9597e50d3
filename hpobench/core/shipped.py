"""The folders that come with hpobench. A wheel has them inside the package, and a checkout beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

CONF = _ROOT / "conf"
TABLES = _ROOT / "results" / "tables"
META = _ROOT / "results" / "meta"


def options(group: str, folder: Path = CONF) -> dict[str, Path]:
    """The file of each option that a config folder has for the group."""
    return {file.stem: file for file in (folder / group).glob("*.yaml")}


def table_names() -> list[str]:
    return sorted(folder.name for folder in TABLES.glob("*/"))
