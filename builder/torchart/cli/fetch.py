from typing import Annotated

from typer import Option

from torchart.cli import options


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
    arguments = dict(locals())
    from torchart.cli.invocation import invoke
    from torchart.config.file import Config, settings_among
    from torchart.config.targets import one_target
    from torchart.core.errors import InputError
    from torchart.core.urls import redact
    from torchart.libtorch.fetch import fetch_step, zip_url
    from torchart.libtorch.probe import probe_step

    with invoke(as_json, verbose, offline) as invocation:
        settings, flags = Config.load(config), settings_among(arguments)
        request = one_target(settings, flags).job.request
        if print_url:
            if libtorch is not None or source is options.Source.wheel:
                raise InputError(
                    "--print-url gives the URL of an official zip.",
                    "Leave out --libtorch and --source wheel.",
                )
            url = redact(zip_url(request.release()))
            invocation.result({"url": url}, [url])
            return
        context = invocation.pinned(settings.lock_path, update_lock)
        found, target = probe_step(request, fetch_step(request, context), context)
        document = {
            "path": str(found.source.path),
            "kind": found.source.kind,
            "sha256": found.source.sha256,
            "url": found.source.url,
            "torch_version": str(found.version),
            "variant": str(found.variant),
            "triple": str(target),
            "cxx_standard": found.cxx_standard,
        }
        invocation.result(document, [str(found.source.path)])
