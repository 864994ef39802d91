from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from torchart.cli import options
from torchart.core.errors import TorchartError

if TYPE_CHECKING:
    from torchart.config.settings import Options


def command(
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    every_target: Annotated[
        bool,
        Option("--all", help="Build every target of torchart.yaml with this triple and variant."),
    ] = False,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = None,
    split: Annotated[
        bool | None,
        Option("--split/--no-split", help="Make Torch, and a TorchCAPI with only its wrapper."),
    ] = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    toolchain: options.Toolchain = None,
    strip: options.Strip = None,
    with_headers: options.WithHeaders = None,
    cuda_libs: options.CudaLibsChoice = None,
    cuda_omit: options.CudaOmit = None,
    cuda_path: options.CudaPath = None,
    cuda_arch: options.CudaArch = None,
    max_asset_size: options.MaxAssetSize = None,
    compression: options.CompressionChoice = None,
    out: options.Tarballs = None,
    artifacts_toml: options.ArtifactsToml = None,
    url_base: options.UrlBase = None,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
    jobs: options.Jobs = None,
) -> None:
    """Build an artifact and bind it in Artifacts.toml.

    Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11
    """
    # Imported here, as in every command, so that --help need not wait for them.
    from torchart.api.building import build, build_all
    from torchart.cli import build_report
    from torchart.cli.output import invoke

    given: Options = {
        "variant": variant,
        "triple": triple,
        "torch_version": torch_version,
        "source": source,
        "libtorch": libtorch,
        "sha256": sha256,
        "api": api,
        "split": split,
        "wrapper": wrapper,
        "license": license,
        "toolchain": toolchain,
        "strip": strip,
        "with_headers": with_headers,
        "cuda_libs": cuda_libs,
        "cuda_omit": cuda_omit,
        "cuda_path": cuda_path,
        "cuda_arch": cuda_arch,
        "max_asset_size": max_asset_size,
        "compression": compression,
        "artifacts_toml": artifacts_toml,
        "url_base": url_base,
    }
    with invoke(as_json, verbose, offline, jobs) as invocation:
        context = invocation.context
        if every_target:
            attempts = build_all(
                out=out, config=config, update_lock=update_lock, context=context, **given
            )
            outcomes, report = [each.outcome for each in attempts], build_report.matrix(attempts)
        else:
            built = build(out=out, config=config, update_lock=update_lock, context=context, **given)
            outcomes, report = [built], (build_report.document(built), build_report.summary(built))
        for notice in build_report.notices(outcomes):
            context.progress.notice(notice)
        invocation.result(*report)
    if failures := [each for each in outcomes if isinstance(each, TorchartError)]:
        raise Exit(failures[0].exit_code)
