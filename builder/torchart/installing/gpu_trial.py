"""Computing on the user's GPU through the packages that have just been installed."""

import tomlkit

from torchart.artifact.manifest import Manifest
from torchart.core.errors import CheckError, ToolchainError
from torchart.core.resources import JULIA
from torchart.diagnosis.causes import diagnose
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.installing.julia_project import JuliaProject
from torchart.installing.variant_choice import variants_for_this_machine
from torchart.libraries.nvidia.driver import find_driver
from torchart.libtorch.request import Request
from torchart.verifying.device_check import CHECKS, ENVIRONMENT, TOLERANCE


def try_gpu(project: JuliaProject, manifest: Manifest, context: Context) -> str | None:
    """Say how a CUDA build has done on the GPU, or why it was not tried. If it fails, so do we."""
    if manifest.variant.cuda is None:
        return None
    try:
        has_gpu = bool(find_driver(context).gpus)
    except ToolchainError as error:
        return f"not tried: {error.message.rstrip('.')}"
    if not has_gpu or manifest.has_own_sources:
        return f"not tried: {'the wrapper is your own' if has_gpu else 'there is none'}"
    try:
        with context.progress.step("Compute on the GPU"):
            return try_device(project, "cuda", context)
    except ToolchainError as error:
        causes = [f"{each.cause} {each.remedy}" for each in diagnose(error.output, is_ours=True)]
        remedy = f"The project is as it was. Try {_alternatives(manifest, context)}."
        raise CheckError(error.message, "\n".join([*causes, remedy])) from error


def try_device(project: JuliaProject, kind: str, context: Context) -> str:
    checks = [{k: v for k, v in each._asdict().items() if k != "defaults"} for each in CHECKS]
    task = tomlkit.dumps({"tolerance": TOLERANCE, "environment": ENVIRONMENT, "checks": checks})
    with context.cache.workspace() as scratch:
        path = scratch / "task.toml"
        path.write_text(task, "utf-8")
        words: Command = ["--compile=min", JULIA / "scripts/try_device.jl", kind, path]
        *others, last = project.run(words, "Computing on the GPU", context).splitlines()
    for fault in (line.removeprefix("fault ") for line in others if line.startswith("fault ")):
        context.progress.warn(f"One GPU cannot be used: {fault}")
    return last


def _alternatives(manifest: Manifest, context: Context) -> str:
    options = manifest.provenance.options
    choices = variants_for_this_machine(Request.parse(None, manifest.torch_version), context)
    return ", or else ".join(
        [
            *(["--cuda-libs bundle"] if options.get("cuda_libs") in ("jll", "system") else []),
            *(["leaving --cuda-arch out"] if options.get("cuda_arch") else []),
            *(f"--variant {each.variant}" for each in choices if each.variant != manifest.variant),
        ]
    )
