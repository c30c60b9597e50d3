"""The optional parts of an installation."""

from importlib.util import find_spec

from hpobench.core.errors import InputError

_MODULES = {
    "meta": ("arff", "imodels", "lightgbm", "xgboost"),
    "transfer": ("botorch",),
    "rivals": ("flaml", "syne_tune"),
}


def require_extra(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(f"{purpose} needs more libraries. Install them: pip install 'hpobench[{extra}]'")
