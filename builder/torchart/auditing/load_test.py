"""The load test: a child process with an empty environment computes with a wrapper."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from torchart.auditing.subject import Subject
from torchart.binary.graph import walk_files
from torchart.binary.library import read_symbols
from torchart.binary.system import is_left_to_host, is_system_library
from torchart.core.errors import ToolchainError
from torchart.core.finding import Finding
from torchart.core.resources import RUNTIME
from torchart.diagnosis.tools import advise, run_tool
from torchart.host.context import Context
from torchart.host.process import Command, run
from torchart.libraries.nvidia.rules import is_nvidias, whole_of
from torchart.platforms import system_of
from torchart.platforms.toolchain import Toolchain

# [1 2 3; 4 5 6] * [7 8; 9 10; 11 12], as load_test.cpp prints it.
_EXPECTED = "product 58 64 139 154"
_CALLED = {"at_tensor_of_data", "atg_matmul", "at_copy_data", "myerr"}
# The functions that tell whether one of NVIDIA's sets is whole, and the program's mode for each.
_FIRST_CALLS = {"cudnnCreate": "cudnn", "nvrtcCompileProgram": "nvrtc"}


@dataclass(frozen=True)
class LoadTest:
    """How the load test went. `state` is `run`, `emulated` or `not run`.

    `registered` has the operators that each library of those has added.
    """

    state: str
    findings: list[Finding]
    registered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def load_test(
    libraries: Sequence[Path],
    computes: bool,
    from_host: Collection[str],
    tools: Toolchain,
    scratch: Path,
    context: Context,
    operators: Sequence[Path] = (),
) -> LoadTest:
    """Open the libraries in order. With `computes`, the last is a wrapper whose symbols we know."""
    launcher, wrapper = tools.launcher, libraries[-1].name
    if launcher.obstacle:
        return _not_run(wrapper, launcher.obstacle)
    if lacking := set(launcher.lacks) & set(from_host):
        where = "install it for that machine, or name its folder in LIBRARY_PATH"
        return _not_run(wrapper, f"the emulator has no {min(lacking)}; {where}")
    program = scratch / "load_test.exe"
    system, source = system_of(tools.compiler.target), RUNTIME / "tools/load_test.cpp"
    run_tool(
        system.program_command(tools.compiler, source, program), context, "Compiling the load test"
    )
    command: list[str | Path] = [*launcher.emulator, program, "compute" if computes else "open"]
    command += [*tools.runtime, *libraries, "+", *operators]
    outcome = run(command, context, launcher.environment)
    state, lines = "emulated" if launcher.emulator else "run", outcome.output.splitlines()
    if outcome.status != 0:
        code, cause = "load-failed", f"it does not work: {outcome.tail(5)}"
        tried = [line for line in lines if line.startswith("opening ")]
        wrapper = tried[-1].removeprefix("opening ") if tried else wrapper
        wrapper = Path(wrapper).name
    elif computes and _EXPECTED not in lines:
        code, cause = "wrong-result", f"it did not give the {_EXPECTED}"
    else:
        gaps = _gaps(libraries, program, tools, context)
        added = (tuple(line.split()[1:]) for line in lines if line.startswith("registers"))
        registered = dict(zip((path.name for path in operators), added, strict=False))
        return LoadTest(state, [*_loaded_from_outside(libraries, lines), *gaps], registered)
    return LoadTest(state, [Finding(code, wrapper, cause, advise(command, outcome, context))])


def load_subject(subject: Subject, scratch: Path, context: Context) -> LoadTest:
    """Load a subject's wrapper, or else its libtorch, or else each library that no other needs."""
    libtorch = subject.named(r"libtorch\.\w+|torch_cpu\.dll")
    entries = subject.wrappers[:1] or libtorch[:1] or subject.roots
    if not entries:
        return _not_run(subject.name, "it holds no library")
    last = entries[-1]
    if subject.elsewhere or subject.is_part:
        return _not_run(last.name, "it needs other artifacts; `torchart verify --julia` has them")
    try:
        # A check downloads no compiler, but takes one that a build has fetched.
        tools = Toolchain.find(last.platform, None, replace(context, offline=True))
    except ToolchainError as error:
        return _not_run(last.name, error.message.rstrip("."))
    from_host = [name for name, (_, found) in subject.chains(last).items() if not found]
    if subject.has_base:
        entries = [*libtorch, *entries]
    # No needed list names the parts of NVIDIA's sets, so the JLL opens each set by itself.
    wholes = [each for each in subject.binaries if _FIRST_CALLS.keys() & each.symbols.exported]
    names = [each.file_name for each in wholes]
    parts = (each for each in subject.binaries if whole_of(each.file_name, names))
    sets = sorted((*wholes, *parts), key=lambda each: len(subject.chains(each)))
    paths = [binary.path.absolute() for binary in (*sets, *entries)]
    operators = [last.path.absolute().with_name(name) for name in subject.operators]
    computes = last.symbols.exported >= _CALLED
    return load_test(paths, computes, from_host, tools, scratch, context, operators)


def _gaps(
    libraries: Sequence[Path], program: Path, tools: Toolchain, context: Context
) -> Iterator[Finding]:
    """Make the first call into cuDNN and NVRTC, each in a process of its own. No GPU is needed."""
    launcher, by_name = tools.launcher, {path.name: path for path in libraries}
    for whole in dict.fromkeys(libraries):
        if not is_nvidias(whole.name) or whole_of(whole.name, by_name):
            continue
        parts = [name for name in by_name if whole_of(name, [whole.name])]
        for function in _FIRST_CALLS.keys() & read_symbols(whole).exported:
            # The parts of cuDNN 8 link cuBLAS, which is in another folder.
            linked = walk_files([*parts, whole.name], lambda name, _user: by_name.get(name))
            opened = [*tools.runtime, *linked.libraries.values(), whole]
            command: Command = [*launcher.emulator, program, _FIRST_CALLS[function], *opened]
            outcome = run(command, context, launcher.environment)
            if outcome.status != 0:
                cause = f"it loads, but {function} fails: {outcome.tail(3)}"
                fix = "Add its parts, of the very same version; `torchart build` does that."
                yield Finding("nvidia-incomplete", whole.name, cause, fix)


def _not_run(name: str, reason: str) -> LoadTest:
    fix = "Run `torchart audit --load` on a machine that it is for."
    cause = f"the load test did not run: {reason}"
    return LoadTest("not run", [Finding("load-not-run", name, cause, fix, "warning")])


def _loaded_from_outside(libraries: Sequence[Path], lines: Sequence[str]) -> list[Finding]:
    # Of two files with one name, that beside the wrapper counts.
    shipped = {each.name: each for path in libraries for each in path.parent.iterdir()}
    shipped |= {path.name: path for path in libraries}
    loaded = [Path(line.removeprefix("loaded ")) for line in lines if line.startswith("loaded ")]
    return [
        Finding(
            "loaded-from-outside",
            path.name,
            f"it was loaded from {path.parent}, which other machines will not have",
            "Use a libtorch whose lib/ holds it.",
        )
        for path in loaded
        if path.name in shipped
        and not (is_system_library(path.name) or is_left_to_host(path.name))
        and not path.samefile(shipped[path.name])
    ]
