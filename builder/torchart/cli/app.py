"""The `torchart` command."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from torchart import __version__
from torchart.cli.command import as_command
from torchart.cli.help import COMMANDS, Command, Group
from torchart.core.errors import InputError

_MODULES = {"list": "listing", "api": "symbols"}
_NAMES = " ".join(COMMANDS.values()).split()


def make_app(names: list[str] = _NAMES) -> typer.Typer:
    """Return the command line with these commands. Each is the `command` of its own module."""
    made = typer.Typer(
        cls=Group,
        help="Turn a libtorch release into Julia artifacts.\n\n"
        "Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    made.callback()(_options)
    for name in names:
        module = import_module(f"torchart.cli.{_MODULES.get(name, name)}")
        if name != "api":
            made.command(name, cls=Command)(as_command(name, module.command))
            continue
        group = typer.Typer(help=module.__doc__, no_args_is_help=True)
        for part in ("report", "diff"):
            group.command(part, cls=Command)(as_command(part, getattr(module, part)))
        made.add_typer(group, name=name)
    return made


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"torchart {__version__}", flush=True)
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # A file's name or a log may hold what the locale cannot encode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Typer would read the options of every command, which takes a twentieth of a short run.
    app = make_app([name for name in sys.argv[1:2] if name in _NAMES] or _NAMES)
    try:
        app(prog_name="torchart")
    except OSError as error:
        # Commands report their own, so this is from printing the help or the version.
        sys.stderr.write(f"error: Standard output: {error.strerror}.\n")
        sys.exit(InputError.exit_code)
    finally:
        _drop_unwritten_output()


def _drop_unwritten_output() -> None:
    """Keep Python from trying again at exit to write what could not be written."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
