"""Pruning one library that a user names."""

import shutil
from pathlib import Path

from torchart.binary.elf import is_elf, read_linkage
from torchart.binary.prune import Pruned, prune
from torchart.cuda.architectures import Architectures
from torchart.cuda.rules import is_nvidias
from torchart.errors import InputError
from torchart.files import hidden_sibling, require_space


def prune_file(library: Path, out: Path, architectures: Architectures, force: bool) -> Pruned:
    if not library.is_file():
        raise InputError(f"{library} is not a file.", "Give the path of a library.")
    soname = read_linkage(library).soname if is_elf(library) else None
    if is_nvidias(soname or library.name):
        raise InputError(
            f"{library} is NVIDIA's {soname or library.name}, whose licence forbids changing it.",
            "Prune PyTorch's libraries, such as libtorch_cuda.so.",
        )
    if out.exists() and out.samefile(library):
        raise InputError(f"--out {out} is the library itself.", "Name another file.")
    if out.is_dir() or (out.exists() and not force):
        raise InputError(f"--out {out} exists.", "Name another file, or replace it with --force.")
    require_space(out.parent, library.stat().st_size, "Pruning")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = hidden_sibling(out, "new")
    try:
        pruned = prune(library, draft, architectures.gpus)
        shutil.copymode(library, draft)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return pruned
