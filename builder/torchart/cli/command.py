"""Making a command of a function, with the options that config/settings.py declares for it."""

from collections.abc import Callable
from enum import Enum
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from torchart.cli.output import invoke
from torchart.config.option import Option
from torchart.config.settings import SETTINGS, options_of

_TYPES = {"switch": bool, "number": int, "path": Path, "paths": list[Path], "locations": list[str]}


def as_command(name: str, function: Callable[..., int | None]) -> Callable[..., None]:
    """`function` takes an Invocation, its own options and the declared ones.

    It gives an exit code. Its keyword-only options are listed after the settings.
    """

    def command(json: bool, **given: Any) -> None:
        running = {key: given.pop(key) for key in ("verbose", "offline", "jobs") if key in given}
        given = {key: v.value if isinstance(v, Enum) else v for key, v in given.items()}
        with invoke(json, **running) as invocation:
            exit_code = function(invocation, **given)
        raise typer.Exit(exit_code or 0)

    _, *own = signature(function).parameters.values()
    declared = options_of(name).items()
    settings = [_parameter(name, *each) for each in declared if each[1] in SETTINGS.values()]
    others = [_parameter(name, *each) for each in declared if each[1] not in SETTINGS.values()]
    first = [each for each in own if each.kind == each.POSITIONAL_OR_KEYWORD]
    later = [each for each in own if each.kind == each.KEYWORD_ONLY]
    listed = [each.replace(kind=each.KEYWORD_ONLY) for each in (*first, *settings, *later, *others)]
    command.__doc__ = function.__doc__
    command.__annotations__ = {each.name: each.annotation for each in listed}
    command.__signature__ = signature(command).replace(parameters=listed)  # type: ignore[attr-defined]
    return command


def flags_of(key: str, option: Option) -> list[str]:
    return option.flags.split() or [f"--{key.replace('_', '-')}"]


def annotation_of(command: str, key: str, option: Option) -> Any:
    choices = {choice: choice for choice in option.choices}
    kind: Any = Enum(key, choices) if choices else _TYPES.get(option.kind, str)
    described = typer.Option(
        *flags_of(key, option),
        metavar=option.metavar,
        help=option.help_for(command),
        show_default=False,
        min=1 if kind is int else None,
    )
    return Annotated[kind | None, described]


def _parameter(command: str, key: str, option: Option) -> Parameter:
    # One that torchart.yaml can set is None unless it is given.
    default = False if option.kind == "switch" and key not in SETTINGS else None
    annotation = annotation_of(command, key, option)
    return Parameter(key, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
