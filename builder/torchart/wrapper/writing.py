"""Writing a generated project into a folder without losing anyone's work."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from torchart.errors import InputError
from torchart.files import files_below, sha256_of, write_atomically

RECORD = ".torchart-generated.json"
RECORD_FORMAT = 1


def write_project(files: Mapping[str, bytes], folder: Path, force: bool = False) -> None:
    """Replaces or removes only what an earlier run wrote and nobody has edited since."""
    earlier = _untouched_files(folder)
    changed = {
        name: content
        for name, content in files.items()
        if not ((folder / name).is_file() and (folder / name).read_bytes() == content)
    }
    at_risk = [name for name in changed if (folder / name).exists() and name not in earlier]
    if at_risk and not force:
        raise InputError(
            f"{folder} holds files that torchart did not write, or that were edited since: "
            f"{', '.join(at_risk[:5])}{' and more' if len(at_risk) > 5 else ''}.",
            "Choose another --out, or replace them with --force.",
        )
    for name in earlier - files.keys():
        (folder / name).unlink()
    for name, content in changed.items():
        write_atomically(folder / name, content)
        if name.endswith(".sh"):
            (folder / name).chmod(0o755)
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    record = json.dumps({"format": RECORD_FORMAT, "files": sums}, indent=2) + "\n"
    write_atomically(folder / RECORD, record.encode())


def _untouched_files(folder: Path) -> set[str]:
    try:
        sums = dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    present = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    return {name for name in sums.keys() & present if sha256_of(present[name]) == sums[name]}
