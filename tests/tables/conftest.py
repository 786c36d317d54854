import pytest

from dtviz.tables import delimited


@pytest.fixture(params=["csv module", "arrow"])
def either_parser(request, monkeypatch):
    """Small files go to the csv module and big ones to Arrow, and the two must agree."""
    size = 0 if request.param == "arrow" else 10**9
    monkeypatch.setattr(delimited, "_worth_arrow", lambda text: len(text) > size)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(delimited, "_TAIL_CHARACTERS", 100)
