"""Running a command again and again, with each of its writes failing in turn."""

import shutil
import sys
from itertools import count
from pathlib import Path

from support.cli import torchart
from support.tools import REPOSITORY
from torchart.core.files import files_below

_NO_MORE_WRITES = 99


def content_of(folder, hidden=True):
    """With `hidden`, the drafts that a command may leave count too. git's own files never do."""
    names = {path.relative_to(folder).as_posix(): path for path in files_below(Path(folder))}
    return {
        name: path.read_bytes()
        for name, path in names.items()
        if ".git/" not in name and (hidden or not any(map(_is_draft, name.split("/"))))
    }


def _is_draft(name):
    return name.startswith(".") and name.endswith((".new", ".old"))


def after_each(fault, folder, *arguments, every=1, **environment):
    """Yield each time that the fault has stopped the command. `folder` is then put back."""
    folder, kept = Path(folder).absolute(), Path("before-the-fault")
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(folder, kept, symlinks=True)
    for number in count(1, every):
        command = (sys.executable, REPOSITORY / "tests/support/saboteur.py", fault, number)
        codes = (0, 2, -9, _NO_MORE_WRITES)
        done = torchart(*arguments, command=command, expect=codes, WATCHED=folder, **environment)
        if done.code == _NO_MORE_WRITES:
            assert number > 1
            return
        # Some writes have another way, such as a copy in place of a link.
        if done.code != 0:
            yield done
        shutil.rmtree(folder)
        shutil.copytree(kept, folder, symlinks=True)
