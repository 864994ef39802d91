"""device_check.py DEVICE LIBRARY...

Opens the libraries in order, and compares what the last computes on a device and on the CPU.
It needs only Python's standard library, as a machine with a GPU may have no Julia. `install` has to
try the libraries that Julia loads, so it hands the same checks to julia/scripts/try_device.jl.
"""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import NamedTuple

Tensor = c_void_p
FLOAT32 = 6
# cuDNN may round float32 operands to ten bits.
TOLERANCE = 1e-2
# A kernel from the cache would not show that NVRTC works.
ENVIRONMENT = {"USE_PYTORCH_KERNEL_CACHE": "0"}


def ints(*values: int) -> tuple[object, int]:
    return (c_int64 * len(values))(*values), len(values)


class Check(NamedTuple):
    """A function of random tensors. `defaults` are its other arguments, which C has to give."""

    name: str
    function: str
    shapes: list[list[int]]
    defaults: tuple[object, ...] = ()
    has_gradient: bool = False


# Each reaches another of NVIDIA's libraries.
CHECKS = [
    Check("a matrix product", "aten_matmul", [[64, 96], [96, 32]]),
    Check(
        "a convolution with its gradient",
        "aten_conv2d",
        [[4, 8, 16, 16], [16, 8, 3, 3]],
        (None, *ints(1, 1), *ints(0, 0), *ints(1, 1), c_int64(1)),
        has_gradient=True,
    ),
    # The last argument, `left`, is one that older releases do not read.
    Check("a linear solve", "aten_linalg_solve", [[64, 64], [64, 4]], (1,)),
    Check("an FFT", "aten_fft_fft", [[8, 256]], (None, c_int64(-1), None)),
    Check("a kernel that is compiled at run time", "aten_special_i1", [[256]]),
]


class Wrapper:
    def __init__(self, paths: list[str]) -> None:
        try:
            self._library = [ctypes.CDLL(path) for path in paths][-1]
        except OSError as error:
            sys.exit(f"ERROR: {error}")

    def call(self, symbol: str, *arguments: object) -> None:
        if not hasattr(self._library, symbol):
            sys.exit(f"ERROR: the wrapper has no {symbol}; only generated ones can be tried")
        if getattr(self._library, symbol)(*arguments) != 0:
            message = c_char_p.in_dll(self._library, "myerr").value or b""
            sys.exit(f"ERROR: {message.decode(errors='replace')}")

    def tensor(self, symbol: str, *arguments: object) -> Tensor:
        result = Tensor()
        self.call(symbol, byref(result), *arguments)
        return result

    def random(self, *shape: int) -> Tensor:
        return self.tensor("aten_randn", *ints(*shape), byref(c_int(FLOAT32)), None, None, None)

    def to(self, device: str, value: Tensor) -> Tensor:
        return self.tensor("aten__to_copy", value, None, None, device.encode(), None, 0, None)

    def largest(self, value: Tensor) -> float:
        result = c_double()
        magnitude = self.tensor("aten_max", self.tensor("aten_abs", value))
        self.call("at_double_value_at_indexes", byref(result), magnitude, None, 0)
        return result.value

    def difference(self, left: Tensor, right: Tensor) -> Tensor:
        return self.tensor("aten_sub_Tensor", left, right, self.tensor("ats_int", c_int64(1)))

    def results(self, check: Check, device: str) -> list[Tensor]:
        self.call("at_manual_seed", c_int64(0))
        inputs = [self.to(device, self.random(*shape)) for shape in check.shapes]
        for each in inputs:
            self.tensor("aten_requires_grad_", each, check.has_gradient)
        results = [self.tensor(check.function, *inputs, *check.defaults)]
        if check.has_gradient:
            total = self.tensor("aten_sum", self.tensor("aten_square", results[0]), None)
            self.call("at_backward", total, 0, 0)
            results += [self.tensor("atg_grad", each) for each in inputs]
        return [self.to("cpu", each) for each in results]


def main(device: str, *paths: str) -> None:
    os.environ.update(ENVIRONMENT)
    torch = Wrapper(list(paths))
    count = c_int()
    torch.call("atc_cuda_device_count", byref(count))
    if device == "cuda" and count.value == 0:
        sys.exit("ERROR: libtorch finds no CUDA device: there is no GPU, or its driver is too old")
    for check in CHECKS:
        for wanted, got in zip(*(torch.results(check, at) for at in ("cpu", device)), strict=True):
            error = torch.largest(torch.difference(got, wanted))
            if not error <= TOLERANCE * torch.largest(wanted):
                sys.exit(f"ERROR: {check.name} on {device} differs from the CPU's by {error:g}")
    print(f"On {device}, these agree with the CPU: {', '.join(each.name for each in CHECKS)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
