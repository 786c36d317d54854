import re
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_the_script_makes_every_image_on_the_page(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs" / "make_gallery.py", tmp_path], check=True)
    for folder in tmp_path, ROOT / "docs":
        page = (folder / "gallery.md").read_text(encoding="utf-8")
        shown = set(re.findall(r'src="images/(.+?)"', page))
        assert shown == {file.name for file in (tmp_path / "images").iterdir()}
        assert all((folder / "images" / name).is_file() for name in shown)
