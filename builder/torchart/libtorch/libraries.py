"""Which of libtorch's libraries an artifact needs."""

from pathlib import Path

from torchart.binary.closure import Closure, closure_of
from torchart.errors import InputError
from torchart.libtorch.probe import Libtorch


def needed_libraries(libtorch: Libtorch) -> dict[str, Path]:
    """Those that the archive holds, in load order."""
    if libtorch.triple.os == "linux":
        return dict(_closure(libtorch).libraries)
    tree = libtorch.tree
    names = (name for name in tree.library_names() if name.endswith((".dylib", ".dll", ".lib")))
    return {name: tree.path(f"lib/{name}") for name in names if "python" not in name}


def require_complete(libtorch: Libtorch) -> None:
    closure = _closure(libtorch)
    if closure.missing:
        chains = "; ".join(closure.chain(name) for name in closure.missing)
        raise InputError(
            f"{libtorch.source.path} lacks libraries that it needs: {chains}.",
            "Use an official zip or wheel, or copy them into its lib/.",
        )


def _closure(libtorch: Libtorch) -> Closure:
    return closure_of(["libtorch.so"], libtorch.tree.library)
