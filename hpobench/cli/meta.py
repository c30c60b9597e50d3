"""Collect or show a meta-dataset: machine-learning pipelines, measured on tabular datasets.

  hpobench meta collect out=DIR [datasets=iris,wine]      the sets that scikit-learn bundles
  hpobench meta collect FILE target=COLUMN out=DIR        CSV, ARFF or Parquet
                        [task=classification|regression] [drop=A,B] [categorical=A,B]
                        [name=NAME] [family=NAME] [decimal=point|comma]
  hpobench meta collect index=FILE out=DIR [datasets=A,B]
  hpobench meta collect openml=ID out=DIR [target=COLUMN] [openml_url=URL]
      each also takes   [pipelines=128] [seed=0] [max_rows=5000|null] [jobs=N]
                        [time_limit_s=20] [memory_limit_mb=2048]
  hpobench meta show    [DIR] [DATASET] [top=5]

Run `collect` again to resume it, with more pipelines to extend it, or with other data to add to it.
`show` lists the datasets, or gives one's statistics and best pipelines. Without DIR it shows the
meta-dataset that ships.
"""

import shlex
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from hpobench.cli.arguments import parser_for, split_paths
from hpobench.core.errors import InputError, choices_hint, validating
from hpobench.core.shipped import META
from hpobench.core.wording import one_line


class _ShowSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    dataset: str | None = None
    top: NonNegativeInt = 5


def main(arguments: list[str]) -> None:
    words = parser_for("meta", __doc__, config_dir=False).parse_intermixed_args(arguments).words
    actions = {"collect": _collect, "show": _show}
    action = words.pop(0) if words else ""
    if action not in actions:
        raise InputError(f"`hpobench meta` needs an action, not {action!r}. {choices_hint(action, actions)}")
    actions[action](words)


def _collect(words: list[str]) -> None:
    from hpobench.cli.progress import progress
    from hpobench.meta import get_context
    from hpobench.meta.collect import CollectSettings, collect
    from hpobench.meta.overview import print_datasets
    from hpobench.meta.sources import SourceSettings, find_sources

    paths, given = _split(words, {*CollectSettings.model_fields, *SourceSettings.model_fields})
    if given.get("max_rows") == "null":
        given["max_rows"] = None
    with validating(""):
        where = SourceSettings.model_validate(
            {k: given.pop(k) for k in SourceSettings.model_fields & given.keys()}
        )
        settings = CollectSettings.model_validate(given)
    sources = find_sources(paths, where)
    collect(sources, settings, progress, lambda note: print(f"Note: {one_line(note)}", flush=True))
    context = get_context(settings.out)
    datasets = [context.get_dataset_by_id(source.name) for source in sources]
    print_datasets(datasets)
    print("Next:", shlex.join(["hpobench", "meta", "show", str(settings.out), datasets[0].dataset_id]))
    for dataset in datasets:
        if not dataset.get_pipelines(num=1):
            first = dataset.get_pipelines(num=1, clean=False)[0].failure
            print(f"Note: no pipeline of {dataset.dataset_id} has a score. The first ended with {first}")


def _show(words: list[str]) -> None:
    from hpobench.meta import get_context
    from hpobench.meta.overview import print_dataset, print_datasets

    paths, given = _split(words, _ShowSettings.model_fields)
    with validating(""):
        settings = _ShowSettings.model_validate(given)
    # One word is a dataset of the shipped meta-dataset, unless it looks like a folder.
    is_folder = bool(paths) and (
        len(paths) > 1 or settings.dataset or paths[0].exists() or paths[0].parent.parts
    )
    folder = paths.pop(0) if is_folder else META
    names = [*map(str, paths), *filter(None, [settings.dataset])]
    if len(names) > 1:
        raise InputError("Name one dataset, as in `hpobench meta show DIR iris`.")
    context = get_context(folder)
    datasets = [context.get_dataset_by_id(names[0])] if names else context.list_datasets()
    if len(datasets) == 1:
        print_dataset(datasets[0], str(folder), settings.top)
    else:
        print_datasets(datasets)


def _split(words: list[str], keys: Collection[str]) -> tuple[list[Path], dict[str, str | None]]:
    """Every value stays text, since a column or a dataset can be called anything."""
    paths, settings = split_paths(words, keys)
    return paths, {key: value or None for key, _, value in (word.partition("=") for word in settings)}
