"""From folders to comparisons: what is pooled, under which label, and what is left out."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, TypeVar

from hpobench.analysis.comparison import Axis, Comparison, TaskRuns
from hpobench.analysis.digest import Digest, digest
from hpobench.analysis.identity import differences, spelled
from hpobench.core.errors import InputError, choices_hint
from hpobench.core.stored import StoredRun, find_runs
from hpobench.core.wording import counted, listed, one_line, shown

_Item = TypeVar("_Item")
_DIFFERENCES_IN_A_TITLE = 3


class LeftOut(NamedTuple):
    run: str
    reason: str

    @property
    def incomplete(self) -> bool:
        return self.reason.startswith("incomplete")


@dataclass
class Collection:
    comparisons: list[Comparison]
    left_out: list[LeftOut]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for c in self.comparisons for method in c.methods))


def collect(folders: Sequence[Path], baseline: str | None = None) -> Collection:
    """`baseline` is a method's label. By default it is random search, or else the first method."""
    runs, left_out = [], []
    for name, stored in _found_once(folders):
        if stored.complete:
            runs.append(digest(stored, name))
        else:
            ended = stored.record.get("ended") or ("unfinished" if "format" in stored.record else "not begun")
            left_out.append(LeftOut(name, f"incomplete ({one_line(ended)})"))
    _tell_settings_apart(runs)
    runs, repeats = _without_repeats(runs)

    searched = {run.identity.task for run in runs if run.method}
    references = _grouped(
        (run for run in runs if not run.method and run.identity.task in searched), lambda r: r.identity.task
    )
    order = {label: place for place, label in enumerate(dict.fromkeys(run.label for run in runs))}
    if baseline is not None and baseline not in order:
        raise InputError(f"No finished run has the label {baseline!r}. {choices_hint(baseline, order)}")
    contenders = (run for run in runs if run.method or run.identity.task not in searched)
    comparisons = [
        _comparison(problems, references, order, baseline)
        for problems in _rankable_together(_grouped(contenders, lambda run: run.identity.problem).values())
    ]
    _tell_titles_apart(comparisons)
    return Collection(comparisons, left_out + repeats)


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> dict[Hashable, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _found_once(folders: Sequence[Path]) -> list[tuple[str, StoredRun]]:
    """A run that is found both by itself and through its study keeps the study's labels."""
    found = {}
    for folder in folders:
        real = folder.resolve()
        for run in find_runs(folder):
            inside = run.path.relative_to(folder)
            name = one_line(PurePath(real.name, inside).as_posix())
            found[real / inside, json.dumps(run.labels) if run.labels else None] = name, run
    labelled = {path for path, labels in found if labels}
    return [named for (path, labels), named in found.items() if labels or path not in labelled]


def _tell_settings_apart(runs: list[Digest]) -> None:
    """Where one label stands for several settings, add those that differ."""
    # By kind of task, since a table lacks the training recipe that every GPT run has.
    for namesakes in _grouped(runs, lambda run: (run.label, run.config["task"].get("kind"))).values():
        differing = differences(run.identity.settings for run in namesakes)
        # A searcher's and a scheduler's arguments mostly repeat the method's own settings.
        brief = {
            settings: spelled(
                {k: v for k, v in keys.items() if not k.startswith(("searcher.", "scheduler."))}
            )
            for settings, keys in differing.items()
        }
        variants = {(run.identity.problem, run.identity.settings) for run in namesakes}
        suffixes = brief
        if len({(problem, brief[settings]) for problem, settings in variants}) < len(variants):
            suffixes = {settings: spelled(keys) for settings, keys in differing.items()}
        if len({(problem, suffixes[settings]) for problem, settings in variants}) < len(variants):
            # They differ only in what a report doesn't print, such as the start of a path.
            suffixes = {settings: f"#{number}" for number, settings in enumerate(differing, 1)}
        for run in namesakes:
            run.label = f"{run.label} {suffixes[run.identity.settings]}".strip()


def _without_repeats(runs: list[Digest]) -> tuple[list[Digest], list[LeftOut]]:
    copies = _grouped(runs, lambda run: (run.identity, run.label, run.seed)).values()
    repeats = [
        LeftOut(copy.name, f"a repeat of {first.name}, with the same settings and seed")
        for first, *others in copies
        for copy in others
    ]
    return [first for first, *_ in copies], repeats


def _rankable_together(problems: Iterable[list[Digest]]) -> list[list[list[Digest]]]:
    """Different tasks under the same conditions, with the same methods."""
    together = []
    alike = _grouped(problems, lambda runs: (runs[0].identity.conditions, frozenset(r.label for r in runs)))
    for group in alike.values():
        for part in [group] if _are_different_tasks(group) else _grouped(group, _length).values():
            together += [part] if _are_different_tasks(part) else [[problem] for problem in part]
    return together


def _are_different_tasks(problems: list[list[Digest]]) -> bool:
    return len({runs[0].config["task_name"] for runs in problems}) == len(problems)


def _length(runs: list[Digest]) -> Hashable:
    return runs[0].config["budget"]["max_steps"], runs[0].config["budget"]["eval_every"]


def _comparison(
    problems: list[list[Digest]],
    references: dict[Hashable, list[Digest]],
    order: dict[str, int],
    baseline: str | None,
) -> Comparison:
    def by_label(runs: list[Digest]) -> dict[str, list[Digest]]:
        in_order = sorted(runs, key=lambda run: (order[run.label], run.seed))
        return {group[0].label: group for group in _grouped(in_order, lambda run: run.label).values()}

    axis = _axis([run for runs in problems for run in runs])
    tasks = [
        TaskRuns(
            shown(runs[0].config["task_name"]),
            axis,
            by_label(runs),
            by_label(references.get(runs[0].identity.task, [])),
        )
        for runs in problems
    ]
    methods = list(tasks[0].runs)
    random_searches = [label for label, runs in tasks[0].runs.items() if runs[0].method == "random"]
    chosen = next(label for label in (baseline, "random", *random_searches, *methods) if label in methods)
    subject = _subject(tasks)
    return Comparison(subject, f"{subject}, {_terms(problems[0][0])}", tasks, methods, str(chosen))


def _axis(runs: list[Digest]) -> Axis:
    budget = runs[0].config["budget"]
    ended_by_trials = budget["time_s"] is None or all(run.spent_all_trials for run in runs)
    return "trials" if ended_by_trials and budget["max_trials"] > 1 else "time"


def _subject(tasks: list[TaskRuns]) -> str:
    run = next(iter(tasks[0]))
    config = run.config
    what = tasks[0].name if len(tasks) == 1 else counted(len(tasks), "task")
    if run.record.get("table"):
        paths = (next(iter(task)).config["task"].get("path") for task in tasks)
        what = f"table {listed(dict.fromkeys(one_line(PurePath(str(path)).name) for path in paths))}, {what}"
    return what if config["space_name"] == "own" else f"{what}, {shown(config['space_name'])} space"


def _terms(run: Digest) -> str:
    budget, parts = run.config["budget"], []
    if budget.get("trainings"):
        parts.append(f"time for {budget['trainings']:g} trainings")
    elif budget["time_s"]:
        parts.append(f"{budget['time_s']:g} s")
    if budget["max_trials"]:
        parts.append(counted(budget["max_trials"], "trial"))
    return ", ".join([*parts, counted(budget["workers"], "worker"), f"{shown(run.record['clock'])} clock"])


def _tell_titles_apart(comparisons: list[Comparison]) -> None:
    for namesakes in _grouped(comparisons, lambda comparison: comparison.title).values():
        identities = [comparison.first_run.identity for comparison in namesakes]
        conditions = differences(identity.conditions for identity in identities)
        tasks = differences(identity.task for identity in identities)
        for comparison, identity in zip(namesakes, identities, strict=True):
            keys = conditions[identity.conditions] or tasks[identity.task]
            brief = {key: str(value)[:12] if key == "data_sha256" else value for key, value in keys.items()}
            if detail := spelled(dict(list(brief.items())[:_DIFFERENCES_IN_A_TITLE])):
                comparison.title += f" ({detail})"
    seen: Counter[str] = Counter()
    for comparison in comparisons:
        seen[comparison.title] += 1
        if seen[comparison.title] > 1:
            comparison.title += f" #{seen[comparison.title]}"
