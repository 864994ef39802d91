"""Changing several of a user's files together, so that a failure leaves all as they were.

All that takes room is written first, under hidden names. The change itself is only renames, and
so is undoing it.
"""

import ctypes
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from torchart.core.files import hidden_sibling, write_draft

# The new content of each file, in the order in which they are to change. None removes a file.
Changes = Mapping[Path, bytes | None]

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def change(files: Changes) -> None:
    with changing(files):
        pass


@contextmanager
def changing(files: Changes, folder: Path | None = None) -> Iterator[None]:
    """Change the files, and put them back if the block fails.

    Those below `folder` change in one step, before the others.
    """
    inner = {path: text for path, text in files.items() if folder and path.is_relative_to(folder)}
    # A link stays one, and what it leads to is written.
    outer = {
        path if text is None else path.resolve(): text
        for path, text in files.items()
        if path not in inner
    }
    whole = [folder.resolve()] if folder else []
    _recover([*whole, *outer])
    due = {path: text for path, text in outer.items() if _differs(path, text)}
    swapped = whole if any(_differs(path, text) for path, text in inner.items()) else []
    with ExitStack() as undo:
        undo.callback(_remove_empty, _absent_parents([*swapped, *due]))
        undo.callback(_recover, [*swapped, *due])
        if folder and swapped:
            _draft_folder(swapped[0], {path.relative_to(folder): t for path, t in inner.items()})
        for path, text in due.items():
            _draft_file(path, text)
        with signals_deferred():
            for path in swapped:
                _exchange(path)
                undo.callback(_exchange, path)
            for path, text in due.items():
                path.unlink() if text is None else hidden_sibling(path, "new").replace(path)
                undo.callback(put_back, path)
        yield
        undo.pop_all()
    _recover([*swapped, *due])
    removed = [path.absolute() for path, text in files.items() if text is None]
    top = Path(os.path.commonpath([path.absolute().parent for path in files] or [Path()]))
    _remove_empty([each for path in removed for each in path.parents if top in each.parents])


def _differs(path: Path, content: bytes | None) -> bool:
    return (path.read_bytes() if path.is_file() else None) != content


def _draft_file(path: Path, content: bytes | None) -> None:
    if path.exists():
        duplicate(path, hidden_sibling(path, "old"))
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_draft(path, [content])


def _draft_folder(folder: Path, files: Changes) -> None:
    draft = hidden_sibling(folder, "new")
    if folder.exists():
        try:
            shutil.copytree(folder, draft, True, copy_function=duplicate)
        except shutil.Error as error:
            raise OSError(error.args[0][0][-1]) from error
    change({draft / name: content for name, content in files.items()})


def _exchange(folder: Path) -> None:
    """Let a folder and its draft change places. Either may be absent."""
    draft, aside = hidden_sibling(folder, "new"), hidden_sibling(folder, "old")
    if draft.exists() and folder.exists() and _exchange_at_once(draft, folder):
        return
    with ExitStack() as undo:
        for source, target in ((folder, aside), (draft, folder), (aside, draft)):
            if source.exists():
                source.rename(target)
                undo.callback(target.rename, source)
        undo.pop_all()


def _exchange_at_once(first: Path, second: Path) -> bool:
    """Python has no call for this, and not every file system can do it."""
    library = None if sys.platform == "win32" else ctypes.CDLL(None)
    one, other = bytes(first), bytes(second)
    if swap := getattr(library, "renamex_np", None):
        return not swap(one, other, _RENAME_EXCHANGE)
    swap = getattr(library, "renameat2", None)
    return bool(swap and not swap(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE))


def _recover(paths: list[Path]) -> None:
    """Clear away the drafts of these paths, also those of a process that was killed."""
    for path in paths:
        if hidden_sibling(path, "old").is_dir() and not path.exists():
            hidden_sibling(path, "old").rename(path)
        for draft in (hidden_sibling(path, "new"), hidden_sibling(path, "old")):
            if draft.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
            elif os.path.lexists(draft):
                draft.unlink()


def _absent_parents(paths: list[Path]) -> list[Path]:
    return [folder for path in paths for folder in path.parents if not folder.exists()]


def _remove_empty(folders: list[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()


def duplicate(source: Path | str, target: Path | str) -> None:
    """Make a link where that can be done, as it takes no room."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def put_back(path: Path) -> None:
    if (old := hidden_sibling(path, "old")).exists():
        old.replace(path)
    else:
        path.unlink()


@contextmanager
def signals_deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _frame: received.append(arrived))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
