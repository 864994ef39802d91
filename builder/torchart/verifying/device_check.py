"""device_check.py DEVICE LIBRARY...

Opens the libraries in order, and compares what the last computes on a device and on the CPU.
Each check reaches another of NVIDIA's libraries. It needs only Python's standard library.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p

Tensor = c_void_p
FLOAT32 = 6
# cuDNN may round float32 operands to ten bits.
TOLERANCE = 1e-2


def ints(*values: int) -> tuple[object, int]:
    return (c_int64 * len(values))(*values), len(values)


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

    def combine(self, symbol: str, left: Tensor, right: Tensor, factor: int = 1) -> Tensor:
        return self.tensor(symbol, left, right, self.tensor("ats_int", c_int64(factor)))


def product(torch: Wrapper, left: Tensor, right: Tensor) -> list[Tensor]:
    return [torch.tensor("aten_matmul", left, right)]


def convolution(torch: Wrapper, image: Tensor, kernel: Tensor) -> list[Tensor]:
    inputs = [torch.tensor("aten_requires_grad_", value, 1) for value in (image, kernel)]
    settings = (*ints(1, 1), *ints(1, 1), *ints(1, 1), c_int64(1))
    output = torch.tensor("aten_conv2d", *inputs, None, *settings)
    squares, gradients = torch.tensor("aten_square", output), (Tensor * 2)()
    torch.call("at_run_backward", byref(squares), 1, (Tensor * 2)(*inputs), 2, gradients, 0, 0)
    return [output, *map(Tensor, gradients)]


def solve(torch: Wrapper, matrix: Tensor, right: Tensor) -> list[Tensor]:
    # The last argument, `left`, is one that older releases do not read.
    return [torch.tensor("aten_linalg_solve", matrix, right, 1)]


def fourier(torch: Wrapper, signal: Tensor) -> list[Tensor]:
    return [torch.tensor("aten_fft_fft", signal, None, c_int64(-1), None)]


def compiled_at_run_time(torch: Wrapper, values: Tensor) -> list[Tensor]:
    return [torch.tensor("aten_special_i1", values)]


def main(device: str, *paths: str) -> None:
    # A kernel from the cache would not show that NVRTC works.
    os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"
    torch = Wrapper(list(paths))
    count = c_int()
    torch.call("atc_cuda_device_count", byref(count))
    if device == "cuda" and count.value == 0:
        sys.exit("ERROR: libtorch finds no CUDA device: there is no GPU, or its driver is too old")
    torch.call("at_manual_seed", c_int64(0))
    identity = torch.tensor("aten_eye", c_int64(64), None, None, None, None)
    well_conditioned = torch.combine("aten_add_Tensor", torch.random(64, 64), identity, 32)
    checks: dict[str, tuple[Callable[..., list[Tensor]], list[Tensor]]] = {
        "a matrix product": (product, [torch.random(64, 96), torch.random(96, 32)]),
        "a convolution with its gradient": (
            convolution,
            [torch.random(4, 8, 16, 16), torch.random(16, 8, 3, 3)],
        ),
        "a linear solve": (solve, [well_conditioned, torch.random(64, 4)]),
        "an FFT": (fourier, [torch.random(8, 256)]),
        "a kernel that is compiled at run time": (compiled_at_run_time, [torch.random(256)]),
    }
    for name, (compute, operands) in checks.items():
        expected, actual = (
            compute(torch, *(torch.to(place, operand) for operand in operands))
            for place in ("cpu", device)
        )
        for wanted, got in zip(expected, actual, strict=True):
            error = torch.largest(torch.combine("aten_sub_Tensor", torch.to("cpu", got), wanted))
            if not error <= TOLERANCE * torch.largest(wanted):
                sys.exit(f"ERROR: {name} on {device} differs from the CPU's by {error:g}")
    print(f"On {device}, these agree with the CPU: {', '.join(checks)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
