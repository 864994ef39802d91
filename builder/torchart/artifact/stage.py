"""Laying out an artifact's files in a folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.libtorch.tree import Tree
from torchart.processes import run_tool


def stage_libraries(
    libraries: Mapping[str, Path], stage: Path, strip: str | None, context: Context
) -> None:
    (stage / "lib").mkdir(parents=True, exist_ok=True)
    for name, source in libraries.items():
        target = stage / "lib" / name
        if strip:
            command: list[str | Path] = [strip, "--strip-unneeded", "-o", target, source]
            run_tool(command, context, f"Stripping {name}")
        else:
            shutil.copyfile(source, target)


def require_strip(found: str | None) -> str:
    if found is None:
        raise ToolchainError("No strip program was found.", "Install binutils, or use --no-strip.")
    return found


def stage_files(files: Mapping[str, Path | bytes], folder: Path) -> None:
    for name, content in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            target.write_bytes(content)
        else:
            shutil.copyfile(content, target)


def development_files(tree: Tree) -> dict[str, Path]:
    """libtorch's headers and CMake files."""
    return tree.below("include") | tree.below("share/cmake")
