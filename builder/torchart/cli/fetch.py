from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from torchart.cli import options

if TYPE_CHECKING:
    from torchart.config.settings import Options


def command(
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    print_url: Annotated[
        bool, Option("--print-url", help="Print the zip's URL and download nothing.")
    ] = False,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Download and check libtorch, and print where it is.

    Example: torchart fetch --torch-version 2.7.1 --variant cu128 --print-url
    """
    from torchart.api.building import fetch, official_url
    from torchart.cli.output import invoke

    given: Options = {
        "variant": variant,
        "triple": triple,
        "torch_version": torch_version,
        "source": source,
        "libtorch": libtorch,
        "sha256": sha256,
    }
    with invoke(as_json, verbose, offline) as invocation:
        if print_url:
            url = official_url(config=config, **given)
            invocation.result({"url": url}, [url])
        else:
            found = fetch(
                config=config, update_lock=update_lock, context=invocation.context, **given
            )
            invocation.result(asdict(found), [str(found.path)])
