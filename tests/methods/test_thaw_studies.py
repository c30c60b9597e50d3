from pathlib import Path

import pytest
import yaml

from experiments.thaw import results

FOLDER = Path(results.__file__).parent


@pytest.mark.parametrize("name", ["gpt.yaml", "full/gpt.yaml"])
def test_real_training_has_the_conditions_and_seeds_of_the_main_comparison(name):
    ours, main = (yaml.safe_load(file.read_text()) for file in (FOLDER / name, FOLDER.parent / "main.yaml"))
    assert (ours["set"], ours["seeds"]) == (main["set"], main["seeds"])
