"""The `torchart` command."""

import io
import os
import sys
from copy import copy
from typing import Annotated

import typer

from torchart import __version__
from torchart.cli import (
    api,
    archs,
    audit,
    bindings,
    build,
    cache,
    doctor,
    fetch,
    generate,
    init,
    install,
    jll,
    listing,
    merge,
    prune,
    publish,
    recipe,
    register,
    verify,
    workflow,
)
from torchart.cli.help import Command, Group
from torchart.core.errors import InputError

app = typer.Typer(
    cls=Group,
    help="Turn a libtorch release into Julia artifacts.\n\n"
    "Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("install", cls=Command)(install.command)
app.command("build", cls=Command)(build.command)
app.command("fetch", cls=Command)(fetch.command)
app.command("generate", cls=Command)(generate.command)
app.command("list", cls=Command)(listing.command)
app.command("init", cls=Command)(init.command)
app.command("cache", cls=Command)(cache.command)
app.command("verify", cls=Command)(verify.command)
app.command("audit", cls=Command)(audit.command)
app.command("doctor", cls=Command)(doctor.command)
app.command("archs", cls=Command)(archs.command)
app.command("prune", cls=Command)(prune.command)
app.command("jll", cls=Command)(jll.command)
app.command("bindings", cls=Command)(bindings.command)
app.command("recipe", cls=Command)(recipe.command)
app.command("workflow", cls=Command)(workflow.command)
app.command("merge", cls=Command)(merge.command)
app.command("publish", cls=Command)(publish.command)
app.command("register", cls=Command)(register.command)
app.add_typer(api.app, name="api")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"torchart {__version__}", flush=True)
        raise typer.Exit


@app.callback()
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
    chosen = [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]
    narrowed = copy(app)
    narrowed.registered_commands = chosen or app.registered_commands
    try:
        narrowed(prog_name="torchart")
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
