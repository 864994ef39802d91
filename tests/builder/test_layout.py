"""The layout of a checkout."""

from pathlib import Path

import pytest

from support.tools import REPOSITORY
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.core.resources import PACKAGE

pytestmark = pytest.mark.quick


def test_every_package_has_a_folder_with_quick_tests():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    files = Path(__file__).parent.glob("*/test_*.py")
    assert {file.parent.name for file in files if "mark.quick" in file.read_text()} == packages


def test_a_checkout_has_the_places_that_a_build_writes_to():
    assert (REPOSITORY / "artifacts/README.md").is_file()
    assert ArtifactsToml.read(REPOSITORY / "Artifacts.toml").text.startswith("# Julia's index")
