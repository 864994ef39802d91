"""The Julia bindings: small calls, memory in loops, and copies of arrays."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import small_calls
from benchmarks.measuring import Row
from benchmarks.project import Project, in_turn

_LOOPS = {"tanh_loop": "10,000 steps on 4 MB", "transformer_loop": "MiniLM with gradients on"}


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    project = Project.install(wheel, scratch)
    in_julia = partial(project.in_julia, "bindings.jl")
    yield from small_calls.measure(project)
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
