import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the project into.")],
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    force: Annotated[
        bool, Option("--force", help="Replace files that were edited or are not torchart's.")
    ] = False,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Write the wrapper's sources and build files, and stop.

    Example: torchart generate --out wrapper
    """
    arguments = {**locals(), "out": None}
    from torchart.cli.invocation import invoke
    from torchart.config.file import Config, settings_among
    from torchart.config.targets import one_target
    from torchart.pipeline.plan import prepare
    from torchart.wrapper.project import write_project

    with invoke(as_json, verbose, offline) as invocation:
        settings, flags = Config.load(config), settings_among(arguments)
        context = invocation.pinned(settings.lock_path, update_lock)
        project = prepare(one_target(settings, flags).job, context)
        write_project(project.wrapper.files, out, force)

        root, build = project.libtorch.tree.root, str(out / "build")
        configure = ["cmake", "-S", str(out), "-B", build, f"-DTORCH_ROOT={root}"]
        if project.libtorch.variant.cuda:
            configure.append("-DGPU=ON")
        document = {
            "out": str(out.absolute()),
            "files": sorted(project.wrapper.files),
            "torch_root": str(root),
            "torch_version": str(project.libtorch.version),
            "variant": str(project.libtorch.variant),
            "triple": str(project.triple),
        }
        lines = [
            f"Wrote the wrapper for {project.libtorch} into {out}. To build it:",
            f"  {shlex.join(configure)}",
            f"  {shlex.join(['cmake', '--build', build, '--parallel'])}",
        ]
        invocation.result(document, lines)
