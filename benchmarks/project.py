"""A Julia project with the bindings, and the pretrained models that are measured in it."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import TORCHART, run

TESTS = Path(__file__).parents[1] / "tests"
JULIA = shutil.which(os.environ.get("JULIA") or "julia") or ""
_ROUNDS = 2

Figures = Callable[[], list[float]]


@dataclass(frozen=True)
class Project:
    scratch: Path
    models: str
    python_path: str

    @classmethod
    def install(cls, wheel: Path, scratch: Path) -> "Project":
        found = run(sys.executable, "-m", "support.pretrained", PYTHONPATH=TESTS)
        models, *sites = found.stdout.splitlines()
        project = cls(scratch, models, os.pathsep.join([*sites, str(TESTS)]))
        arguments = ("--project", scratch / "project", "--libtorch", wheel)
        run(TORCHART, "install", *arguments, JULIA_DEPOT_PATH=project.depot)
        return project

    @property
    def depot(self) -> str:
        return f"{self.scratch / 'depot'}{os.pathsep}"

    def in_julia(self, file: str, *words: str | Path) -> Figures:
        start = (JULIA, "--startup-file=no", f"--project={self.scratch / 'project'}")
        command = (*start, Path(__file__).with_name(file), self.models, *words)
        return lambda: [*map(float, run(*command, JULIA_DEPOT_PATH=self.depot).stdout.split())]

    def in_python(self, *words: str | Path) -> Figures:
        command = (sys.executable, *words)
        return lambda: [*map(float, run(*command, PYTHONPATH=self.python_path).stdout.split())]


def in_turn(first: Figures, second: Figures) -> tuple[list[list[float]], list[list[float]]]:
    rounds = [(first(), second()) for _ in range(_ROUNDS)]
    return [each for each, _ in rounds], [each for _, each in rounds]
