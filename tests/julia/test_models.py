"""Models and weights in Julia, with PyTorch as the judge. tests/support/pytorch has its side."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.bindings import check
from support.julia import on_each_julia
from support.libtorch import pytorch_site, run_pytorch
from support.pretrained import (
    architectures,
    model_files,
    pretrained_models,
    run_script,
    transformers_site,
)
from support.tools import REPOSITORY, conda_environment, julia, run, run_julia


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return model_files(tmp_path_factory.mktemp("files"))


@pytest.fixture
def in_julia(doeye, bindings_depot):
    def in_julia(folder, *parts, series="1.12"):
        return check(doeye, series, bindings_depot, folder, *parts, options=["-O0"])

    return in_julia


@on_each_julia("1.12")
def test_programs_weights_and_training(series, files, in_julia):
    parts = ("judged", "exported", "weights", "training", "tuning", "fuzzing")
    in_julia(files, *parts, series=series)
    run_script("reading_back", files)
    run_script("training", files, "resume")


@pytest.mark.sweep
def test_architectures_give_pytorchs_outputs_and_gradients(tmp_path, in_julia):
    assert len(list(architectures(tmp_path).glob("*.judged"))) >= 20
    in_julia(tmp_path, "judged")


EXTENSION = """#include <torch/custom_class.h>
#include <torch/library.h>
struct Scale : torch::CustomClassHolder {
  int64_t factor;
  Scale(int64_t factor) : factor(factor) {}
};
using Self = c10::intrusive_ptr<Scale>;
TORCH_LIBRARY(mine, m) {
  m.def("twice", [](const at::Tensor& x) { return x.mul(2); });
  m.class_<Scale>("Scale").def(torch::init<int64_t>())
      .def("apply", [](const Self& self, at::Tensor x) { return x.mul(self->factor); })
      .def_pickle([](const Self& self) { return self->factor; },
                  [](int64_t factor) { return c10::make_intrusive<Scale>(factor); });
}"""


@pytest.mark.sweep
def test_every_remedy_for_a_model_works(tmp_path, in_julia):
    torch, library, site = pytorch_site() / "torch", tmp_path / "libmine.so", tmp_path / "site"
    flags = ("-shared", "-fPIC", "-std=c++20", f"-I{torch}/include", f"-L{torch}/lib")
    run("c++", *flags, "-xc++", "-", "-o", library, "-ltorch_cpu", "-lc10", input=EXTENSION)
    run(
        sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, "torchao~=0.18"
    )
    script = REPOSITORY / "tests/support/pytorch/remedies.py"
    run_pytorch(script, tmp_path, library, more_path=[transformers_site(), site])
    in_julia(tmp_path, "remedies")


@pytest.mark.sweep
def test_the_readers_on_many_more_damaged_files(files, in_julia, monkeypatch):
    monkeypatch.setenv("TORCHART_CASES", "10000")
    in_julia(files, "fuzzing")


@pytest.mark.sweep
@pytest.mark.parametrize("release", ["2.5.1", "2.6.0", "2.7.1", "2.8.0", "2.9.1"])
def test_archives_of_earlier_releases(release, tmp_path, in_julia):
    packages = (f"pytorch-cpu={release}", "python=3.11", "numpy")
    python = conda_environment(f"pytorch-{release}", *packages) / "bin/python"
    variables = os.environ | {"PYTHONPATH": str(REPOSITORY / "tests")}
    run(python, "-m", "support.pytorch.programs", tmp_path, env=variables)
    in_julia(tmp_path, "judged")


@pytest.mark.sweep
def test_pretrained_models_give_pythons_outputs_losses_and_tokens(in_julia):
    print(in_julia(pretrained_models(), "pretrained", "judged"))


@pytest.mark.sweep
def test_the_documented_example_of_a_pretrained_model(c_api, bindings_depot):
    for file in pretrained_models().glob("minilm*"):
        shutil.copy(file, ".")
    start = "push!(LOAD_PATH, ARGS[1]); include(ARGS[2])"
    arguments = (c_api.prefix / "share/julia", REPOSITORY / "docs/pretrained/similarity.jl")
    output = run_julia(julia("1.12"), bindings_depot, "-e", start, *arguments)
    before, after = ([*map(float, row.split(","))] for row in re.findall(r"\[(.*)\]", output))
    assert before[0] == 1 > before[1] > 0.5 > 0.2 > before[2]
    assert after[2] > before[2] + 0.1
    assert Path("tuned.pt2").exists()
