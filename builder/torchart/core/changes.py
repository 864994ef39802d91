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
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from torchart.core.files import chunks, hidden_sibling, write_draft
from torchart.core.signals import STOP_SIGNALS

# The new content of each file, in the order in which they are to change. None removes a file.
Changes = Mapping[Path, bytes | None]
# A file and its next content, which a Path has a copy of. One file may have two steps.
Step = tuple[Path, bytes | Path | None]

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_SECOND = "2"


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
    recover(whole)
    swapped = whole if any(_differs(path, text) for path, text in inner.items()) else []
    inside = {path.relative_to(folder): text for path, text in inner.items()} if folder else {}
    with _transaction(list(outer.items()), dict.fromkeys(swapped, inside)):
        yield
    removed = [path.absolute() for path, text in files.items() if text is None]
    top = Path(os.path.commonpath([path.absolute().parent for path in files] or [Path()]))
    _remove_empty([each for path in removed for each in path.parents if top in each.parents])


def change_in_steps(steps: Sequence[Step]) -> None:
    """Take the steps in order, so that a process that is killed leaves the state after one."""
    with _transaction(steps, {}):
        pass


@contextmanager
def _transaction(steps: Sequence[Step], folders: Mapping[Path, Changes]) -> Iterator[None]:
    recover(path for path, _ in steps)
    due: list[Step] = []
    for path, content in steps:
        if path in dict(due) or _differs(path, content):
            due.append((path, content))
    paths = [*folders, *dict(due)]
    with _undone_on_failure() as undo:
        undo.callback(_remove_empty, _absent_parents(paths))
        undo.callback(recover, paths)
        for folder, files in folders.items():
            _draft_folder(folder, files)
        drafts = list(_drafts_of(due))
        with _signals_deferred():
            for folder in folders:
                _exchange(folder)
                undo.callback(_exchange, folder)
            for path, new, old in drafts:
                _take_place(new, path)
                undo.callback(_take_place, old, path)
        yield
    recover(paths)


@contextmanager
def _undone_on_failure() -> Iterator[ExitStack]:
    undo = ExitStack()
    try:
        yield undo
    except BaseException:
        # Whoever has pressed Ctrl-C once may press it again.
        with _signals_deferred():
            undo.close()
        raise


def _differs(path: Path, content: bytes | Path | None) -> bool:
    return isinstance(content, Path) or (path.read_bytes() if path.is_file() else None) != content


def _drafts_of(steps: Sequence[Step]) -> Iterator[tuple[Path, Path, Path]]:
    """Yield each step's file, with hidden ones for what it holds after the step and before."""
    latest: dict[Path, Path] = {}
    copies: dict[Path, Path] = {}
    for path, content in steps:
        mark = _SECOND if path in latest else ""
        new, old = hidden_sibling(path, f"new{mark}"), hidden_sibling(path, f"old{mark}")
        if (before := latest.get(path, path)).exists():
            _duplicate(before, old)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            write_draft(path, [content], f"new{mark}")
        elif content in copies:
            _duplicate(copies[content], new)
        elif content is not None:
            with content.open("rb") as stream:
                copies[content] = write_draft(path, chunks(stream), f"new{mark}")
        latest[path] = new
        yield path, new, old


def _take_place(draft: Path, path: Path) -> None:
    if draft.exists():
        draft.replace(path)
    else:
        path.unlink()


def _draft_folder(folder: Path, files: Changes) -> None:
    draft = hidden_sibling(folder, "new")
    if folder.exists():
        try:
            shutil.copytree(folder, draft, True, copy_function=_duplicate)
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


def recover(paths: Iterable[Path]) -> None:
    """Clear away the drafts of these paths, also those of a process that was killed."""
    for path in paths:
        if hidden_sibling(path, "old").is_dir() and not path.exists():
            hidden_sibling(path, "old").rename(path)
        for suffix in ("new", "old", f"new{_SECOND}", f"old{_SECOND}"):
            draft = hidden_sibling(path, suffix)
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


def _duplicate(source: Path | str, target: Path | str) -> None:
    """Make a link where that can be done, as it takes no room."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _frame: received.append(arrived))
        for number in STOP_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
