"""Changing files together, with each call of the system failing in turn."""

import errno
import os
import signal
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from support.sabotage import content_of
from torchart.core import changes

pytestmark = pytest.mark.quick
BEFORE = {"a": b"1", "gone/b": b"2", "whole/c": b"3", "whole/d": b"4", "whole/mine": b"5"}
CHANGES = {"whole/c": b"6", "whole/d": None, "whole/new/e": b"7", "a": b"8", "gone/b": None}
CHANGES |= {"new/f": b"9"}
AFTER = {name: content for name, content in (BEFORE | CHANGES).items() if content}


def changing():
    return changes.changing({Path("top", n): c for n, c in CHANGES.items()}, Path("top/whole"))


@pytest.fixture(autouse=True, params=["at once", "by renames"])
def _files(request, monkeypatch):
    changes.change({Path("top", name): content for name, content in BEFORE.items()})
    if request.param == "by renames":
        monkeypatch.setattr(changes, "_exchange_at_once", lambda *_: False)


def test_a_failure_at_any_call_leaves_all_as_it_was(monkeypatch):
    def failing(real):
        def call(*arguments, **options):
            if next(calls) == number:
                raise OSError(errno.ENOSPC, "full")
            return real(*arguments, **options)

        return call

    for name in ("fsync", "rename", "replace"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))
    for number in count():  # noqa: B007
        calls = count()
        with suppress(OSError), changing():
            break
        assert (content_of("top"), Path("top/new").exists()) == (BEFORE, False)
    assert (number > 6, content_of("top"), Path("top/gone").exists()) == (True, AFTER, False)


def test_undoing_needs_no_room(monkeypatch):
    with suppress(KeyError), changing():
        assert content_of("top", hidden=False) == AFTER
        monkeypatch.setattr(changes, "write_draft", None)
        monkeypatch.setattr(changes, "_duplicate", None)
        raise KeyError
    assert content_of("top") == BEFORE


def test_a_file_with_two_steps_goes_back_through_both(monkeypatch):
    def replace(source, target):
        if Path(target).name == "last":
            raise OSError(errno.ENOSPC, "full")
        real(source, target)
        seen.append(Path(target).read_bytes())

    real, seen = os.replace, []
    monkeypatch.setattr(os, "replace", replace)
    steps = [(Path("top/a"), Path("top/gone/b")), (Path("top/a"), b"1"), (Path("top/last"), b"")]
    with pytest.raises(OSError, match="full"):
        changes.change_in_steps(steps)
    assert (seen, content_of("top")) == ([b"2", b"1", b"2", b"1"], BEFORE)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_waits_for_the_last_rename(monkeypatch, name):
    def replace(source, target):
        signal.raise_signal(number)
        real(source, target)

    number, real, seen = getattr(signal, name), os.replace, []
    monkeypatch.setattr(os, "replace", replace)
    before = signal.signal(number, lambda *_: seen.append(Path("last").exists()))
    try:
        changes.change({Path("first"): b"", Path("last"): b""})
    finally:
        signal.signal(number, before)
    assert seen == [True]
