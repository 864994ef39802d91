"""The Julia bindings: small calls, memory in loops, and copies of arrays."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Row
from benchmarks.project import Project, in_turn

_ADD_IN_PYTHON = """
import timeit, torch
a = torch.ones(4, 4)
print(min(timeit.repeat("torch.add(a, a)", globals=globals(), number=10**6, repeat=3)) / 10**6)
"""
_LOOPS = {"tanh_loop": "10,000 steps on 4 MB", "transformer_loop": "MiniLM with gradients on"}


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    project = Project.install(wheel, scratch)
    in_julia = partial(project.in_julia, "bindings.jl")
    small = in_turn(project.in_julia("small_calls.jl"), project.in_python("-c", _ADD_IN_PYTHON))
    (add, element), (python,) = map(min, small)
    for title, mine, other in (("a small aten_add", add, python), ("t[i, j]", element, add)):
        result = f"{mine / other:.2f}x: {mine * 1e9:.0f} ns, against {other * 1e9:.0f}"
        yield Row(title, result, "1.0x", mine <= other)
    for name, title in _LOOPS.items():
        ours, theirs = in_turn(in_julia(name, "collected"), in_julia(name, "by hand"))
        (seconds, _), (by_hand, _), growth = min(ours), min(theirs), max(mb for _, mb in ours)
        result = f"{seconds / by_hand:.2f}x: {seconds:.1f} s, with at_free {by_hand:.1f}"
        yield Row(title, result, "1.15x", seconds <= 1.15 * by_hand)
        yield Row("the same, growth of the process", f"{growth:.0f} MB", "500 MB", growth <= 500)
    for shape in ("1000x1000", "4096x4096", "32x3x224x224"):
        ratios = in_julia("copying", shape)()
        result = f"{ratios[0]:.2f}x and {ratios[1]:.2f}x of copy"
        yield Row(f"Tensor(a) and Array(t), {shape}", result, "1.5x", max(ratios) <= 1.5)
