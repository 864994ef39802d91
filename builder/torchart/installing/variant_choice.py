"""Which variant `install` takes for this machine, and what that costs to download."""

from dataclasses import dataclass

from torchart.core.errors import ToolchainError
from torchart.core.sizes import megabytes
from torchart.core.urls import local_path
from torchart.core.variant import CPU, Variant
from torchart.host.context import Context
from torchart.libraries.nvidia.driver import Driver, find_driver
from torchart.libraries.nvidia.rules import usual_code
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import is_cached
from torchart.libtorch.request import Request, SourceKind
from torchart.platforms import system_of

# From the wheels of 2.13.0+cpu and 2.14.1+cu130, for when no server tells.
_USUAL_CPU, _USUAL_CUDA, _USUAL_NVIDIA = "190 MB", "550 MB", "2,200 MB"


@dataclass(frozen=True)
class VariantChoice:
    """A variant to install, and why.

    `driver` is set where the choice rests on a guess at the build's GPU code.
    """

    variant: Variant | None
    reason: str
    driver: Driver | None = None


def variants_for_this_machine(request: Request, context: Context) -> list[VariantChoice]:
    """Return the CUDA variants that the driver and GPUs can run, best first, and then the CPU."""
    if not system_of(request.triple).builds_cuda:
        return [VariantChoice(CPU, "torchart makes CUDA builds only for Linux")]
    try:
        driver = find_driver(context)
    except ToolchainError as error:
        return [VariantChoice(CPU, error.message.rstrip(".").replace("There", "there", 1))]
    release = request.release()
    offered = release.platform.variants(load_catalogue().series_of(release.version))
    arch = request.triple.arch
    usable = driver.ranked({v: usual_code(v.cuda, arch).codes for v in offered if v.cuda})
    machine = f"this machine's driver and GPU can run ({driver})"
    return [
        *(VariantChoice(variant, f"it is the best that {machine}", driver) for variant in usable),
        VariantChoice(CPU, f"libtorch {release.version} has no CUDA build that {machine}"),
    ]


def describe_download(request: Request, context: Context) -> str:
    """Say in a sentence how much has to be downloaded."""
    is_cuda = bool(request.variant and request.variant.cuda)
    more = f" NVIDIA's libraries that are not here yet add up to about {_USUAL_NVIDIA}."
    more = more if is_cuda else ""
    url = request.location
    if url is None and request.source is not SourceKind.WHEEL:
        url = load_catalogue().zip_url(request.release())
    path = local_path(url) if url else None
    if request.location:
        is_here = path is not None or context.cached(request.location, request.sha256) is not None
    else:
        is_here = (path is not None and path.exists()) or is_cached(request, context)
    if is_here:
        return f"libtorch needs no download.{more}"
    from torchart.host.http import size_at

    size = size_at(url) if url and not context.offline else None
    usual = _USUAL_CUDA if is_cuda else _USUAL_CPU
    return f"The download is {megabytes(size) if size else f'usually about {usual}'}.{more}"
