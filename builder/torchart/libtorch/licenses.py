"""The licence files that go into an artifact."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.core.errors import DownloadError, InputError
from torchart.core.files import files_below
from torchart.core.resources import LICENSE, render
from torchart.core.triple import Triple
from torchart.core.urls import local_path
from torchart.core.variant import CPU
from torchart.host.context import Context
from torchart.host.download import download
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.components import Component, components_of
from torchart.libtorch.fetch import fetch_release_wheel
from torchart.libtorch.layout import open_tree
from torchart.libtorch.probe import Libtorch

# Every wheel of a release has the same licences, and this platform's is the smallest.
_SMALLEST_WHEEL = "aarch64-apple-darwin"
_OF_OTHERS = (
    "The artifact takes from {} every library that libtorch needs, but not their licences. "
    "Look those up before you publish it."
)


def read_license(location: str, context: Context) -> dict[str, bytes]:
    """Read PyTorch's licence, or a folder that is laid out as an artifact's licences are."""
    path, remedy = local_path(location), "Give the path or URL of PyTorch's LICENSE."
    if path is None:
        return {"LICENSE": download(location, context, fault_in=_fault).path.read_bytes()}
    if files := files_below(path):
        return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}
    if fault := _fault(path) if path.is_file() else "is not a file":
        raise InputError(f"--license {path} {fault}.", remedy)
    return {"LICENSE": path.read_bytes()}


@dataclass(frozen=True)
class Licenses:
    """The licence files by name. `is_final` is false if more may yet be fetched next time."""

    files: dict[str, bytes]
    warnings: tuple[str, ...] = ()
    is_final: bool = True


def collect_licenses(
    libtorch: Libtorch,
    given: Mapping[str, bytes],
    shipped: Collection[str],
    context: Context,
    is_for_others: bool = True,
) -> Licenses:
    """Take the archive's licences and those given. For a build to pass on, fetch the rest."""
    own = {name: path.read_bytes() for name, path in libtorch.tree.licenses().items()}
    files = dict(given) | own
    if "LICENSE" in given and given["LICENSE"] not in files.values():
        files["LICENSE.given"] = given["LICENSE"]
    has_pytorchs, warnings, is_final = bool(own) or "LICENSE" in given, [], True
    if is_for_others and not has_pytorchs:
        fetched = _pytorchs_licenses(libtorch, context)
        files, has_pytorchs, is_final = fetched | files, bool(fetched), bool(fetched)
    if not has_pytorchs:
        files["NOTICE"] = render("licenses/NOTICE.j2", version=libtorch.version)
        warnings.append(
            f"{libtorch.source.path.name} holds no licence, so the artifact gets only a notice "
            "that names it. Before you publish, build with --license FILE|URL."
        )
    if libtorch.tree.is_shared_prefix:
        warnings.append(_OF_OTHERS.format(libtorch.source.path))
    components = list(components_of(libtorch, shipped)) if shipped else []
    for component in components if is_for_others else ():
        try:
            files |= {} if component.has_text_in(files) else component.fetch_texts(context)
        except DownloadError as error:
            context.progress.notice(error.message)
            is_final = False
    lacking = [each for each in components if not each.has_text_in(files)]
    if components:
        files["CONTENTS"] = render("licenses/CONTENTS.j2", components=components, lacking=lacking)
    warnings += map(_lacking_text, lacking)
    files["LICENSE.torchart"] = LICENSE.read_bytes()
    return Licenses(files, tuple(warnings) if is_for_others else (), is_final)


def _lacking_text(component: Component) -> str:
    return (
        f"The artifact names the licence of {component.title}, but has no text of it. Before you "
        f"publish, give --license a folder that has it in {component.folder}."
    )


def _pytorchs_licenses(libtorch: Libtorch, context: Context) -> dict[str, bytes]:
    """A wheel has the licences of PyTorch's dependencies too, and its repository only its own."""
    catalogue = load_catalogue()
    try:
        release = catalogue.release(libtorch.version, CPU, Triple.parse(_SMALLEST_WHEEL))
        wheel = open_tree(fetch_release_wheel(release, None, context), context.cache)
        return {name: path.read_bytes() for name, path in wheel.licenses().items()}
    except (DownloadError, InputError) as error:
        context.progress.notice(f"PyTorch's licences are not taken from a wheel: {error.message}")
    if catalogue.mirror:
        return {}
    try:
        return read_license(catalogue.license_url.format(version=libtorch.version), context)
    except DownloadError as error:
        context.progress.notice(error.message)
        return {}


def _fault(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(4096).strip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        return "is an HTML page, not a licence's text"
    return None if start else "is empty"
