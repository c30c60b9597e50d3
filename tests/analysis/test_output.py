import hashlib
import json

import pytest

from hpobench.analysis.output import MANIFEST, write_report
from hpobench.core.errors import InputError


def _contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


def test_a_report_replaces_its_own_files_and_keeps_all_others(tmp_path):
    write_report({"page": b"1", "figures/stale": b"1", "figures/edited": b"1"}, tmp_path)
    (tmp_path / "figures" / "mine").write_bytes(b"mine")
    (tmp_path / "figures" / "edited").write_bytes(b"mine")
    write_report({"page": b"2"}, tmp_path)
    assert _contents(tmp_path) == {"page": b"2", "figures/mine": b"mine", "figures/edited": b"mine"}


@pytest.mark.parametrize("name", ["page", "other", "figures"])
def test_a_file_in_the_way_stops_the_report_before_it_writes(tmp_path, name):
    write_report({"first": b"1", "page": b"1"}, tmp_path)
    (tmp_path / name).write_bytes(b"mine")
    before = _contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} is not as a report left it"):
        write_report({"first": b"2", "page": b"2", "other": b"2", "figures/a": b"2"}, tmp_path)
    assert _contents(tmp_path) == before


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "precious").write_bytes(b"1")
    (out := tmp_path / "out").mkdir()
    files = {"../precious": [hashlib.sha256(b"1").hexdigest()]}
    (out / MANIFEST).write_text(json.dumps({"format": 1, "files": files}))
    write_report({"page": b"2"}, out)
    assert (tmp_path / "precious").exists()
