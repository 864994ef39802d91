"""The licence files that go into an artifact."""

from dataclasses import dataclass
from pathlib import Path

from torchart.core.errors import DownloadError, InputError
from torchart.core.resources import LICENSE, render
from torchart.core.urls import local_path
from torchart.host.context import Context
from torchart.host.download import download
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.probe import Libtorch

_OF_OTHERS = (
    "The artifact takes from {} every library that libtorch needs, but not their licences. "
    "Look those up before you publish it."
)


def read_license(location: str, context: Context) -> bytes:
    path = local_path(location)
    if path is None:
        return download(location, context, fault_in=_fault).path.read_bytes()
    if fault := _fault(path) if path.is_file() else "is not a file":
        raise InputError(f"--license {path} {fault}.", "Give the path or URL of PyTorch's LICENSE.")
    return path.read_bytes()


@dataclass(frozen=True)
class Licenses:
    """The licence files by name. `is_final` is false if PyTorch's may yet be fetched next time."""

    files: dict[str, bytes]
    warnings: tuple[str, ...] = ()
    is_final: bool = True


def collect_licenses(libtorch: Libtorch, given: bytes | None, context: Context) -> Licenses:
    """Take the archive's licences and the one given; failing those, PyTorch's, or a notice."""
    files = {name: path.read_bytes() for name, path in libtorch.tree.licenses().items()}
    if given is not None and given not in files.values():
        files["LICENSE.given" if "LICENSE" in files else "LICENSE"] = given
    if not files and (official := _official_license(libtorch, context)):
        files["LICENSE"] = official
    own = {"LICENSE.torchart": LICENSE.read_bytes()}
    others = (_OF_OTHERS.format(libtorch.source.path),) if libtorch.tree.is_shared_prefix else ()
    if files:
        return Licenses(files | own, others)
    warning = (
        f"{libtorch.source.path.name} holds no licence, so the artifact gets only a notice "
        "that names it. Before you publish, build with --license FILE|URL."
    )
    notice = {"NOTICE": render("licenses/NOTICE.j2", version=libtorch.version)}
    return Licenses(notice | own, (warning, *others), is_final=libtorch.source.official_url is None)


def _official_license(libtorch: Libtorch, context: Context) -> bytes | None:
    if libtorch.source.official_url is None:
        return None
    try:
        return read_license(load_catalogue().license_url.format(version=libtorch.version), context)
    except DownloadError as error:
        context.progress.notice(error.message)
        return None


def _fault(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(4096).strip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        return "is an HTML page, not a licence's text"
    return None if start else "is empty"
