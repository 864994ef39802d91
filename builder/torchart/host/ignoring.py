"""Having git ignore what a build leaves in a folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from torchart.core.files import as_text, nearest_existing
from torchart.host.git import Git

# Each pattern, with a file that it stands for.
LEFT_BY_BUILDS = {"/artifacts/": "artifacts/Torch.tar.gz", ".*.lock": ".Artifacts.toml.lock"}


def gitignore_with(patterns: Mapping[str, str], folder: Path) -> bytes | None:
    """Return the folder's .gitignore with the patterns that it lacks, or None if it lacks none."""
    path, git = folder / ".gitignore", Git(nearest_existing(folder))
    content = path.read_bytes() if path.is_file() else b""
    lines = as_text(content).splitlines()
    lacking = [
        pattern
        for pattern, example in patterns.items()
        if pattern not in lines
        and not (content and shutil.which("git") and git.is_ignored(folder.absolute() / example))
    ]
    if not lacking:
        return None
    ending = b"\r\n" if b"\r\n" in content else b"\n"
    start = content + ending * (content[-1:] not in (b"", b"\n"))
    return start + b"".join(pattern.encode() + ending for pattern in lacking)
