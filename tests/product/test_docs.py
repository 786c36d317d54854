"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

import dtviz
from dtviz.cli.main import dtviz as command_line
from tests.support import EXAMPLES, ROOT, need_module

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def run_shell_line(line):
    words = shlex.split(line, comments=True)
    if words[:1] == ["dtviz"]:
        end = next((i for i, word in enumerate(words) if word in ("|", ">")), len(words))
        result = CliRunner().invoke(command_line, words[1:end], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    shutil.copytree(EXAMPLES, "examples")
    scope = {}
    for not_run, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not not_run:
            for module in re.findall(r"^(?:from|import) (?!predictor)(\w+)", code, re.MULTILINE):
                need_module(module)
            exec(compile(code, page.name, "exec"), scope)
        elif language == "sh" and not not_run:
            for line in code.replace("\\\n", " ").splitlines():
                run_shell_line(line)
        elif language == "yaml" and code.startswith("dtviz:"):
            (tmp_path / "shown.yaml").write_text(code, encoding="utf-8")
            assert dtviz.load("shown.yaml").n_leaves


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
