"""What the API's functions share: their settings, and their one kind of error."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, TypeVar, cast

from torchart.config.file import Config
from torchart.config.settings import SETTINGS, Settings, options_of
from torchart.core.errors import InputError, only_torchart_errors
from torchart.host.context import Context
from torchart.host.lockfile import LockFile

Location = str | Path
Function = TypeVar("Function", bound=Callable[..., Any])


def function_of(command: str) -> Callable[[Function], Function]:
    """Show a command's settings in a function's signature, and give it one kind of error.

    A full disk or an unreadable file becomes a TorchartError like any other.
    """

    def declare(function: Function) -> Function:
        *own, rest = signature(function).parameters.values()
        names = (key for key, option in options_of(command).items() if option in SETTINGS.values())
        settings = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in names]
        declared: Any = only_torchart_errors()(function)
        declared.__signature__ = signature(function).replace(parameters=[*own, *settings, rest])
        return cast(Function, declared)

    return declare


def settings_for(command: str, options: Mapping[str, Any]) -> Settings:
    """Parse the settings of a command that builds nothing, and so takes only its own."""
    keys = {each.name_for(command, key): key for key, each in SETTINGS.items()}
    if unknown := sorted(options.keys() - (keys.keys() & options_of(command).keys())):
        raise InputError(
            f"There is no option {unknown[0]}.", f"Use the names of {command}'s options."
        )
    return Settings.parse({keys[name]: value for name, value in options.items()})


def load_config(config: Location | None) -> Config:
    return Config.load(None if config is None else Path(config))


def configured(
    config: Location | None, update_lock: bool, context: Context | None
) -> tuple[Config, Context]:
    """Read torchart.yaml, and return it with a context that holds to its lock file."""
    loaded = load_config(config)
    return loaded, replace(context or Context(), pins=LockFile(loaded.lock_path, update_lock))
