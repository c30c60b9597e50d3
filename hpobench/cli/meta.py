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

from hpobench.cli.arguments import parser_for, split_paths
from hpobench.core.errors import InputError, choices_hint, validating


def main(arguments: list[str]) -> None:
    words = parser_for("meta", __doc__, config_dir=False).parse_intermixed_args(arguments).words
    actions = {"collect": _collect}
    action = words.pop(0) if words else ""
    if action not in actions:
        raise InputError(f"`hpobench meta` needs an action, not {action!r}. {choices_hint(action, actions)}")
    actions[action](words)


def _collect(words: list[str]) -> None:
    from hpobench.cli.progress import progress
    from hpobench.meta.collect import CollectSettings, collect
    from hpobench.meta.sources import SourceSettings, find_sources

    paths, words = split_paths(words, {*CollectSettings.model_fields, *SourceSettings.model_fields})
    given = {key: value or None for key, _, value in (word.partition("=") for word in words)}
    if given.get("max_rows") == "null":
        given["max_rows"] = None
    with validating(""):
        where = SourceSettings.model_validate(
            {k: given.pop(k) for k in SourceSettings.model_fields & given.keys()}
        )
        settings = CollectSettings.model_validate(given)
    sources = find_sources(paths, where)
    with progress("pipelines") as show:
        collect(sources, settings, show, lambda note: print(f"Note: {note}", flush=True))
