"""Real torchvision and the guide's operator, from `install` to PyTorch's results in Julia."""

import os
import re
import sys
from pathlib import Path

import pytest

from support.cli import findings, torchart
from support.julia import Julia
from support.libtorch import SHARED_CACHE, pytorch_site, wheel
from support.operators import guides_sources, torchvision
from support.pretrained import transformers_site
from support.tools import REPOSITORY, julia, run, run_julia

pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def detection(tmp_path_factory):
    folder, package = tmp_path_factory.mktemp("detection"), torchvision()
    sites = os.pathsep.join(map(str, (package.parent, pytorch_site(), transformers_site())))
    variables = {"PYTHONPATH": sites, "LD_PRELOAD": str(package.parents[2] / "libstdc++.so.6")}
    script = REPOSITORY / "tests/support/pytorch/detection.py"
    run(sys.executable, script, folder, env=os.environ | variables)
    return folder


def test_installed_operators_give_pytorchs_results(pair, mirror, detection, monkeypatch):
    in_julia, sources = Julia("1.12"), guides_sources()
    variables = in_julia.variables | {"TORCHART_CACHE_DIR": SHARED_CACHE}
    variables |= {"TORCHART_MIRROR": mirror.url}
    project = Path("project").absolute()
    given = ("--operators", torchvision(), "--operators", sources)
    done = torchart("install", "--project", project, *given, **variables)
    assert "image.so needs Python" in done.err
    assert not torchart("install", "--project", project, "--json", **variables).json["changed"]
    said = torchart("install", "--project", project, "--wrapper", sources, expect=2, **variables)
    assert "LibTorchCApi needs the generated wrapper" in said.err

    built = torchart("build", *given, "--json", **variables).json
    vision, mine = built["manifest"]["operators"]
    assert mine == {
        "name": "libmine_operators.so",
        "origin": "this build",
        "registers": ["mine::blend"],
    }
    assert (vision["name"], vision["origin"]) == ("libtorchvision_C.so", "torchvision 0.28.0")
    assert {"torchvision::nms", "torchvision::roi_align"} < set(vision["registers"])
    names = run("tar", "-tf", built["tarball"]).split()
    for name in ("torchvision", "mine"):
        assert f"share/licenses/Torch/operators/{name}/LICENSE" in names
    assert built["manifest"]["floors"]["glibcxx"] >= "3.4.31"

    monkeypatch.chdir(detection)
    checks = REPOSITORY / "tests/julia/bindings/added_operators.jl"
    guide = (REPOSITORY / "docs/guides/add-operators.md").read_text()
    code = "".join(re.findall(r"(?s)```julia\n(.*?)```", guide))
    in_julia.run(f"include(ARGS[1])\n{code}", checks, project=project, options=["-O0"])


def test_a_model_says_whose_operator_it_lacks_until_that_is_loaded(
    doeye, bindings_depot, detection
):
    script = """push!(LOAD_PATH, ARGS[1]); using LibDoeyeCaml; cd(ARGS[2])
        for file in ("detector.pt", "pooling.pt2")
            try load_model(file) catch failure; println(failure.message) end
        end
        println("torchvision::nms" in LibDoeyeCaml.load_operators(ARGS[3]))
        load_model("detector.pt")"""
    arguments = (doeye.prefix / "share/julia", detection, torchvision() / "_C.so")
    output = run_julia(julia("1.12"), bindings_depot, "-O0", "-e", script, *arguments)
    *messages, is_loaded = output.splitlines()
    assert (len(messages), is_loaded) == (2, "true")
    for message in messages:
        assert re.search(r"no operator torchvision::\w+\. It belongs to torchvision.*--op", message)
        Path("log").write_text(message)
        assert "operator-missing" in torchart("doctor", "log", expect=(0, 1)).out


@pytest.mark.sweep
def test_a_changed_operator_compiles_no_runtime_and_builds_repeat():
    def build(sources, cache):
        arguments = ("build", "--libtorch", wheel(), "--operators", sources, "--json", "-v")
        return torchart(*arguments, TORCHART_CACHE_DIR=Path(cache).absolute())

    sources = guides_sources()
    assert "unity_0" in build(sources, "one").err
    for folder in (sources, guides_sources("else where/other")):
        (folder / "blend.cpp").write_text((folder / "blend.cpp").read_text().replace("0.5", "0.2"))
    again = build(sources, "one")
    assert ("blend.cpp" in again.err, "unity_0" in again.err) == (True, False)
    assert findings(again.json["tarball"], "--load") == (set(), "run")
    torchart("verify", "--julia", **Julia("1.12").variables)
    assert build("else where/other", "two").json["sha256"] == again.json["sha256"]
