"""The Julia bindings: memory in loops, copies of arrays, and pretrained models against Python."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import TORCHART, Row, run

_TESTS = Path(__file__).parents[1] / "tests"
_CALL_IN_PYTHON = """
import statistics, sys, timeit, torch
model, inputs = torch.jit.load(f"{sys.argv[1]}.pt"), torch.load(f"{sys.argv[1]}-inputs.pt")
with torch.no_grad():
    print(statistics.median(timeit.repeat(lambda: model(*inputs), number=1, repeat=120)[20:]))
"""
_ADD_IN_PYTHON = """
import timeit, torch
a = torch.ones(4, 4)
print(min(timeit.repeat("torch.add(a, a)", globals=globals(), number=10**6, repeat=3)) / 10**6)
"""
_LOOPS = {"tanh_loop": "10,000 steps on 4 MB", "transformer_loop": "MiniLM with gradients on"}
_ROUNDS = 2

_Figures = Callable[[], list[float]]


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    """With the Julia that JULIA names, or else the one on PATH."""
    julia = shutil.which(os.environ.get("JULIA") or "julia")
    if julia is None:
        yield Row("the Julia bindings", "not measured, as there is no Julia")
        return
    project, depot = scratch / "project", f"{scratch / 'depot'}{os.pathsep}"
    run(TORCHART, "install", "--project", project, "--libtorch", wheel, JULIA_DEPOT_PATH=depot)
    found = run(sys.executable, "-m", "support.pretrained", PYTHONPATH=_TESTS)
    models, site = found.stdout.splitlines()

    def in_julia(*words: str, file: str = "bindings.jl") -> _Figures:
        script = str(Path(__file__).with_name(file))
        command = (julia, "--startup-file=no", f"--project={project}", script, models, *words)
        return lambda: [*map(float, run(*command, JULIA_DEPOT_PATH=depot).stdout.split())]

    def in_python(name: str, script: str = _CALL_IN_PYTHON) -> _Figures:
        command = (sys.executable, "-c", script, f"{models}/{name}")
        return lambda: [float(run(*command, PYTHONPATH=site).stdout)]

    small = _in_turn(in_julia(file="small_calls.jl"), in_python("", _ADD_IN_PYTHON))
    (add, element), (python,) = map(min, small)
    for title, mine, other in (("a small aten_add", add, python), ("t[i, j]", element, add)):
        result = f"{mine / other:.2f}x: {mine * 1e9:.0f} ns, against {other * 1e9:.0f}"
        yield Row(title, result, "1.0x", mine <= other)
    for name, title in _LOOPS.items():
        ours, theirs = _in_turn(in_julia(name, "collected"), in_julia(name, "by hand"))
        (seconds, _), (by_hand, _), growth = min(ours), min(theirs), max(mb for _, mb in ours)
        result = f"{seconds / by_hand:.2f}x: {seconds:.1f} s, with at_free {by_hand:.1f}"
        yield Row(title, result, "1.15x", seconds <= 1.15 * by_hand)
        yield Row("the same, growth of the process", f"{growth:.0f} MB", "500 MB", growth <= 500)
    for shape in ("1000x1000", "4096x4096", "32x3x224x224"):
        ratios = in_julia("copying", shape)()
        result = f"{ratios[0]:.2f}x and {ratios[1]:.2f}x of copy"
        yield Row(f"Tensor(a) and Array(t), {shape}", result, "1.5x", max(ratios) <= 1.5)
    for name in ("minilm", "resnet18"):
        (seconds,), (python,) = map(min, _in_turn(in_julia("call", name), in_python(name)))
        result = f"{seconds / python:.2f}x: {seconds * 1e3:.1f} ms, Python {python * 1e3:.1f}"
        yield Row(f"a call of {name}", result, "1.05x", seconds <= 1.05 * python)


def _in_turn(first: _Figures, second: _Figures) -> tuple[list[list[float]], list[list[float]]]:
    rounds = [(first(), second()) for _ in range(_ROUNDS)]
    return [each for each, _ in rounds], [each for _, each in rounds]
