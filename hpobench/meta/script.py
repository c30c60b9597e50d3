"""Writing a pipeline as a script that stands alone."""

import ast
import functools
import inspect
import math
from collections import defaultdict
from typing import NamedTuple

from hpobench.core.space import Params
from hpobench.meta import protocol, script_parts
from hpobench.meta.primitives import Name, constructor, layout_of
from hpobench.meta.stored import Provenance
from hpobench.tasks.table import numerals

# Users' text enters only through `ascii`, which makes a literal of it.
_TEMPLATE = '''"""Train a pipeline from an hpobench meta-dataset, and print its score on the test rows.

The score is {measure}. {stored}

    python THIS_FILE [DATA_FILE]
"""

{imports}

DATA = {{
{data}
}}


def steps():
    return Steps(
{steps}
    )


# The rest is how hpobench reads, splits, fits and scores.

{definitions}


if __name__ == "__main__":
    reproduce(steps, {reader}, DATA)
'''


class _Definition(NamedTuple):
    text: str
    uses: frozenset[str] = frozenset()
    # For an imported name: where from, with '' for a plain `import`.
    module: str | None = None


def script_for(pipeline_id: str, params: Params, provenance: Provenance, data_file: str, score: float) -> str:
    config, reader = provenance.config, f"read_{provenance.reading.form}"
    classify = config.task == "classification"
    definitions = _needed_by("reproduce", reader)
    imported: dict[str, set[str]] = defaultdict(set)
    for definition in definitions:
        if definition.module is not None:
            imported[definition.module].add(definition.text)

    def call(name: str) -> str:
        estimator, arguments = constructor(name, params, classify, config.seed)
        for used in (estimator, *arguments.values()):
            if isinstance(used, Name):
                imported[used.module].add(used.name)
        return f"{estimator!r}({', '.join(f'{key}={value!a}' for key, value in arguments.items())})"

    calls = {place: ", ".join(map(call, names)) for place, names in layout_of(params).items()}
    data = {
        "pipeline": pipeline_id,
        "target": provenance.target,
        **provenance.reading.model_dump(exclude={"form"}),
        **config.model_dump(include={"task", "data_sha256", "seed", "max_rows"}),
    }
    if provenance.reading.form != "bundled":
        data["file"] = data_file
    imports = [f"import {name}" for name in sorted(imported.pop("", ()))]
    imports += [
        f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(imported.items())
    ]
    return _TEMPLATE.format(
        measure="accuracy" if classify else "the negative of the mean squared error",
        stored=f"The stored score is {score}." if math.isfinite(score) else "It has no stored score.",
        imports="\n".join(imports),
        data="\n".join(f"    {key!a}: {value!a}," for key, value in data.items()),
        steps="\n".join(f"        {k}={v if k == 'model' else f'[{v}]'}," for k, v in calls.items()),
        definitions="\n\n\n".join(d.text for d in definitions if d.module is None),
        reader=reader,
    )


def _needed_by(*names: str) -> list[_Definition]:
    """In their modules' order, so that each comes after what it needs."""
    known, needed, waiting = _definitions(), set(), list(names)
    while waiting:
        if (name := waiting.pop()) in known and name not in needed:
            needed.add(name)
            waiting += known[name].uses
    return [definition for name, definition in known.items() if name in needed]


@functools.cache
def _definitions() -> dict[str, _Definition]:
    found: dict[str, _Definition] = {}
    for module in (numerals, protocol, script_parts):
        source = inspect.getsource(module)
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = getattr(node, "module", "")
                if not origin.startswith("hpobench"):
                    found |= {
                        a.asname or a.name: _Definition(ast.unparse(a), module=origin) for a in node.names
                    }
            elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
                names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
                own = {alias.asname for alias in ast.walk(node) if isinstance(alias, ast.alias)}
                uses = frozenset(part.id for part in names) - own
                found[name] = _Definition(ast.get_source_segment(source, node) or "", uses)
    return found
