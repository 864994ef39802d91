"""torchart's own workflow for GitHub Actions, as far as Linux can run it."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from support.julia import Julia
from support.libtorch import SHARED_CACHE
from support.tools import REPOSITORY, actionlint, run

WORKFLOW = REPOSITORY / ".github/workflows/native.yml"


def test_it_passes_actionlint():
    assert run(actionlint(), WORKFLOW) == ""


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
