"""The examples in the manual run as written. A YAML block that starts with `# NAME` is saved as that file."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["running.md", "tasks.md", "studies.md"])
def test_examples_run(page, cli, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    ran = 0
    for language, body in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        if language == "yaml" and (name := re.match(r"# (\S+)\n", body)):
            (tmp_path / name[1]).write_text(body)
        elif language == "python":
            exec(body, {})
        elif language == "sh":
            for line in body.replace("\\\n", " ").splitlines():
                done = cli(*shlex.split(line)[1:])
                assert done.returncode == 0, f"{line}\n{done.stderr}"
                ran += 1
    assert ran


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
