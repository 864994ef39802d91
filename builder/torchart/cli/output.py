"""What every command shares: its context, its result, and how a failure ends it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import typer

from torchart.core.errors import TorchartError, only_torchart_errors, writing_to

if TYPE_CHECKING:
    from torchart import Context
    from torchart.cli.terminal import TerminalProgress

JSON_FORMAT = 1
_INTERRUPTED = 130


class Invocation(NamedTuple):
    context: "Context"
    as_json: bool

    def warnings_last(self) -> AbstractContextManager[None]:
        return cast("TerminalProgress", self.context.progress).holding_warnings()

    def result(self, document: Mapping[str, object], lines: Sequence[str]) -> None:
        if self.as_json:
            print_json(document)
        elif lines:
            _print("\n".join(lines))


@contextmanager
def invoke(
    as_json: bool, verbose: bool = False, offline: bool = False, jobs: int | None = None
) -> Iterator[Invocation]:
    # Imported here, as in every command, so that --help need not wait for them.
    from torchart import Context
    from torchart.cli.terminal import TerminalProgress

    progress = TerminalProgress(verbose)
    try:
        with only_torchart_errors():
            context = Context(progress=progress, offline=offline)
            yield Invocation(replace(context, jobs=jobs) if jobs else context, as_json)
        return
    except TorchartError as failure:
        message, remedy, exit_code = failure.message, failure.remedy, failure.exit_code
    except KeyboardInterrupt:
        message, remedy, exit_code = "Interrupted.", "", _INTERRUPTED
    progress.say("error: ", "bold red", f"{message}\n{remedy}".strip())
    if as_json:
        # Standard output may be what has failed.
        with suppress(OSError):
            print_json(error_document(message, remedy, exit_code))
    raise typer.Exit(exit_code)


def error_document(message: str, remedy: str, exit_code: int) -> dict[str, object]:
    return {"error": {"message": message, "remedy": remedy, "exit_code": exit_code}}


def print_json(document: Mapping[str, object]) -> None:
    import json

    _print(json.dumps({"format": JSON_FORMAT, **document}, indent=2, default=os.fspath))


def _print(text: str) -> None:
    with writing_to("Standard output"):
        print(text, flush=True)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(_aligned, row, widths)).rstrip() for row in rows]


def _aligned(cell: str, width: int) -> str:
    return cell.rjust(width) if re.fullmatch(r"[\d,]+|[\d,.]+ MB", cell) else cell.ljust(width)
