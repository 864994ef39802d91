"""What the API's functions share: their settings, and their one kind of error."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, TypeVar

from torchart.config.file import Config
from torchart.core.errors import only_torchart_errors
from torchart.host.context import Context
from torchart.host.lockfile import LockFile

Location = str | Path
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def raises_torchart_errors(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a full disk or an unreadable file a TorchartError like any other."""

    return only_torchart_errors()(function)


def load_config(config: Location | None) -> Config:
    return Config.load(None if config is None else Path(config))


def configured(
    config: Location | None, update_lock: bool, context: Context | None
) -> tuple[Config, Context]:
    """Read torchart.yaml, and return it with a context that holds to its lock file."""
    loaded = load_config(config)
    return loaded, replace(context or Context(), pins=LockFile(loaded.lock_path, update_lock))
