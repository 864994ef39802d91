from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    print_url: Annotated[
        bool, Option("--print-url", help="Print the zip's URL and download nothing.")
    ] = False,
    **options: Any,
) -> None:
    """Download and check libtorch, and print where it is.

    Example: torchart fetch --torch-version 2.7.1 --variant cu128 --print-url
    """
    from torchart.api.building import fetch, official_url

    if print_url:
        url = official_url(**options)
        invocation.result({"url": url}, [url])
    else:
        found = fetch(context=invocation.context, **options)
        invocation.result(asdict(found), [str(found.path)])
