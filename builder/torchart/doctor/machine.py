"""What this machine has, and what it can build."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from torchart.core.errors import TorchartError, as_torchart_error
from torchart.core.files import nearest_existing
from torchart.core.finding import Finding, Severity
from torchart.core.sizes import megabytes
from torchart.core.triple import Triple
from torchart.host.cache_usage import usage
from torchart.host.context import Context
from torchart.host.julia import find_julia
from torchart.host.process import run
from torchart.libraries.nvidia.driver import find_driver
from torchart.libtorch.catalogue import Platform, load_catalogue
from torchart.platforms.cmake import cmake_program, ninja_program
from torchart.platforms.toolchain import Toolchain, pinned_by_default

# For the archive, what is unpacked of it, the staged copy and the tarballs.
_ROOM = {"a CPU": 2 * 10**9, "a CUDA": 15 * 10**9}


@dataclass(frozen=True)
class Ability:
    triple: str
    can_build: bool
    detail: str


def check_machine(toolchain: str | None, context: Context) -> Iterator[Finding]:
    def version(program: str, line: int = 0) -> str:
        outcome = run([program, "--version"], context, quiet=True)
        if outcome.status != 0 or not outcome.output.strip():
            raise TorchartError(f"{program} does not work.", outcome.tail(2))
        return outcome.output.strip().splitlines()[line]

    def nvcc() -> str:
        if program := shutil.which("nvcc"):
            return version(program, -2)
        raise TorchartError("There is no nvcc.", "Only .cu files in --wrapper sources need one.")

    yield _compiler(toolchain, context)
    yield _check(
        "cmake", "error", lambda: f"{version(cmake_program())}, Ninja {version(ninja_program())}"
    )
    yield _check("julia", "warning", lambda: version(find_julia()))
    yield _check("cuda", "warning", nvcc)
    yield _check("driver", "warning", lambda: str(find_driver(context)))
    yield _check("disk", "error", lambda: _disk(context))
    yield _check("cache", "error", lambda: _cache(context))


def _compiler(toolchain: str | None, context: Context) -> Finding:
    """A machine that lacks a good compiler is not at fault where a build would fetch one."""
    pinned = pinned_by_default(Triple.host(), toolchain)

    def look() -> str:
        found = _at_hand(Triple.host(), toolchain, context).compiler
        if pinned and not found.has_every_standard:
            raise TorchartError(f"{found} is too old for the newest libtorch.")
        return f"{found}, {found.command[0]}"

    check = _check("compiler", "warning" if pinned else "error", look)
    if pinned and check.severity == "warning":
        return replace(check, fix=f"A build takes {pinned}, a download of {pinned.download_size}.")
    return check


def _at_hand(triple: Triple, toolchain: str | None, context: Context) -> Toolchain:
    return Toolchain.find(triple, toolchain, replace(context, offline=True))


def abilities(toolchain: str | None, context: Context, cross: bool) -> Iterator[Ability]:
    """Yield what this machine can build for itself and then, with `cross`, for the others."""
    platforms = load_catalogue().platforms
    own = [platform for platform in platforms if platform.triple.matches(Triple.host())]
    for platform in own + [each for each in platforms if cross and each not in own]:
        pinned = pinned_by_default(platform.triple, toolchain)
        try:
            tools = _at_hand(platform.triple, toolchain, context)
            if not pinned or tools.compiler.has_every_standard:
                yield _ability(platform, tools)
                continue
        except TorchartError as error:
            if not pinned:
                yield Ability(str(platform.triple), False, f"{error.message} {error.remedy}")
                continue
        yield Ability(str(platform.triple), True, f"{pinned}, which the first build fetches")


def _ability(platform: Platform, tools: Toolchain) -> Ability:
    compiler, launcher = tools.compiler, tools.launcher
    series = [s for s in load_catalogue().series if s.versions[-1] in platform.releases]
    usable = [s.name for s in series if compiler.has_standard(s.cxx_standard)]
    if not usable:
        return Ability(str(platform.triple), False, f"{compiler} is too old.")
    loading = "load test under emulation" if launcher.emulator else "load test"
    if launcher.obstacle or launcher.lacks:
        loading = f"no load test: {launcher.obstacle or f'the emulator lacks {launcher.lacks[0]}'}"
    releases = f"libtorch {usable[0]} to {usable[-1]}"
    return Ability(str(platform.triple), True, f"{compiler}; {releases}; {loading}")


def _check(name: str, failing: Severity, look: Callable[[], str]) -> Finding:
    """Return a note of what `look` finds. What only some jobs need fails with a warning."""
    try:
        return Finding(name, "this machine", look(), "", "note")
    except (TorchartError, OSError) as error:
        failure = as_torchart_error(error)
        return Finding(name, "this machine", failure.message, failure.remedy, failing)


def _disk(context: Context) -> str:
    free = shutil.disk_usage(nearest_existing(context.cache.root)).free
    enough = [kind for kind, size in _ROOM.items() if free >= size]
    if not enough:
        raise TorchartError(f"Only {megabytes(free)} are free.", "A CPU build takes about 2 GB.")
    return f"{megabytes(free)} free, enough for {enough[-1]} build"


def _cache(context: Context) -> str:
    with context.cache.workspace():
        return (
            f"{megabytes(sum(part.size for part in usage(context.cache)))} in {context.cache.root}"
        )
