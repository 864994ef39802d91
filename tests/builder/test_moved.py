"""The import paths of earlier releases."""

import sys

import pytest

from support.released import RELEASES
from support.tools import run

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_each_name_resolves_under_its_old_path(release):
    script = """
import importlib, sys
for module, *names in map(str.split, open(sys.argv[1])):
    for name in ["__name__", *names]:
        getattr(importlib.import_module(module), name)
import torchart.errors, torchart.core.errors
from torchart.julia import gzip_blocks
print(torchart.errors.InputError is torchart.core.errors.InputError, hasattr(gzip_blocks, "other"))
"""
    names = release / "python-names.txt"
    assert run(sys.executable, "-c", script, names) == "True False\n"
