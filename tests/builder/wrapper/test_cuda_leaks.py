from pathlib import Path

import pytest

from torchart.wrapper.cuda_leaks import find_leaks
from torchart.wrapper.custom import CustomSources

pytestmark = pytest.mark.quick

USE = "c10::cuda::device_synchronize();"


@pytest.mark.parametrize(
    ("lines", "leaking"),
    [
        ([USE], [1]),
        (['#include "cuda_runtime.h"', "#  include <THC/THC.h>", "#include <cudnn.h>"], [1, 2, 3]),
        (["#include <torch/cuda.h>", "torch::cuda::is_available(); at::kCUDA;"], []),
        (["/* cudaFree(p);", "*/ // cudaFree", 'puts("cudaFree");', USE], [4]),
        (["#ifdef USE_CUDA", USE, "#else", USE, "#endif", USE], [4, 6]),
        (["#ifndef USE_CUDA", USE, "#elif X", USE, "#else", USE, "#endif"], [2]),
        (["#if defined(USE_CUDA) && X", "#if Y", USE, "#endif", USE, "#endif"], []),
        (["#if defined(USE_CUDA) || X", USE, "#endif"], [2]),
        (["#if 0", USE, "#endif", "#endif", USE], [5]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_lines_that_a_cpu_build_compiles_leak(lines, leaking, newline):
    sources = CustomSources(Path(), {"a.cpp": newline.join(lines).encode()})
    assert [leak.line for leak in find_leaks(sources)] == leaking
