"""Building the classes that a config names, ours and the user's alike."""

import hashlib
import inspect
import pkgutil
import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, validate_call

from hpobench.core.errors import InputError, choices_hint, validating
from hpobench.core.files import read_text

# For the constructors that configs name: their annotations become the checks on users' settings.
checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))


@dataclass(frozen=True)
class SourceClass:
    """A class in a user's file. It carries the source, so a worker on another machine needs no copy."""

    path: Path
    source: str
    name: str

    @classmethod
    def read(cls, target: str) -> "SourceClass":
        file, _, name = target.rpartition(":")
        if not file.endswith(".py"):
            raise InputError(f"{target!r} should be a file and a class in it, as in model.py:Model.")
        path = Path(file).expanduser()
        return cls(path.resolve(), read_text(path, "Python file"), name)

    def load(self) -> Any:
        module = self._module()
        if not hasattr(module, self.name):
            classes = [name for name, value in vars(module).items() if isinstance(value, type)]
            raise InputError(f"{self.path.name} has no {self.name}. {choices_hint(self.name, classes)}")
        return getattr(module, self.name)

    def sha256(self) -> str:
        """Of the file and of the modules that it has imported from its own folder."""
        digest = hashlib.sha256(self.source.encode())
        for file in self._module().__neighbours__:
            digest.update(Path(file).read_bytes())
        return digest.hexdigest()

    def _module(self) -> types.ModuleType:
        name = "hpobench_user_" + hashlib.sha256(f"{self.path}{self.source}".encode()).hexdigest()[:12]
        if name in sys.modules:
            return sys.modules[name]
        # Registered, so that a checkpoint can hold instances of the file's own classes.
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(self.path)
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"Importing {self.path} failed: {type(error).__name__}: {error}") from error
        vars(module)["__neighbours__"] = _imported_from(self.path.parent, module)
        return module


def _imported_from(folder: Path, module: types.ModuleType) -> list[str]:
    """The files of the user's other modules that this one uses, directly or not."""
    found: dict[str, types.ModuleType] = {}
    pending = [module]
    while pending:
        for value in list(vars(pending.pop()).values()):
            used = (
                value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
            )
            file = getattr(used, "__file__", None)
            if used and file and file not in found:
                top = used.__name__.partition(".")[0]
                if top != "hpobench" and (
                    Path(file) == folder / f"{top}.py" or folder / top in Path(file).parents
                ):
                    found[file] = used
                    pending.append(used)
    return sorted(found)


def find_class(target: str) -> Any:
    """`package.module.Class` or `FILE.py:Class`."""
    if ".py:" in target:
        return SourceClass.read(target).load()
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Can't import {target}: {error}") from None


def build(spec: Mapping[str, Any], offered: Mapping[str, Any], key: str) -> Any:
    """Call `spec["_target_"]` with the spec's other entries, and with what it names of `offered`."""
    if not isinstance(spec, Mapping) or "_target_" not in spec:
        raise InputError(f"The {key} needs a `_target_` that names its class.")
    factory = find_class(spec["_target_"])
    wanted = inspect.signature(factory).parameters
    settings = {name: value for name, value in offered.items() if name in wanted}
    settings |= {name: value for name, value in spec.items() if name != "_target_"}
    try:
        with validating(f"{key}."):
            return factory(**settings)
    except (TypeError, ValueError, AssertionError) as error:
        raise InputError(f"{spec['_target_']} refused its settings: {error}") from error
