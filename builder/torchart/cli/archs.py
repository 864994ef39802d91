from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from torchart.cli.output import Invocation


class Format(str, Enum):
    table = "table"
    torch = "torch"
    gencode = "gencode"
    cmake = "cmake"


def command(
    invocation: Invocation,
    path: Annotated[Path, Argument(metavar="PATH", show_default=False)],
    other: Annotated[Path | None, Argument(metavar="[OTHER]", show_default=False)] = None,
    form: Annotated[
        Format,
        Option("--format", help="A TORCH_CUDA_ARCH_LIST, nvcc flags or CMAKE_CUDA_ARCHITECTURES."),
    ] = Format.table,
    gpu: Annotated[
        str | None, Option(metavar="X.Y", help="Say whether this GPU can run it; exit 1 if not.")
    ] = None,
    variant: Annotated[
        str | None,
        Option("--variant", metavar="VARIANT", help="The CUDA that made it.  [default: PATH's]"),
    ] = None,
) -> int:
    """Show the GPU architectures in a libtorch.

    PATH is a library, a folder, a tarball, a zip or a wheel. With two, it shows how they differ.

    Example: torchart archs libtorch --gpu 8.9
    """
    from torchart.api.inspecting import gpu_code
    from torchart.cli import archs_report
    from torchart.core.errors import CheckError, InputError
    from torchart.core.gpu import Architectures

    if (other is not None) + (gpu is not None) + (form != "table") > 1:
        raise InputError("A second path, --gpu and --format exclude each other.", "Give one.")
    gpus = [] if gpu is None else Architectures.parse(gpu, "--gpu").gpus
    found = gpu_code(path, variant, gpus, invocation.context)
    if other is not None:
        # The CPU variant has no nvcc, so that only the first path is warned of.
        second = gpu_code(other, "cpu", (), invocation.context)
        invocation.result(*archs_report.difference(found, second))
    elif gpus:
        invocation.result(*archs_report.support(found, gpus))
    elif form == "table":
        invocation.result(archs_report.document(found), archs_report.overview(found, path))
    elif found.libraries:
        invocation.result(archs_report.document(found), [archs_report.lists(found)[form]])
    else:
        raise InputError(f"{path} holds no GPU code.", "Give a CUDA build of libtorch.")
    return 0 if all(map(found.runs_on, gpus)) else CheckError.exit_code
