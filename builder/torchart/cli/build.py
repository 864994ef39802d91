from typing import Annotated

from typer import Exit, Option

from torchart.cli import options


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
    cuda_path: options.CudaPath = None,
    cuda_arch: options.CudaArch = None,
    max_asset_size: options.MaxAssetSize = None,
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
    arguments = dict(locals())
    # Imported here, as in every command, so that --help need not wait for them.
    from torchart.cli import build_report
    from torchart.cli.invocation import invoke
    from torchart.config.file import Config, settings_among
    from torchart.config.targets import all_targets, one_target
    from torchart.pipeline.run import Build, build, build_all

    with invoke(as_json, verbose, offline, jobs) as invocation:
        settings, flags = Config.load(config), settings_among(arguments)
        context = invocation.pinned(settings.lock_path, update_lock)
        if every_target:
            attempts = list(build_all(all_targets(settings, flags), context))
            outcomes = [attempt.outcome for attempt in attempts]
            report = build_report.matrix(attempts)
        else:
            target = one_target(settings, flags)
            built = build(target.job, target.destination, context)
            outcomes = [built]
            report = (
                build_report.document(built, target.destination),
                build_report.summary(built, target.destination),
            )
        for notice in build_report.notices([each for each in outcomes if isinstance(each, Build)]):
            context.progress.notice(notice)
        invocation.result(*report)
    if failures := [each for each in outcomes if not isinstance(each, Build)]:
        raise Exit(failures[0].exit_code)
