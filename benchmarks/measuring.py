"""Timing commands, and the rows of the report."""

import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# Runs torchart, and then prints the most memory that its own process ever held, in kB.
_MEASURED = (
    "import atexit, re, runpy, sys;"
    "peak = lambda: re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1];"
    "atexit.register(lambda: print(peak(), file=sys.stderr));"
    "runpy.run_module('torchart', run_name='__main__')"
)
TORCHART = Path(sys.executable).with_name("torchart")


@dataclass(frozen=True)
class Cost:
    """In seconds, of this process and all that it waited for."""

    wall: float
    cpu: float


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str = ""
    is_met: bool | None = None


def cost_of(work: Callable[[], object]) -> Cost:
    def cpu() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    wall_before, cpu_before = time.perf_counter(), cpu()
    work()
    return Cost(time.perf_counter() - wall_before, cpu() - cpu_before)


def median_wall(work: Callable[[], object], times: int = 7) -> float:
    return sorted(cost_of(work).wall for _ in range(times))[times // 2]


def run(*command: str | Path, **variables: str | Path) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    environment = os.environ | {"CCACHE_DISABLE": "1"} | {k: str(v) for k, v in variables.items()}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done


def run_measured(arguments: Sequence[str | Path], cache: Path) -> tuple[Cost, str, float]:
    """torchart's cost, its output, and its own peak memory in MB."""
    done: list[subprocess.CompletedProcess[str]] = []
    command = (sys.executable, "-c", _MEASURED, *arguments)
    cost = cost_of(lambda: done.append(run(*command, TORCHART_CACHE_DIR=cache)))
    return cost, done[0].stdout, int(done[0].stderr.split()[-1]) * 1024 / 1e6
