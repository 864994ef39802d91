from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    library: Annotated[Path, Argument(metavar="LIB", show_default=False)],
    cuda_arch: Annotated[str, Option(metavar="LIST", help='The GPUs to keep, as in "8.6;9.0".')],
    out: Annotated[Path, Option(metavar="FILE", help="Where the pruned copy goes.")],
    force: Annotated[bool, Option("--force", help="Replace --out if it exists.")] = False,
) -> None:
    """Copy a library with only the code for some GPUs.

    Example: torchart prune libtorch_cuda.so --cuda-arch 9.0 --out small.so
    """
    from torchart.api.inspecting import prune
    from torchart.cli.build_report import PRUNING_CAVEAT
    from torchart.core.sizes import megabytes

    pruned = prune(library, out, cuda_arch, force)
    lines = [
        f"Wrote {out}: {megabytes(pruned.size_after)} of {megabytes(pruned.size_before)}, "
        f"with {pruned.entries_after} of {pruned.entries_before} pieces of GPU code."
    ]
    if pruned.kept_in_place:
        lines.append(f"What was removed is zeros now, not gone, as {pruned.kept_in_place}.")
    invocation.context.progress.notice(PRUNING_CAVEAT)
    invocation.result({"out": str(out.absolute()), **asdict(pruned)}, lines)
