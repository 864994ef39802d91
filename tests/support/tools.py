"""The real programs that tests use. A missing one skips its tests, or under CI fails them."""

import csv
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from shlex import quote
from zlib import crc32

import pytest
from filelock import FileLock

REPOSITORY = Path(__file__).parents[2]
# Downloads that are worth keeping from one run to the next.
TOOLS = REPOSITORY / ".tools"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program):
    return shutil.which(program) or missing(f"{program} is not installed")


def run(*command, **options):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def made_once(folder, make):
    """Test processes that run side by side share the folder, and the first to ask makes it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / ".complete").touch()
    return folder


def conda_environment(name, *packages):
    def create(prefix):
        if not shutil.which("micromamba"):
            missing(f"{packages[0]} is not installed, nor is micromamba to get it with")
        with FileLock(TOOLS / "micromamba.lock"):
            run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages)

    return made_once(TOOLS / name, create)


@cache
def julia(series=None):
    """The one on PATH if it is of that series, else conda-forge's."""
    on_path = shutil.which("julia")
    if on_path and (series is None or f" {series}." in run(on_path, "--version")):
        return on_path
    series = series or "1.12"
    return str(conda_environment(f"julia-{series}", f"julia={series}") / "bin/julia")


def interpreting_julia(series):
    """A program of its own, as torchart takes no options for the Julia that it runs."""
    options = "-O0 --compile=min" + " --pkgimages=existing" * (series == "1.12")
    command = f"{quote(os.path.realpath(julia(series)))} {options}"

    def write(folder):
        folder.mkdir()
        (folder / "julia").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / "julia").chmod(0o755)

    return str(made_once(TOOLS / f"interpreting-{crc32(command.encode())}", write) / "julia")


def actionlint():
    own = shutil.which("actionlint")
    return own or conda_environment("actionlint", "actionlint") / "bin/actionlint"


def run_julia(program, depot, *arguments):
    """Offline, with a depot of its own. The empty entry adds Julia's bundled ones."""
    environment = os.environ | {
        "JULIA_DEPOT_PATH": f"{depot}{os.pathsep}",
        "JULIA_PKG_OFFLINE": "true",
        "JULIA_PKG_SERVER": "",
    }
    return run(program, "--startup-file=no", *arguments, env=environment)


def reference_table(name):
    """A table from the reference folder beside the checkout, which users do not have."""
    path = REPOSITORY.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the reference table {name} is not here")
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))
