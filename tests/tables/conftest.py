import pytest

from dtviz.tables import delimited


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(delimited, "_TAIL_CHARACTERS", 100)
