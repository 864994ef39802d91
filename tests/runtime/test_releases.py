"""The same runtime on old and new libtorch. pip has only CUDA builds of them."""

import shutil
import sys

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.tools import REPOSITORY, run

pytestmark = pytest.mark.large
RELEASES = [
    ("1.10.2", "cu102", "cxx03", "torch_c_api"),
    *(
        pytest.param(*release, marks=pytest.mark.sweep)
        for release in [
            ("1.10.2", "cu102", "cxx03", "doeye_caml"),
            ("1.13.1", "cu117", "cxx03", "torch_c_api"),
            ("2.1.2", "cu121", "cxx03", "doeye_caml"),
            ("2.7.1", "cu126", "cxx11", "torch_c_api"),
            ("2.16.0", "cu132", "cxx11", "doeye_caml"),
        ]
    ),
]


@pytest.fixture(autouse=True)
def _no_version_cap(monkeypatch):
    """A constraint file of pip's may hold torch below the newest release."""
    monkeypatch.setenv("PIP_CONSTRAINT", "/dev/null")


@pytest.fixture
def cache(request, tmp_path):
    """A sweep keeps none of its gigabytes."""
    yield tmp_path / "cache" if request.node.get_closest_marker("sweep") else SHARED_CACHE
    shutil.rmtree(tmp_path)


def build(cache, version, variant, abi, *arguments):
    triple = f"x86_64-linux-gnu-{abi}"
    arguments = ("--libtorch", wheel(version, variant, triple), "--triple", triple, *arguments)
    done = torchart(
        "build", *arguments, "--cuda-libs", "system", "--json", TORCHART_CACHE_DIR=cache
    )
    assert torchart("audit", done.json["tarball"], "--json").json["ok"]
    assert (done.json["manifest"]["torch_version"], done.json["manifest"]["variant"]) == (
        version,
        variant,
    )
    return done.json


def load_order(built, prefix):
    from_host = {row["name"]: row["path"] for row in built["libraries"]}
    return [
        prefix / "lib" / row["name"] if row["artifact"] else from_host[row["name"]]
        for row in built["manifest"]["libraries"]
        if row["open"]
    ]


@pytest.mark.parametrize(("version", "variant", "abi", "api"), RELEASES)
@pytest.mark.sweep
def test_release(cache, tmp_path, version, variant, abi, api):
    built = build(cache, version, variant, abi, "--api", api)
    run("tar", "-xzf", built["tarball"])
    order = load_order(built, tmp_path)
    assert "these agree" in run(
        sys.executable, REPOSITORY / "builder/torchart/verifying/device_check.py", "cpu", *order
    )

    # The runtime's own tests, less those whose wording or operators are the default release's.
    names = ("tensors", "training", "operators")
    tests = [REPOSITORY / f"tests/runtime/test_{name}.py" for name in names]
    selection = {"doeye_caml": "not c_api", "torch_c_api": "c_api"}[api]
    selection += " and not module and not callback and not no_operator"
    run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", selection, *tests),
        *(
            f"--basetemp={tmp_path}/inner",
            f"--prefix={tmp_path}",
            *(f"--open-first={path}" for path in order),
        ),
        cwd=REPOSITORY,
    )


@pytest.mark.sweep
def test_own_wrapper_on_the_oldest_release(cache, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.cpp").write_text(
        "#include <torch/types.h>\n"
        'extern "C" int64_t trace(int n) { return torch::eye(n).sum().item<int64_t>(); }'
    )
    built = build(cache, "1.4.0", "cu101", "cxx03", "--wrapper", "mine")
    run("tar", "-xzf", built["tarball"])
    script = "import ctypes, sys; print([*map(ctypes.CDLL, sys.argv[1:])][-1].trace(3))"
    assert run(sys.executable, "-c", script, *load_order(built, tmp_path)) == "3\n"
