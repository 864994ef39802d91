"""What this machine has to build for a triple, and to run the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.core.errors import ToolchainError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.platforms import system_of
from torchart.platforms.base import Launcher
from torchart.platforms.compiler import Compiler, identify
from torchart.platforms.compiler_choice import choosing_variable
from torchart.platforms.cxx_runtime import runtime_for
from torchart.platforms.pinned import PINNED, PinnedCompiler


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    launcher: Launcher
    # What a trial has to open first, in place of this machine's own C++ runtime.
    runtime: tuple[Path, ...] = ()

    @classmethod
    def find(cls, triple: Triple, toolchain: str | None, context: Context) -> "Toolchain":
        """Take the chosen compiler, else the machine's, else the pinned one."""
        if toolchain == PINNED:
            return cls._pinned(_require_pinned(triple), context)
        try:
            return cls._of(system_of(triple).find_compiler(triple, toolchain, context), context)
        except ToolchainError as failure:
            if pinned := _fallback(triple, toolchain, context):
                return cls._pinned(pinned, context, failure.message.splitlines()[0])
            raise

    def with_standard(self, standard: int, toolchain: str | None, context: Context) -> "Toolchain":
        """Return the pinned one in place of this, if this is too old and nobody has chosen it."""
        pinned = _fallback(self.compiler.target, toolchain, context)
        if self.compiler.has_standard(standard) or not pinned:
            return self
        return self._pinned(pinned, context, f"{self.compiler} is too old for C++{standard}.")

    @classmethod
    def _pinned(cls, pinned: PinnedCompiler, context: Context, reason: str = "") -> "Toolchain":
        return cls._of(identify(pinned.command(context, reason), context), context)

    @classmethod
    def _of(cls, compiler: Compiler, context: Context) -> "Toolchain":
        return cls(compiler, system_of(compiler.target).launcher(compiler, context))

    def able_to_load(
        self, libraries: Sequence[Path], own_runtime: Path | None, context: Context
    ) -> "Toolchain":
        """Return this with a C++ runtime for the libraries, or refuse them if there is none."""
        if self.launcher.obstacle:
            return self
        return replace(self, runtime=runtime_for(libraries, own_runtime, self.compiler, context))


def pinned_by_default(triple: Triple, toolchain: str | None) -> PinnedCompiler | None:
    """Return the compiler that a build takes if the machine's will not do."""
    is_chosen = toolchain not in (None, PINNED) or (toolchain is None and choosing_variable())
    return None if is_chosen else system_of(triple).pinned_compiler(triple)


def _fallback(triple: Triple, toolchain: str | None, context: Context) -> PinnedCompiler | None:
    pinned = pinned_by_default(triple, toolchain)
    return pinned if pinned and (not context.offline or pinned.is_fetched(context)) else None


def _require_pinned(triple: Triple) -> PinnedCompiler:
    if pinned := system_of(triple).pinned_compiler(triple):
        return pinned
    raise ToolchainError(
        f"torchart has no pinned compiler that builds for {triple} on this machine.",
        "It has GCC for the Linux that it runs on, and zig for macOS. Leave --toolchain out.",
    )
