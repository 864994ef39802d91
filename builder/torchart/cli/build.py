from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = options.Source.auto,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = options.Api.doeye_caml,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    strip: Annotated[bool, Option(help="Remove the libraries' symbol tables.")] = True,
    with_headers: Annotated[
        bool, Option("--with-headers", help="Add libtorch's headers and CMake files.")
    ] = False,
    cuda_libs: Annotated[
        options.CudaLibs, Option(help="Ship NVIDIA's libraries, or leave them to the host.")
    ] = options.CudaLibs.bundle,
    cuda_path: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Look here first for NVIDIA's libraries. May be repeated."),
    ] = None,
    cuda_arch: Annotated[
        str | None, Option(metavar="LIST", help='Keep only code for these GPUs, as in "8.6;9.0".')
    ] = None,
    max_asset_size: Annotated[
        str, Option(metavar="SIZE", help="Split artifacts so that each tarball is smaller.")
    ] = "2GiB",
    out: options.Tarballs = Path("artifacts"),
    artifacts_toml: options.ArtifactsToml = None,
    url_base: Annotated[
        str | None,
        Option(metavar="URL", help="Where the tarballs will be served.  [default: --out]"),
    ] = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
    jobs: options.Jobs = None,
) -> None:
    """Build an artifact and bind it in Artifacts.toml.

    Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11
    """
    # Imported here, as in every command, so that --help need not wait for them.
    from torchart import pipeline
    from torchart.cli import build_report
    from torchart.cli.invocation import invoke
    from torchart.cuda.architectures import Architectures
    from torchart.job import Job, parse_size
    from torchart.julia.artifacts_toml import default_path
    from torchart.julia.binding import Destination
    from torchart.libtorch.request import Request
    from torchart.urls import public_base

    with invoke(as_json, verbose, offline, jobs) as invocation:
        job = Job(
            request=Request.parse(triple, torch_version, variant, source.value, libtorch, sha256),
            api=api.value,
            wrapper=wrapper,
            license=license,
            strip=strip,
            with_headers=with_headers,
            bundle_cuda=cuda_libs is options.CudaLibs.bundle,
            cuda_paths=tuple(cuda_path or ()),
            cuda_arch=None if cuda_arch is None else Architectures.parse(cuda_arch),
            max_asset_size=parse_size(max_asset_size),
        )
        base = None if url_base is None else public_base(url_base)
        destination = Destination(out, artifacts_toml or default_path(), base)
        built = pipeline.build(job, destination, invocation.context)
        for notice in build_report.notices(built):
            invocation.context.progress.notice(notice)
        invocation.result(
            build_report.document(built, destination), build_report.summary(built, destination)
        )
