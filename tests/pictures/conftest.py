import pytest

import dtviz
from tests.pictures.helpers import PENGUINS


@pytest.fixture(scope="session")
def penguins():
    columns = ["flipper_length_mm", "bill_length_mm", "island"]
    return dtviz.fit(PENGUINS, target="species", features=columns, max_depth=2)
