"""The `torchart` command."""

import signal
from typing import Annotated

import typer

from torchart import __version__
from torchart.cli import (
    api,
    archs,
    build,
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
app.command("build")(build.command)
app.command("fetch")(fetch.command)
app.command("generate")(generate.command)
app.command("list")(listing.command)
app.command("verify")(verify.command)
app.command("archs")(archs.command)
app.command("prune")(prune.command)
app.command("init")(init.command)
app.command("jll")(jll.command)
app.command("recipe")(recipe.command)
app.command("workflow")(workflow.command)
app.command("merge")(merge.command)
app.command("publish")(publish.command)
app.add_typer(api.app, name="api")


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
