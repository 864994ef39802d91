"""The `torchart` command."""

import signal
from typing import Annotated

import typer

from torchart import __version__
from torchart.cli import (
    api,
    archs,
    audit,
    build,
    cache,
    doctor,
    fetch,
    generate,
    init,
    jll,
    listing,
    merge,
    prune,
    publish,
    recipe,
    verify,
    workflow,
)

app = typer.Typer(
    help="Turn a libtorch release into Julia artifacts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = {
    "Building": {
        "build": build,
        "fetch": fetch,
        "generate": generate,
        "list": listing,
        "init": init,
        "cache": cache,
    },
    "Checking": {"verify": verify, "audit": audit, "doctor": doctor},
    "CUDA": {"archs": archs, "prune": prune},
    "Releasing": {
        "jll": jll,
        "recipe": recipe,
        "workflow": workflow,
        "merge": merge,
        "publish": publish,
    },
}
for _group, _modules in _COMMANDS.items():
    for _name, _module in _modules.items():
        app.command(_name, rich_help_panel=_group)(_module.command)
app.add_typer(api.app, name="api", rich_help_panel="Checking")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"torchart {__version__}")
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
    # So that `kill` and a closed terminal clean up as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    app(prog_name="torchart")
