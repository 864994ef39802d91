"""The tests' folders mirror the Python packages."""

from pathlib import Path

import pytest

from torchart.core.resources import PACKAGE

pytestmark = pytest.mark.quick


def test_every_package_has_a_folder_with_quick_tests():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    files = Path(__file__).parent.glob("*/test_*.py")
    assert {file.parent.name for file in files if "mark.quick" in file.read_text()} == packages
