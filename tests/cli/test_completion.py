import os
import subprocess
import sys
from pathlib import Path

import pytest

from hpobench.cli.completion import offers
from hpobench.runs.config import Composer


def after_tab(line, folder):
    """What a real bash is offered."""
    script = """
        eval "$(hpobench completion)"
        COMP_LINE=$1 COMP_POINT=${#1}
        _python_argcomplete hpobench 2>/dev/null
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", script, "bash", line],
        cwd=folder,
        env=os.environ | path,
        capture_output=True,
        text=True,
    )
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hpobench r", ["report", "run"]),
        ("hpobench run method=bayes", ["bayesopt", "bayesopt_asha"]),
        ("hpobench run -m method=random,th", ["random,thaw "]),
        ("hpobench run method=tpe_asha method.red", ["method.reduction_factor="]),
        ("hpobench run method=bayesopt method.ki", ["method.kind="]),
        ("hpobench run task=table task.path=gpt-", ["gpt-large", "gpt-small"]),
        ("hpobench table i", ["import "]),
        ("hpobench study x.yaml --d", ["--dry-run "]),
        ("hpobench report la", [r"last\ week\ \$\(id\)/"]),
    ],
)
def test_bash_completes(line, expected, tmp_path):
    (tmp_path / "last week $(id)").mkdir()
    assert after_tab(line, tmp_path) == expected


@pytest.mark.parametrize("method", ["asha", "tnp", "rgpe_taf", "thaw"])
def test_every_key_that_is_offered_is_accepted(method):
    composer = Composer("run")
    config = composer.compose({"method": method, "task": "custom"})
    keys = [key[:-1] for key in offers(["run", f"method={method}"], "method.")]
    assert keys
    assert {key.removeprefix("method.") for key in keys} <= config["method"].keys()


def test_nonsense_is_offered_nothing():
    assert offers(["nonsense"], "") == offers(["run", "method=../run"], "method.") == []
