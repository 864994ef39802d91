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
    arguments = {**locals(), "out": None}
    from torchart.cli.invocation import invoke
    from torchart.config.file import Config, settings_among
    from torchart.config.targets import all_targets, one_target
    from torchart.core.errors import InputError
    from torchart.release.recipe import differences, make_recipe, write_recipe

    with invoke(as_json, verbose, offline) as invocation:
        settings, flags = Config.load(config), settings_among(arguments)
        context = invocation.pinned(settings.lock_path, update_lock)
        is_matrix = settings.targets and libtorch is None
        targets = all_targets(settings, flags) if is_matrix else [one_target(settings, flags)]
        recipe = make_recipe(targets, out, since, context)
        diff = differences(recipe)
        if diff and not force:
            raise InputError(
                "\n".join([f"{recipe.folder} holds another recipe:", *diff]),
                "Replace it with --force.",
            )
        body = out / f"{recipe.folder.name}-pull-request.md"
        write_recipe(recipe, body)
        for note in recipe.notes:
            context.progress.warn(note)
        document = {
            "recipe": str(recipe.folder.absolute()),
            "title": recipe.title,
            "body": str(body.absolute()),
            "notes": recipe.notes,
            "diff": diff,
        }
        summary = f"Wrote {recipe.folder}. Commit that folder as: {recipe.title}"
        invocation.result(document, [*diff, summary, f"The pull request's text is in {body}."])
