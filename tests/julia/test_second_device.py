"""The bindings on a stand-in for a GPU, in both its forms. support/second_device.cpp has it."""

import pytest

from support.bindings import check
from support.julia import on_each_julia
from support.pretrained import architectures, model_files
from support.second_device import LIKE_APPLES, LIKE_CUDA, second_device


@pytest.fixture
def in_julia(doeye, bindings_depot, monkeypatch):
    variables = second_device() | {"TORCHART_DEVICES": f"{LIKE_CUDA} {LIKE_APPLES}"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    def in_julia(folder, *parts, series="1.12", option="--compile=min"):
        print(check(doeye, series, bindings_depot, folder, *parts, options=[option]))

    return in_julia


@on_each_julia("1.12")
def test_expressions_programs_and_resuming(series, tmp_path, in_julia):
    in_julia(model_files(tmp_path), "devices", "moved", "differential", series=series)


def test_gradients(in_julia, monkeypatch):
    monkeypatch.setenv("TORCHART_EVERY", "5")
    monkeypatch.setenv("TORCHART_PROGRAMS", "5")
    in_julia(".", "derivatives")


@pytest.mark.sweep
def test_architectures_with_a_step(tmp_path, in_julia):
    in_julia(architectures(tmp_path), "moved")


@pytest.mark.large
@pytest.mark.parametrize("steps", ["50", pytest.param("1000", marks=pytest.mark.sweep)])
def test_steps_that_take_four_fifths_of_the_memory(steps, tmp_path, in_julia, monkeypatch):
    monkeypatch.setenv("TORCHART_CASES", steps)
    in_julia(model_files(tmp_path), "full_device", option="-O0")


@pytest.mark.sweep
def test_many_more_values_and_gradients(in_julia, monkeypatch):
    monkeypatch.setenv("TORCHART_CASES", "5000")
    in_julia(".", "differential", "derivatives")
