import gc
import sys
import weakref

import pytest

from hpobench.core.collector import collector_paused


class Cycle:
    def __init__(self):
        self.itself = self


def test_garbage_from_an_import_that_fails_is_still_collected(monkeypatch):
    with pytest.raises(ImportError), collector_paused():
        assert not gc.isenabled()
        monkeypatch.setitem(sys.modules, "just_imported", sys)
        garbage = weakref.ref(Cycle())
        raise ImportError
    assert gc.isenabled()
    gc.collect()
    assert garbage() is None


def test_a_caller_who_turned_it_off_finds_it_off():
    gc.disable()
    try:
        with collector_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()
