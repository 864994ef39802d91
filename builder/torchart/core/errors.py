"""Every failure that torchart reports, with its exit code."""

import errno
from typing import ClassVar

MAKE_ROOM = "Free some space, or move TORCHART_CACHE_DIR or --out to another disk."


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


def as_torchart_error(error: TorchartError | OSError) -> TorchartError:
    if isinstance(error, TorchartError):
        return error
    message = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return InputError(message, MAKE_ROOM)
    return InputError(message, "Check the path and its permissions.")
