"""Looking into a libtorch without building: its operators and its GPU code."""

from collections.abc import Sequence
from pathlib import Path

from torchart.binary.fatbin.prune import Pruned
from torchart.config.settings import SETTINGS
from torchart.core.gpu import Architectures
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.libraries.nvidia.gpu_code import Survey, prune_file, survey
from torchart.libraries.nvidia.rules import nvcc_warning
from torchart.pipeline.symbols import symbol_table_for, version_or_location
from torchart.wrapper.symbols import Comparison, SymbolTable, compare


def symbols(
    context: Context, torch_version: str | None, libtorch: str | None, api: str | None
) -> tuple[str, SymbolTable]:
    """Return a libtorch's release, and every symbol that the wrapper for it exports."""
    return symbol_table_for(api or SETTINGS["api"].default, torch_version, libtorch, context)


def compare_symbols(
    before: str, after: str, context: Context, api: str | None
) -> tuple[str, str, Comparison]:
    """Return the releases of two libtorchs, each a release or a path, and how they differ."""
    (old_version, old), (new_version, new) = (
        symbols(context, *version_or_location(side), api) for side in (before, after)
    )
    return old_version, new_version, compare(old, new)


def gpu_code(path: Path, variant: str | None, gpus: Sequence[int], context: Context) -> Survey:
    """Survey a libtorch's GPU code, and warn of GPUs that the variant's nvcc does not serve."""
    found = survey(path, context)
    if variant is not None:
        found = Survey.of(found.libraries, Variant.parse(variant))
    if cuda := found.variant:
        numbers = sorted({*found.built_for.gpus, *gpus})
        for warning in filter(None, (nvcc_warning(number, cuda) for number in numbers)):
            context.progress.warn(warning)
    return found


def prune(library: Path, out: Path, cuda_arch: str, force: bool) -> Pruned:
    return prune_file(library, out, Architectures.parse(cuda_arch), force)
