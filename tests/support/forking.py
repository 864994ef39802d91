"""Running torchart in a fork of a process that has imported it, which saves half a second a run."""

import multiprocessing
import os
import pkgutil
import runpy
import sys
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

import torchart

_READ_AT_START = ("PYTHON", "LD_", "LC_", "LANG", "TZ")


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


_AT_START = _read_at_start(os.environ)


def can_fork(words, environment):
    """Only a new process takes options for Python, or variables that are read as it starts."""
    is_plain = words[0] == sys.executable and (words[1] == "-m" or words[1].endswith(".py"))
    return is_plain and _read_at_start(environment) == _read_at_start(os.environ) == _AT_START


@cache
def _forks():
    modules = [each.name for each in pkgutil.walk_packages(torchart.__path__, "torchart.")]
    context = multiprocessing.get_context("forkserver")
    modules.remove("torchart.__main__")
    context.set_forkserver_preload([*modules, "cmake", "jinja2", "ninja"])
    return context


def run_forked(words, environment, cwd):
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("out", "err")]
        arguments = (words[1:], environment, Path(cwd or ".").absolute(), outputs)
        process = _forks().Process(target=_run_as_main, args=arguments)
        process.start()
        process.join()
        return CompletedProcess(words, process.exitcode, *(path.read_text() for path in outputs))


def _run_as_main(words, environment, cwd, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    if words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__")
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")
