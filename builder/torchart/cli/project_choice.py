"""Which Julia project `install` and `uninstall` are for."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ProjectArgument = Annotated[Path | None, Argument(metavar="[PROJECT]", show_default=False)]
ProjectOption = Annotated[Path | None, Option(metavar="DIR", help="The same as PROJECT.")]


def one_project(argument: Path | None, option: Path | None) -> Path | None:
    from torchart.core.errors import InputError

    if argument and option and argument.resolve() != option.resolve():
        raise InputError(f"Both {argument} and {option} are named as the project.", "Name one.")
    return argument or option
