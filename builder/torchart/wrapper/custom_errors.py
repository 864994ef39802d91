"""Telling a maintainer why their own sources do not compile, in terms of their own files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from torchart.core.errors import ToolchainError
from torchart.core.files import read_text
from torchart.wrapper.custom import CustomSources, folders_up_to_root

# Where a project says which libtorch it is for, most exact first.
_CLUE_FILES = ("CMakeLists.txt", ".devcontainer/*.json", ".github/workflows/*.y*ml", "README*")
_CLUE = re.compile(
    r"""(?i)(?:TORCH_VERSION"?\s*[:=]\s*["']?|find_package\(Torch |Torch_jll", version="|"""
    r"\b(?:lib|py)?torch v?)([12]\.\d+(?:\.\d+)?)"
)


def explain_failure(
    sources: CustomSources, failure: ToolchainError, project: Path, release: Version
) -> ToolchainError:
    """Return the error with the user's paths for those of the copy in `project`."""
    message = failure.message
    # ccache makes the paths relative.
    for copy in (project / sources.folder, Path("..", project.name, sources.folder)):
        message = message.replace(f"{copy}{os.sep}", f"{sources.origin}{os.sep}")
    stated, clue = next(_stated_releases(sources.origin), (release, None))
    if stated.release[:2] == release.release[:2]:
        return ToolchainError(message, failure.remedy, failure.output)
    return ToolchainError(
        f"{message}\nThese sources are for libtorch {stated}, by {clue}, and this is {release}.",
        f"Choose that release with --torch-version, or leave {sources.option} out.\n"
        f"{failure.remedy}",
        failure.output,
    )


def _stated_releases(origin: Path) -> Iterator[tuple[Version, Path]]:
    for pattern in _CLUE_FILES:
        for folder in folders_up_to_root(origin):
            for path in filter(Path.is_file, sorted(folder.glob(pattern))):
                if found := _CLUE.search(read_text(path)):
                    yield Version(found[1]), path
