"""What a comparison shows, in plain words, and no more than its tests allow."""

import re
from collections import Counter, defaultdict

from hpobench.analysis.collection import LeftOut
from hpobench.analysis.comparison import Comparison
from hpobench.analysis.findings import Findings
from hpobench.core.wording import counted, listed, one_line

_NOTES_FOR_A_METHOD = 3
_NAMED_IN_A_LIST = 6


def verdict(findings: Findings) -> list[str]:
    comparison = findings.comparison
    sentences = [_final_loss(findings), *_references(findings)]
    if len(comparison.methods) > 1:
        sentences += _speed(findings)
        if findings.final_tests.lacking:
            what = "difference" if findings.speed_tests.lacking else "difference in final loss"
            sentences.append(
                f"With so few runs, no {what} among {len(comparison.methods)} methods could be "
                f"significant, however large. Run more {findings.final_tests.lacking}."
            )
    return sentences


def cautions(comparison: Comparison) -> list[str]:
    """Runs whose method never acted, and whatever else the runs say that their reader must see."""
    sentences = []
    for method in comparison.methods:
        runs = comparison.runs(method)
        idle = Counter(one_line(action) for run in runs for action in run.record.get("never_acted", ()))
        sentences += [
            f"{method} never acted as declared in {count} of {counted(len(runs), 'run')} ({action}: 0), "
            "so those runs don't show what the method does."
            for action, count in idle.items()
        ]
        # Notes that differ only in their numbers are one note.
        alike = defaultdict(list)
        for run in runs:
            for note in run.notes:
                alike[re.sub(r"\d[\d.,]*", "", note)].append(note)
        commonest = sorted(alike.values(), key=len, reverse=True)
        sentences += [
            f"{method}, in {len(notes)} of {counted(len(runs), 'run')}"
            f"{', for example' if len(set(notes)) > 1 else ''}: {notes[0]}"
            for notes in commonest[:_NOTES_FOR_A_METHOD]
        ]
        if unshown := commonest[_NOTES_FOR_A_METHOD:]:
            sentences.append(f"{method} has {counted(len(unshown), 'more note')} in its runs' run.json.")
    return sentences


def left_out_sentence(left_out: list[LeftOut]) -> str:
    incomplete = sum(entry.incomplete for entry in left_out)
    counts = {"incomplete run": incomplete, "repeated run": len(left_out) - incomplete}
    return f"Left out: {listed(counted(count, noun) for noun, count in counts.items() if count)}."


def _final_loss(findings: Findings) -> str:
    leader, measure = findings.leader, findings.measure
    value = f"{findings.thirds[leader].mean[-1]:.4g}"
    if len(findings.comparison.methods) == 1:
        mean = "mean " if len(findings.comparison.runs(leader)) > 1 else ""
        return (
            f"{leader} ends with a {mean}{measure} of {value}. There is no other method to compare it with."
        )
    outcomes: dict[str, list[str]] = defaultdict(list)
    for other in findings.comparison.methods:
        if other != leader:
            winner = findings.final_tests.winner(leader, other)
            relations = {
                leader: "better than",
                other: "more often worse than",
                None: "not distinguishable from",
            }
            outcomes[relations[winner]].append(other)
    if len(findings.comparison.methods) > _NAMED_IN_A_LIST and len(outcomes) == 1:
        outcomes = {relation: ["each of the others"] for relation in outcomes}
    stands = "; it is ".join(f"{relation} {listed(others)}" for relation, others in outcomes.items())
    return f"At the end, {leader} has the lowest mean {measure}, {value}. It is {stands}."


def _references(findings: Findings) -> list[str]:
    task, *others = findings.comparison.tasks
    sentences = []
    for label, losses in ({} if others else task.reference_losses()).items():
        below = [method for method, thirds in findings.thirds.items() if thirds.mean[-1] < losses.mean()]
        who = "every method" if len(below) == len(task.runs) else listed(below) if below else "no method"
        sentences.append(
            f"For reference, {label} reaches {losses.mean():.4g} ({counted(len(losses), 'training')}); "
            f"the mean final loss is below that for {who}."
        )
    return sentences


def _speed(findings: Findings) -> list[str]:
    comparison, sentences = findings.comparison, []
    baseline = comparison.baseline
    if comparison.tasks[0].runs[baseline][0].method != "random":
        sentences.append(f"Speed-ups are over {baseline}, not over random search.")
    for method, speed_up in sorted(findings.speed_ups.items(), key=lambda item: -item[1].ratio):
        if method != baseline:
            winner = findings.speed_tests.winner(method, baseline)
            relation = "faster than" if winner == method else "slower than"
            missed = f"; {speed_up.missed} of {counted(speed_up.runs, 'run')} missed the target"
            sentences.append(
                f"{method} is {relation if winner else 'not distinguishable in speed from'} {baseline}: "
                f"speed-up {speed_up}{missed if speed_up.missed else ''}."
            )
    return sentences
