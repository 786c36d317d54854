"""Helpers that tests share: reference files and outside tools."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
PUBLIC = ROOT.parent / "shared" / "public"


def absent(reason):
    """Skip on a user's machine; fail where every tool is promised."""
    if os.environ.get("DTVIZ_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need_program(name):
    return shutil.which(name) or absent(f"{name} is not installed")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        absent(f"{name} is not installed")


def public_file(name):
    """Other people's files keep their own licences, so they are read in place."""
    if not PUBLIC.is_dir():
        pytest.skip(f"the third-party samples are not in {PUBLIC}")
    return PUBLIC / name
