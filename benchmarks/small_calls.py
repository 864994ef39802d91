"""Small calls in a loop, as in a differential equation, and many tensors at once."""

from collections.abc import Iterator

from benchmarks.measuring import Row
from benchmarks.project import Project, in_turn

_IN_PYTHON = """
import sys, timeit, torch
from torch import nn
a, u = torch.ones(2, 2), torch.ones(2)
network = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 2))
torch.export.save(torch.export.export(network, (u,)), sys.argv[1])
def call():
    with torch.no_grad():
        return network(u)
print(min(timeit.repeat(sys.argv[2], globals=globals(), number=10**5, repeat=3)) / 10**5)
"""
_AGAINST_PYTHON = (
    ("a small aten_add", "add", "torch.add(a, a)", 1.0),
    ("a 2-16-2 network, with copies", "copying", "call()", 0.7),
    ("the same, with shared memory", "sharing", "call()", 0.7),
)
_GROWING = {"stacking": "stack", "joining": "reduce(hcat, ...)", "alive": "asarray, while alive"}


def measure(project: Project) -> Iterator[Row]:
    network, seconds = project.scratch / "network.pt2", {}
    for title, name, statement, target in _AGAINST_PYTHON:
        theirs = project.in_python("-c", _IN_PYTHON, network, statement)
        ours = project.in_julia("small_calls.jl", name, network)
        (python,), (seconds[name],) = map(min, in_turn(theirs, ours))
        yield _against(title, seconds[name], python, target)
    (element,) = project.in_julia("small_calls.jl", "element", network)()
    yield _against("t[i, j], against that aten_add", element, seconds["add"], 1.0)
    for name, title in _GROWING.items():
        (ratio,) = project.in_julia("small_calls.jl", name, network)()
        yield Row(f"ten times as many tensors in {title}", f"{ratio:.1f}x", "12x", ratio <= 12)


def _against(title: str, ours: float, theirs: float, target: float) -> Row:
    result = f"{ours / theirs:.2f}x: {ours * 1e6:.2f} us, against {theirs * 1e6:.2f}"
    return Row(title, result, f"{target}x", ours <= target * theirs)
