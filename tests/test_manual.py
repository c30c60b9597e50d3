"""The examples in the manual run as written. A YAML block that starts with `# NAME` is saved as that file."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A real pre-training takes minutes.
_BRIEF_TNP = ["method.pretraining=5", "method.meta_iterations=1"]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())],
    ids=lambda page: page.name,
)
def test_examples_run(page, cli, tmp_path):
    (tmp_path / "results").mkdir()
    for name in "examples", "README.md", "results/meta":
        (tmp_path / name).symlink_to(ROOT / name)
    ran = 0
    for language, body in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml" and (name := re.match(r"# (\S+)\n", body)):
            (tmp_path / name[1]).write_text(body)
        elif language == "python":
            exec(body, {})
        elif language == "sh":
            for line in body.replace("\\\n", " ").splitlines():
                done = cli(*shlex.split(line)[1:], *_BRIEF_TNP * ("method=tnp" in line))
                assert done.returncode == 0, f"{line}\n{done.stderr}"
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
