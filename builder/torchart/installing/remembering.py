"""The options that a project was installed with, which hold again when they are left out."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torchart.config.settings import SETTINGS
from torchart.core.errors import InputError
from torchart.core.shell import command_line
from torchart.core.urls import is_url, redact
from torchart.host.progress import Progress

_OF_SOURCE = {"libtorch", "sha256", "source"}
_FORGET = "Give it again, or give --forget to start from the defaults."
# It marks an address that had a password or a token, which a project's files must not hold.
_REDACTED = "redacted "


def with_remembered(
    given: Mapping[str, Any], asked: Mapping[str, Any], folder: Path, progress: Progress
) -> dict[str, Any]:
    """Return the options that were given, with those of `asked` that they do not overrule."""
    options = {key: value for key, value in given.items() if value not in (None, (), [])}
    overruled = set(options) - {"operators"}
    if options.keys() & {"libtorch", "source", "torch_version", "variant"}:
        overruled |= _OF_SOURCE | ({"variant"} if "libtorch" in options else set())
    if str(options.get("variant")).strip().lower() in ("cpu", "auto"):
        overruled |= {key for key in asked if key.startswith("cuda_")}
    words = []
    for key in (key for key in asked if key in SETTINGS and key not in overruled):
        again = _items(options.get(key, ()))
        stored = [_stored(key, each, folder) for each in again]
        earlier = [each for each in _items(asked[key]) if each not in stored]
        kept = [_restored(key, each, folder) for each in earlier]
        is_list = isinstance(asked[key], list)
        options[key] = [*kept, *again] if is_list else kept[0]
        words += [f"--{key.replace('_', '-')}={each}" for each in kept]
    if words:
        progress.notice(
            f"Keeping {command_line(words)} from the last install, unless you give --forget."
        )
    return options


def to_remember(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Paths count from `folder`, so that they hold after the project and they have moved."""
    # The packages say which release they are.
    kept = {key: value for key, value in sorted(options.items()) if key != "torch_version"}
    return {
        key: [_stored(key, each, folder) for each in _items(value)]
        if SETTINGS[key].kind in ("paths", "locations") or isinstance(value, list | tuple)
        else _stored(key, value, folder)
        for key, value in kept.items()
    }


def _items(value: Any) -> list[Any]:
    return [*value] if isinstance(value, list | tuple) else [value]


def _is_path(key: str, text: str) -> bool:
    kind = SETTINGS[key].kind
    is_place = kind.startswith(("path", "location")) and not is_url(text)
    return is_place or (kind == "program" and Path(text).name != text)


def _stored(key: str, value: Any, folder: Path) -> str | bool:
    if isinstance(value, bool):
        return value
    text = str(value)
    if not _is_path(key, text):
        return text if redact(text) == text else _REDACTED + redact(text)
    path = Path(text).expanduser().absolute()
    relative = os.path.relpath(path, folder) if path.anchor == folder.anchor else path
    return (
        Path(relative).as_posix()
        if Path(relative).is_absolute()
        else f"./{Path(relative).as_posix()}"
    )


def _restored(key: str, value: Any, folder: Path) -> Any:
    option = f"--{key.replace('_', '-')}"
    if not isinstance(value, str):
        return value
    if value.startswith(_REDACTED):
        address = value.removeprefix(_REDACTED)
        raise InputError(
            f"The last install had {option} {address}, with a secret that was not kept.", _FORGET
        )
    if not _is_path(key, value):
        return value
    path = Path(os.path.normpath(folder / value))
    # A compiler's prefix is only the start of a file's name.
    if not (path.parent if SETTINGS[key].kind == "program" else path).exists():
        raise InputError(f"The last install had {option} {path}, which is not there.", _FORGET)
    return str(path)
