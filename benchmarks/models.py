"""Exported models in Julia against the same models in Python's eager mode."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Row
from benchmarks.project import TESTS, Project, in_turn

_ALL = ("minilm", "resnet18", "distilgpt2")
_MEASURES = (("call", _ALL, 1.0), ("training", _ALL[:2], 1.1), ("loading", _ALL, 1.0))
_BARE = "print(1024 * int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    project, eager = Project.install(wheel, scratch), TESTS / "support/pytorch/timing.py"
    (bare,), (bare_python,) = project.in_julia("bare.jl")(), project.in_python("-c", _BARE)()
    yield Row("peak memory of Julia alone", f"{bare / 1e6:.0f} MB, Python {bare_python / 1e6:.0f}")
    for kind, names, target in _MEASURES:
        for name in names:
            ours = project.in_julia("models.jl", kind, name)
            theirs = project.in_python(eager, project.models, kind, name)
            (seconds, peak), (python, pythons_peak) = map(min, in_turn(ours, theirs))
            result = f"{seconds / python:.2f}x: {seconds * 1e3:.1f} ms, Python {python * 1e3:.1f}"
            yield Row(f"{kind}, {name}", result, f"{target}x", seconds <= target * python)
            ratio = (peak - bare) / (pythons_peak - bare_python)
            result = f"{ratio:.2f}x: {(peak - bare) / 1e6:.0f} MB"
            yield Row("the same, peak memory above that", result, "1.1x", ratio <= 1.1)
    project.in_julia("models.jl", "write_weights", scratch)()
    for file in sorted(scratch.glob("1*.*")):
        ratio, _ = project.in_julia("models.jl", "weights", file)()
        title = f"memory to load {file.stat().st_size / 1e6:.0f} MB of {file.suffix}"
        yield Row(title, f"{ratio:.2f}x", "1.1x", ratio <= 1.1)
