"""The Julia bindings, in real Julia and against PyTorch. tests/julia/bindings has the checks."""

import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from support.bindings import check
from support.exports import exported
from support.julia import SERIES, Julia, on_each_julia
from support.libtorch import run_pytorch
from support.released import THIRD
from support.tools import REPOSITORY, julia, run, run_julia

# These are about memory and threads, in which compiled code may differ.
COMPILED = ("calls", "arrays", "safety", "memory", "models", "views", "conditioning")
# Compiling each of their cases for its own types would take up to ten times as long.
INTERPRETED = ("functions", "released", "semantics", "differential", "syntax", "operators")
INTERPRETED += ("model_views", "layers", "tracked", "factorizations", "derivatives")


@pytest.fixture
def depot(bindings_depot):
    return bindings_depot


@pytest.fixture(scope="module")
def models(modules):
    write = partial(run_pytorch, REPOSITORY / "tests/support/make_models.py")
    return exported("models", write, modules)


def check_all(client, series, depot, models, monkeypatch, is_brief=False):
    compiled, interpreted = (COMPILED[:1], INTERPRETED[:4]) if is_brief else (COMPILED, INTERPRETED)
    check(client, series, depot, models, *compiled, options=["-O0"])
    monkeypatch.setenv("TORCHART_CASES", "100" if series == "1.6" else "450")
    check(client, series, depot, models, *interpreted, options=["--compile=min"])
    if is_brief:
        return
    if series == "1.6":
        # Its own libstdc++ is older than that of the compiler that has made the package.
        monkeypatch.setenv("LD_PRELOAD", run("g++", "-print-file-name=libstdc++.so.6").strip())
    check(client, series, depot, models, "packages")


@on_each_julia("1.6")
def test_torch_c_api(c_api, series, depot, models, monkeypatch):
    # The other interface has the same Julia code, so every run takes only what may differ.
    check_all(c_api, series, depot, models, monkeypatch, is_brief=series == "1.6")


@on_each_julia("1.12")
def test_doeye_caml(doeye, series, depot, models, monkeypatch):
    check_all(doeye, series, depot, models, monkeypatch)


@pytest.mark.sweep
@pytest.mark.parametrize("series", SERIES)
def test_array_is_the_judge_of_many_more_cases(c_api, series, depot, monkeypatch):
    monkeypatch.setenv("TORCHART_CASES", "5000")
    print(check(c_api, series, depot, ".", "differential", options=["--compile=min"]))


@pytest.mark.sweep
@pytest.mark.parametrize("series", SERIES)
def test_finite_differences_are_the_judge_of_many_more_gradients(c_api, series, depot, monkeypatch):
    monkeypatch.setenv("TORCHART_ROUNDS", "3")
    monkeypatch.setenv("TORCHART_PROGRAMS", "400")
    parts = ("tracked", "factorizations", "derivatives")
    print(check(c_api, series, depot, ".", *parts, options=["--compile=min"]))


def test_a_contributor_tests_edits_against_a_wrapper_that_is_built(doeye):
    shutil.copytree(REPOSITORY / "julia/TorchBindings", "edited")
    with Path("edited/src/bindings.jl").open("a") as source:
        source.write('println("edited")\n')
    done = Julia("1.6").pkg(
        'Pkg.test(test_args=["syntax"], julia_args=["--compile=min"])',
        project="edited",
        TORCHART_WRAPPER=doeye.prefix,
    )
    assert re.search(r"(?s)edited\n.*\nsyntax +\| +\d", done.stdout)


@pytest.mark.parametrize("release", [None, THIRD], ids=["today", THIRD.name])
def test_the_code_of_the_reference_pages(c_api, depot, models, release):
    shutil.copy(models / "linear.pt2", ".")
    names = ("julia-interface", "gradients", "models")
    pages = [REPOSITORY / f"docs/reference/{name}.md" for name in names]
    blocks = re.findall(r"(?s)```julia\n(.*?)```", "".join(page.read_text() for page in pages))
    code = (release / "manual-julia.txt").read_text() if release else "".join(blocks)
    assert code.count("@assert") > 10
    script = f"push!(LOAD_PATH, ARGS[1])\n{code}"
    run_julia(julia("1.6"), depot, "--compile=min", "-e", script, c_api.prefix / "share/julia")


def test_the_documented_example(doeye, depot, modules):
    example = REPOSITORY / "docs/example.jl"
    output = run_julia(julia("1.12"), depot, example, doeye.prefix, modules / "affine.pt")
    assert output == "xor: [0, 1, 1, 0]\nmodule: [13.0, 27.0]\n"
