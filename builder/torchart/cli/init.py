from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    variant: Annotated[
        list[str] | None,
        Option("--variant", metavar="VARIANT", help="May be repeated.  [default: cpu]"),
    ] = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    api: options.ApiChoice = None,
    split: Annotated[
        bool, Option("--split", help="Make Torch, and a TorchCAPI with only its wrapper.")
    ] = False,
    cuda_arch: options.CudaArch = None,
    url_base: options.UrlBase = None,
    config: options.Config = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a torchart.yaml to start from.

    Example: torchart init --variant cpu --variant cu130
    """
    from torchart.cli.invocation import invoke
    from torchart.config.file import DEFAULT_CONFIG
    from torchart.config.job import Job
    from torchart.core.files import write_new
    from torchart.core.gpu import Architectures
    from torchart.core.resources import render
    from torchart.core.urls import public_base
    from torchart.libtorch.catalogue import load_catalogue
    from torchart.libtorch.request import Request

    with invoke(as_json) as invocation:
        requests = [Request.parse(triple, torch_version, name) for name in variant or ["cpu"]]
        interface = api or (options.Api.torch_c_api if split else options.Api.doeye_caml)
        job = Job(requests[0], interface.value, split=split)
        releases = [request.release() for request in requests]
        series = load_catalogue().series_of(releases[0].version)
        could_add_cuda = releases[0].platform.has_cuda and not any(r.variant.cuda for r in releases)
        text = render(
            "yaml/torchart.yaml.j2",
            version=str(releases[0].version),
            api=job.api,
            split=split,
            triple=str(requests[0].triple),
            variants=dict.fromkeys(release.variant for release in releases),
            suggestion=series.pypi_variant if could_add_cuda else None,
            url_base=url_base and public_base(url_base),
            cuda_arch=cuda_arch and Architectures.parse(cuda_arch).torch_list(),
        )
        path = config or DEFAULT_CONFIG
        write_new(path, text, force)
        invocation.result(
            {"config": str(path.absolute())}, [f"Wrote {path}. Next: torchart build --all"]
        )
