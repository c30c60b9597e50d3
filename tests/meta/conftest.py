import shutil

import pytest

from tests.meta.helpers import SAMPLES


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES / "format-1", tmp_path / "stored")
