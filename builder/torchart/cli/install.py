from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options
from torchart.core.shell import command_line


def command(
    project: Annotated[
        Path, Option(metavar="DIR", help="The Julia project, which is made if need be.")
    ],
    variant: Annotated[
        str | None,
        Option(
            "--variant",
            metavar="VARIANT",
            help="cpu, cuXYZ, or the best that this machine can run.  [default: auto]",
        ),
    ] = None,
    triple: options.Triple = None,
    torch_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The libtorch release.  [default: the project's, or 2.13.0]"),
    ] = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: Annotated[
        options.Api | None, Option("--api", help="doeye_caml for Torch_jll alone.  [default: both]")
    ] = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    toolchain: options.Toolchain = None,
    strip: options.Strip = None,
    with_headers: options.WithHeaders = None,
    cuda_libs: Annotated[
        options.CudaLibs | None,
        Option(help="Whose NVIDIA libraries to use.  [default: jll with CUDA.jl, or else bundle]"),
    ] = None,
    cuda_omit: options.CudaOmitOrOptional = None,
    cuda_path: options.CudaPath = None,
    cuda_arch: options.CudaArch = None,
    max_asset_size: options.MaxAssetSize = None,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
    jobs: options.Jobs = None,
) -> None:
    """Build libtorch's packages and add them to a Julia project.

    Example: torchart install --project MyProject
    """
    from torchart.api.releasing import install
    from torchart.cli.output import invoke, table

    with invoke(as_json, verbose, offline, jobs) as invocation:
        done = install(
            project,
            variant=variant,
            triple=triple,
            torch_version=torch_version,
            source=source,
            libtorch=libtorch,
            sha256=sha256,
            api=api,
            wrapper=wrapper,
            license=license,
            toolchain=toolchain,
            strip=strip,
            with_headers=with_headers,
            cuda_libs=cuda_libs,
            cuda_omit=cuda_omit,
            cuda_path=cuda_path,
            cuda_arch=cuda_arch,
            max_asset_size=max_asset_size,
            config=config,
            update_lock=update_lock,
            context=invocation.context,
        )
        state = "Installed" if done.changed else "Up to date"
        rows = [(state, f"{each.name} {each.version}") for each in done.packages]
        using = f"using {done.packages[-1].name}"
        rows += [
            ("libtorch", f"{done.torch_version}+{done.variant}"),
            ("Packages", f"{done.packages_folder}; commit them with the project"),
            ("Next", command_line(["julia", f"--project={project}", "-e", using])),
        ]
        invocation.result(asdict(done), table(rows))
