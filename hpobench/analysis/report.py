"""`hpobench report`: from folders of runs to a page, figures, tables and a verdict."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from hpobench.analysis.collection import Collection, collect
from hpobench.analysis.figures.style import drawing, styles_for
from hpobench.analysis.findings import Findings
from hpobench.analysis.output import write_report
from hpobench.analysis.sections import Section, comparison_section, featured_runs, illustrate, run_section
from hpobench.analysis.table import Table, markdown_text
from hpobench.analysis.verdict import left_out_sentence
from hpobench.core.errors import InputError
from hpobench.core.wording import counted

PAGE = "report.html"
MOST_COMPARISONS_DRAWN = 4
_LEFT_OUT_NAMED = 5


@dataclass(frozen=True)
class Report:
    page: Path
    # As `hpobench report` prints it.
    verdict: str


def make_report(folders: Sequence[Path], out: Path | None = None, baseline: str | None = None) -> Report:
    if not folders:
        raise InputError(
            "Give the folder of a run or of a study, as in `hpobench report results/studies/main`."
        )
    out = out or (folders[0] / "report" if len(folders) == 1 else Path("report"))
    collection = collect(folders, baseline)
    if not collection.comparisons:
        first = collection.left_out[0]
        raise InputError(
            f"No run is complete ({counted(len(collection.left_out), 'run')} found; {first.run} is "
            f"{first.reason}). Finish one, or give another folder."
        )
    sections = _sections(collection)
    if collection.left_out:
        listing = Table("runs", "Left out", "", ["run", "reason"], collection.left_out)
        sentence = left_out_sentence(collection.left_out)
        sections.append(Section("left-out", "Runs left out", "", cautions=[sentence], tables=[listing]))
    write_report(_files(sections), out)
    named = [f"    {run}: {reason}" for run, reason in collection.left_out[:_LEFT_OUT_NAMED]]
    if unnamed := len(collection.left_out) - len(named):
        named.append(f"    and {unnamed:,} more, which the page lists")
    return Report(out / PAGE, "\n".join([_plain_verdict(sections), *named]))


def _sections(collection: Collection) -> list[Section]:
    findings = [Findings(comparison) for comparison in collection.comparisons]
    sections = [comparison_section(number, found) for number, found in enumerate(findings, 1)]
    styles = styles_for(collection.methods)
    # The largest comparisons get the figures.
    by_size = sorted(
        zip(sections, findings, strict=True),
        key=lambda pair: -sum(len(pair[1].comparison.runs(m)) for m in pair[1].comparison.methods),
    )
    with drawing():
        for section, found in by_size[:MOST_COMPARISONS_DRAWN]:
            illustrate(section, found, styles)
        for run, found in featured_runs([found for _, found in by_size]).items():
            sections.append(run_section(len(sections) + 1, run, found))
    for section, _ in by_size[MOST_COMPARISONS_DRAWN:]:
        section.omissions.append(
            f"Only the {MOST_COMPARISONS_DRAWN} largest comparisons are drawn. "
            "Report on fewer runs to see this one."
        )
    return sections


def _files(sections: list[Section]) -> dict[str, bytes]:
    pictures: dict[str, bytes] = {}
    texts: dict[str, str] = {}
    for section in sections:
        for picture in section.pictures:
            stem = f"figures/{section.name}-{picture.name}"
            pictures |= {f"{stem}.png": picture.png, f"{stem}.pdf": picture.pdf}
        for table in section.tables:
            stem = f"tables/{section.name}-{table.name}"
            texts |= {
                f"{stem}.md": table.markdown(),
                f"{stem}.csv": table.csv(),
                f"{stem}.tex": table.latex(),
            }
    texts |= {"verdict.md": _markdown_verdict(sections), PAGE: _page(sections)}
    return pictures | {name: text.encode() for name, text in texts.items()}


def _page(sections: list[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("page.html").render(sections=sections)


def _verdicts(sections: list[Section]) -> list[tuple[str, list[str]]]:
    return [
        (
            f"{section.title}: {section.scale}" if section.scale else section.title,
            [*section.verdict, *(f"Caution: {caution}" for caution in section.cautions)],
        )
        for section in sections
        if section.verdict or section.cautions
    ]


def _plain_verdict(sections: list[Section]) -> str:
    return "\n\n".join("\n  ".join([heading, *sentences]) for heading, sentences in _verdicts(sections))


def _markdown_verdict(sections: list[Section]) -> str:
    return "\n".join(
        f"## {markdown_text(heading)}\n\n" + "".join(f"- {markdown_text(line)}\n" for line in sentences)
        for heading, sentences in _verdicts(sections)
    )
