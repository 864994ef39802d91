"""Every failure that torchart reports, with its exit code."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar

MAKE_ROOM = "Free some space there. TORCHART_CACHE_DIR moves the cache to another disk."
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class TorchartError(Exception):
    """What happened, and what the user can do next."""

    exit_code: ClassVar[int]

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy


class CheckError(TorchartError):
    """A check found faults."""

    exit_code = 1


class InputError(TorchartError):
    """An option or a file is wrong."""

    exit_code = 2


class DownloadError(TorchartError):
    """A file could not be fetched, or is not the one expected."""

    exit_code = 3


class UnavailableError(DownloadError):
    """The host cannot be reached or has no such file, so another source is worth trying."""


class ChecksumError(DownloadError):
    """A file is not the one that its checksum stands for. `actual` is its own."""

    def __init__(self, message: str, remedy: str, actual: str) -> None:
        super().__init__(message, remedy)
        self.actual = actual


class ToolchainError(TorchartError):
    """A tool is missing or failed. `output` is all that it printed."""

    exit_code = 4

    def __init__(self, message: str, remedy: str = "", output: str = "") -> None:
        super().__init__(message, remedy)
        self.output = output


class Faults(ExitStack):
    """Gathers wrong inputs while its block runs, so that the user hears of all at once."""

    def __init__(self) -> None:
        super().__init__()
        self._found: list[InputError] = []
        self.push(self._raise)

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as fault:
            self._found.append(fault)

    def _raise(self, _kind: object, last: BaseException | None, _traceback: object) -> None:
        if self._found and (last is None or isinstance(last, InputError)):
            found = [*self._found, *filter(None, [last])]
            messages = (line for each in found for line in each.message.splitlines())
            remedies = (line for each in found for line in each.remedy.splitlines())
            raise InputError(*("\n".join(dict.fromkeys(lines)) for lines in (messages, remedies)))


def as_torchart_error(error: TorchartError | OSError) -> TorchartError:
    if isinstance(error, TorchartError):
        return error
    message = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if error.errno in _NO_ROOM:
        return InputError(message, MAKE_ROOM)
    return InputError(message, "Check the path and its permissions.")


@contextmanager
def only_torchart_errors() -> Iterator[None]:
    """Make a full disk, an unreadable file or a loop of links a TorchartError like any other."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise as_torchart_error(error) from error
    except RuntimeError as error:
        # Until Python 3.13, this is how pathlib reports a loop of links.
        if isinstance(cause := error.__context__, OSError):
            raise as_torchart_error(cause) from error
        raise


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    """Name `place` in the error of a write, which the system reports with no file name."""
    try:
        yield
    except OSError as error:
        if error.errno in (*_NO_ROOM, errno.EFBIG, errno.EIO) and not error.filename:
            error.filename = str(place)
        raise
