"""torchart's own workflow for GitHub Actions, as far as Linux can run it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support.cli import torchart
from support.julia import Julia
from support.libtorch import SHARED_CACHE
from support.tools import REPOSITORY, actionlint, run

WORKFLOW = REPOSITORY / ".github/workflows/native.yml"


def read(name):
    return (REPOSITORY / name).read_text()


def test_it_passes_actionlint():
    assert run(actionlint(), WORKFLOW) == ""


def test_the_release_workflow_is_what_torchart_writes():
    shutil.copytree(REPOSITORY / ".github", ".github")
    shutil.copy(REPOSITORY / "pyproject.toml", ".")
    (command,) = re.findall(r"(?m)^scripts/torchart (workflow .*)", read("CONTRIBUTING.md"))
    torchart(*command.split())
    written = Path(".github/workflows/release.yml")
    assert written.read_text() == read(written), f"run scripts/torchart {command}"
    assert run(actionlint(), written) == ""
    assert list(REPOSITORY.glob("torchart.y*ml")) == [], "it would change the README's build"


@pytest.mark.sweep
def test_its_last_step_installs_and_tests(pair, mirror):
    julia = Julia("1.10", compiles=True)
    julia.pkg("")
    variables = os.environ | julia.variables
    variables |= {"TORCHART_CACHE_DIR": str(SHARED_CACHE), "TORCHART_MIRROR": mirror.url}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    step = yaml.safe_load(WORKFLOW.read_text())["jobs"]["cpu"]["steps"][-1]["run"]
    output = run("bash", "-ec", f"{step} syntax 2>&1", env=variables, cwd=REPOSITORY)
    assert "LibTorchCApi tests passed" in output
    assert "Removed  LibTorchCApi" in output
