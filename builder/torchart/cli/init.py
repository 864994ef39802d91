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
    compression: options.CompressionChoice = None,
    url_base: options.UrlBase = None,
    config: options.Config = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a torchart.yaml to start from.

    Example: torchart init --variant cpu --variant cu130
    """
    from torchart.api.housekeeping import write_config
    from torchart.cli.output import invoke

    with invoke(as_json) as invocation:
        path = write_config(
            config,
            variant or ["cpu"],
            force,
            triple=triple,
            torch_version=torch_version,
            api=api,
            split=split,
            cuda_arch=cuda_arch or None,
            compression=compression,
            url_base=url_base or None,
        )
        invocation.result(
            {"config": str(path.absolute())}, [f"Wrote {path}. Next: torchart build --all"]
        )
