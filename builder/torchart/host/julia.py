"""The Julia of this machine."""

import os
import shutil

from torchart.core.errors import ToolchainError
from torchart.host.process import Outcome


def find_julia() -> str:
    name = os.environ.get("JULIA") or "julia"
    if found := shutil.which(name):
        return found
    raise ToolchainError(
        f"This needs Julia, but there is no program {name}.",
        "Install Julia 1.6 or later and put it on PATH, or name it in the variable JULIA.",
    )


def julia_error(outcome: Outcome) -> str:
    """Return a failure's message, which Julia puts before its stack trace."""
    return outcome.output.partition("ERROR: ")[2].split("Stacktrace:")[0].strip() or outcome.tail()
