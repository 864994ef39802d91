"""`audit` finds no error in real wheels and libraries that are known to load."""

from pathlib import Path

import pytest

from support.cli import torchart
from support.tools import julia
from support.wheels import download

ON_ALL_THREE = """numpy==2.2.6 scipy==1.15.3 pillow==11.2.1 pyarrow==20.0.0 onnxruntime==1.22.0
    torchvision==0.24.0 torchaudio==2.9.0 h5py==3.13.0 scikit-learn==1.6.1 av==14.2.0
    psycopg2-binary==2.9.10 opencv-python-headless==4.11.0.86"""
WHEELS = [
    (each, system) for each in ON_ALL_THREE.split() for system in ("linux", "macos", "windows")
]
WHEELS += [("torch==2.1.2", "arm"), ("torch==2.9.1", "macos"), ("torch==2.4.1", "windows")]
IN_EVERY_RUN = [("torchvision==0.24.0", "linux"), ("onnxruntime==1.22.0", "windows")]


def errors_in(path):
    report = torchart("audit", path, "--json", expect=(0, 1)).json
    assert report["libraries"]
    return [each for each in report["findings"] if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("requirement", "system"),
    [pytest.param(*w, marks=() if w in IN_EVERY_RUN else pytest.mark.sweep) for w in WHEELS],
)
def test_a_wheel(requirement, system):
    assert errors_in(download(requirement, system)) == []


@pytest.mark.sweep
def test_the_libraries_of_julia():
    """Its folder is a conda environment's, whose stray links and executable stack are real."""
    errors = errors_in(Path(julia("1.12")).resolve().parents[1] / "lib")
    real = ("link-dangling", "link-escapes", "case-clash", "executable-stack")
    assert [each for each in errors if each["code"] not in real] == []
