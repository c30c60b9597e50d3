"""What a report says and shows, in order, whatever form it is then written in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.figure import Figure

from hpobench.analysis import tables
from hpobench.analysis.digest import Digest
from hpobench.analysis.figures import curves, methods, one_run
from hpobench.analysis.figures.critical_difference import critical_difference_figure
from hpobench.analysis.figures.style import Styles, saved
from hpobench.analysis.findings import Findings
from hpobench.analysis.importance import FEWEST_TRIALS, importance
from hpobench.analysis.table import Table
from hpobench.analysis.verdict import cautions, verdict
from hpobench.core.schema import LINEAGE_FILE
from hpobench.core.wording import counted, slug

MOST_TASKS_DRAWN = 6


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes


@dataclass
class Section:
    # What its files' names start with.
    name: str
    title: str
    scale: str
    verdict: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    # What is not shown, and why.
    omissions: list[str] = field(default_factory=list)

    def show(self, name: str, title: str, figure: Figure, caption: str) -> None:
        self.pictures.append(Picture(name, title, caption, saved(figure, "png"), saved(figure, "pdf")))


def comparison_section(number: int, findings: Findings) -> Section:
    comparison = findings.comparison
    name = f"{number}-{slug(comparison.subject)}"
    section = Section(name, comparison.title, comparison.scale, verdict(findings), cautions(comparison))
    section.tables.append(tables.loss_table(findings))
    if len(comparison.tasks) > 1:
        section.tables.append(tables.rank_table(findings))
    if len(comparison.methods) > 1:
        section.tables += [tables.speed_table(findings), tables.pairs_table(findings)]
    section.tables.append(tables.effort_table(findings))
    if len(comparison.tasks) > 1:
        section.tables.append(tables.task_table(findings))
    return section


def illustrate(section: Section, findings: Findings, styles: Styles) -> None:
    comparison = findings.comparison
    tasks, unit = comparison.tasks, comparison.unit
    if len(tasks) > 1:
        section.show(
            "across-tasks",
            "Across tasks",
            curves.across_tasks_figure(comparison, styles),
            "Methods are ranked on each task by their mean loss over seeds. Distance is 0 at a task's best "
            "loss, and 1 at its worst or before the first result. A run has solved its task once it has the "
            "lowest loss that any run found there.",
        )
    drawn = f" These are the first {MOST_TASKS_DRAWN} of {len(tasks):,} tasks." * (
        len(tasks) > MOST_TASKS_DRAWN
    )
    section.show(
        "best-so-far",
        "Best loss so far",
        curves.best_so_far_figure([(task.name, task) for task in tasks[:MOST_TASKS_DRAWN]], styles),
        "The mean over seeds, and a band of one standard deviation where there are several. A curve starts "
        f"once every seed has a result; early losses may lie above the frame.{drawn}",
    )
    if any(len(comparison.runs(method)) > 1 for method in comparison.methods):
        section.show(
            "thirds",
            "The spread at each third of the budget",
            methods.thirds_figure(findings, styles),
            "The mean and one standard deviation over seeds"
            + ", averaged over tasks" * (len(tasks) > 1)
            + ". "
            "Each panel has its own scale.",
        )
    section.show(
        "trials",
        "Trials, and steps for each trial",
        methods.trials_figure(comparison, styles),
        "Left: the median, quartiles and range over runs. Right: a circle's area is the share of trials that "
        "trained for that many steps, among those that reported.",
    )
    if len(comparison.methods) == 1:
        return
    section.show(
        "speed-up",
        "Speed-up",
        methods.speed_up_figure(findings, styles),
        f"How much sooner each method reaches the median final loss of {comparison.baseline}, with a 95% "
        "bootstrap interval that is not corrected for the number of methods. A miss costs the whole budget.",
    )
    shared = len(findings.final_tests.scores.dropna())
    if shared < 2:
        section.omissions.append(f"A critical-difference diagram needs two {unit}s that all methods share.")
        return
    tests = {"Final loss": findings.final_tests, f"{comparison.axis.title()} to target": findings.speed_tests}
    section.show(
        "critical-difference",
        "Which methods can be told apart",
        critical_difference_figure(tests, styles),
        f"Average rank over {counted(shared, unit)}; 1 is best. A bar joins methods that the pairwise tests "
        "can't tell apart after Holm's correction. Nemenyi's critical difference is there for scale.",
    )


def featured_runs(all_findings: list[Findings]) -> dict[Digest, Findings]:
    """Median runs on a first task: the first comparison's leader, and the first method with a lineage."""

    def median_run(findings: Findings, method: str) -> Digest:
        runs = findings.comparison.tasks[0].runs[method]
        return sorted(runs, key=lambda run: run.by_time.final)[(len(runs) - 1) // 2]

    featured = {median_run(all_findings[0], all_findings[0].leader): all_findings[0]}
    for findings in all_findings:
        for method in findings.comparison.methods:
            if (run := median_run(findings, method)).stored.read(LINEAGE_FILE):
                return featured | {run: findings}
    return featured


def run_section(number: int, run: Digest, findings: Findings) -> Section:
    task, stored = findings.comparison.tasks[0], run.stored
    seeds = len(task.runs[run.label])
    which = f"the median of {seeds} seeds" if seeds > 1 else "its only seed"
    section = Section(
        f"{number}-{slug(run.label)}-seed{run.seed}",
        f"One run: {run.label} on {task.name}, seed {run.seed}",
        f"{counted(len(run.steps_of_trials), 'trial')}, final loss {run.by_time.final:.4g}, {which}",
    )
    section.show(
        "timeline",
        "What each worker did",
        one_run.timeline_figure(stored),
        "Time spent training and evaluating, coloured by how the trial ended. The shade changes with the "
        f"trial, and white is everything else. Utilisation: {run.record['utilisation']:.0%}.",
    )
    if found := importance(stored):
        weak = " That is too weak a fit to rely on." * bool(found.r_squared < 0.2)
        section.show(
            "importance",
            "Which hyperparameters mattered",
            one_run.importance_figure(found, run.config["space"]),
            f"From a random forest fitted to the ranks of {len(found.losses):,} trials at step "
            f"{found.step:,}, which most trials reached. Its held-out R² is {found.r_squared:.2f}.{weak} "
            "Triangles mark trials that diverged or lie above the frame.",
        )
    else:
        section.omissions.append(
            f"Telling which hyperparameters mattered takes {FEWEST_TRIALS} differing trials "
            "with a result at one step."
        )
    if stored.read(LINEAGE_FILE):
        caption = "Who copied whose weights, and when."
        section.show("lineage", "Lineage", one_run.lineage_figure(stored), caption)
    if schedule := one_run.schedule_figure(stored):
        caption = (
            "The hyperparameters that changed while the winner's weights trained, up to its best loss. "
            "If none did, the first three are drawn."
        )
        section.show("schedule", "The winner's schedule", schedule, caption)
    return section
