from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="A Yggdrasil checkout, or any folder.")],
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    source_url: Annotated[
        str | None,
        Option(
            metavar="URL", help="Where the public can get the archive; a folder if it ends in /."
        ),
    ] = None,
    api: options.ApiChoice = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    since: Annotated[
        str | None,
        Option(
            metavar="RELEASE|PATH",
            help="List operator changes from it.  [default: the old recipe's]",
        ),
    ] = None,
    force: options.Force = False,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Write a Yggdrasil recipe and its pull request.

    It is for the targets of torchart.yaml, or with none for the one that the options give.

    Example: torchart recipe --out Yggdrasil
    """
    from torchart.api.releasing import write_recipe
    from torchart.cli.output import invoke

    with invoke(as_json, verbose, offline) as invocation:
        done = write_recipe(
            out,
            variant=variant,
            triple=triple,
            torch_version=torch_version,
            source=source,
            libtorch=libtorch,
            sha256=sha256,
            source_url=source_url,
            api=api,
            wrapper=wrapper,
            license=license,
            since=since,
            force=force,
            config=config,
            update_lock=update_lock,
            context=invocation.context,
        )
        document = asdict(done) | {"recipe": done.recipe.absolute(), "body": done.body.absolute()}
        summary = f"Wrote {done.recipe}. Commit that folder as: {done.title}"
        invocation.result(
            document, [*done.diff, summary, f"The pull request's text is in {done.body}."]
        )
