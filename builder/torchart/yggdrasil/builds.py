"""One platform of a Yggdrasil recipe: its source, and where each of its libraries comes from."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from torchart.artifact.entry import Download
from torchart.binary.library import read_linkage
from torchart.binary.min_versions import version_floors
from torchart.binary.system import is_left_to_host, is_system_library
from torchart.core.errors import Faults, InputError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.libraries.nvidia import rules as nvidia
from torchart.libraries.nvidia.jlls import bounds_for, require_jlls_for
from torchart.libtorch.components import Component, components_of
from torchart.libtorch.probe import Libtorch
from torchart.yggdrasil.facts import Checkout, facts
from torchart.yggdrasil.operators import OperatorWheel, operator_wheels
from torchart.yggdrasil.targets import PlannedTarget
from torchart.yggdrasil.urls import url_of

_HASH_IN_NAME = re.compile(r"-[0-9a-f]{8}(?=\.)")
# Every CUDA build needs these, whether it links them or opens them at run time.
_ALWAYS_NEEDED = ("libcudart.so", "libnvrtc.so")


@dataclass(frozen=True)
class MacSdk:
    version: str
    deployment_target: str


@dataclass(frozen=True)
class RecipeBuild:
    """One platform of a recipe.

    `libraries` are paths in the source. `jlls` has the others' JLLs, each with its bound if any.
    `redirects` gives the name that a library is to need in place of another.
    """

    triple: Triple
    url: str
    sha256: str
    folder: str
    libraries: list[str]
    jlls: Mapping[str, str]
    redirects: Mapping[str, str]
    floors: Mapping[str, str | None]
    source_size: int
    libraries_size: int
    wheels: list[OperatorWheel]
    sdk: MacSdk | None
    components: list[Component]
    # Those that its libraries link, and that the auditor does not know.
    frameworks: list[str]
    # What Windows has to supply.
    from_host: list[str]
    # The wrapper, where the recipe cannot compile it.
    published: Download | None = None

    @property
    def is_archive(self) -> bool:
        """Whether BinaryBuilder unpacks the source itself, going by the URL's very end."""
        return self.url.endswith(".zip")

    @property
    def shipped_nvidias(self) -> list[str]:
        return [name for path in self.libraries if nvidia.is_nvidias(name := Path(path).name)]


def recipe_build(target: PlannedTarget, checkout: Checkout, context: Context) -> RecipeBuild:
    libtorch, omission = target.plan.libtorch, target.plan.finder.omission
    source, in_archive = libtorch.source, target.plan.finder.in_archive()
    if source.sha256 is None:
        raise InputError(
            f"{source.path} is a folder, which no recipe can fetch.", "Give a zip or a wheel."
        )
    shipped = {name: path for name, path in in_archive.items() if not _jll_of(name, libtorch)}
    needed = {name for path in shipped.values() for name in read_linkage(path).needed}
    wanted = needed - shipped.keys() - omission.libraries.keys()
    wanted = {name for name in wanted if not (is_system_library(name) or nvidia.is_driver(name))}
    from_host = sorted(n for n in wanted if is_left_to_host(n) and not _jll_of(n, libtorch))
    wanted -= set(from_host)
    floors = version_floors(shipped.values())
    with Faults() as faults:
        with faults.noted():
            _require_toolkit(libtorch, checkout)
        with faults.noted():
            _require_resolved(libtorch, [n for n in sorted(wanted) if not _jll_of(n, libtorch)])
        with faults.noted():
            url = url_of(libtorch, target.source_url, context)
        with faults.noted():
            wheels = operator_wheels(target)
        sdk = _sdk_for(target.triple, floors["macos"], checkout)
    others = {jll for name in wanted if (jll := _jll_of(name, libtorch)) in facts()["jlls"]}
    jlls = {str(jll): facts()["jlls"][jll].get("bound", "") for jll in others}
    if target.cuda:
        jlls |= bounds_for(libtorch, [*sorted(wanted), *_ALWAYS_NEEDED])
    renamed = {name: _name_in_jll(name, libtorch) for name in sorted(wanted)}
    # A dylib that is named with its folder would not be taken from a JLL.
    folders = (
        each for path in shipped.values() for each in read_linkage(path).fixed_folders.items()
    )
    renamed |= {
        f"{folder.replace('$ORIGIN', '@loader_path')}/{name}": f"@rpath/{name}"
        for name, folder in folders
        if name in wanted and target.triple.os == "macos"
    }
    return RecipeBuild(
        triple=target.triple,
        url=url,
        sha256=source.sha256,
        folder=libtorch.tree.top.rstrip("/") or ".",
        libraries=[libtorch.tree.relative(path) for path in shipped.values()],
        jlls=dict(sorted(jlls.items())),
        redirects=omission.redirects | {old: new for old, new in renamed.items() if old != new},
        floors=floors,
        source_size=source.path.stat().st_size,
        libraries_size=sum(path.stat().st_size for path in shipped.values()),
        wheels=wheels,
        from_host=from_host,
        sdk=sdk,
        components=list(components_of(libtorch, shipped)),
        frameworks=[
            each for each in facts()["unknown_frameworks"] if each in (Path(n).name for n in needed)
        ],
    )


def _sdk_for(triple: Triple, floor: str | None, checkout: Checkout) -> MacSdk | None:
    if triple.os != "macos":
        return None
    oldest = max(floor or "0", facts()["oldest_macos"], key=Version)
    if sdk := next(
        (each for each in checkout.macos_sdks if Version(each) >= Version(oldest)), None
    ):
        return MacSdk(sdk, oldest)
    raise InputError(
        f"libtorch for {triple} needs macOS {oldest}, for which Yggdrasil has no SDK.",
        "Leave that target out.",
    )


def _require_toolkit(libtorch: Libtorch, checkout: Checkout) -> None:
    require_jlls_for(libtorch)
    if libtorch.variant.cuda and checkout.lacks_toolkit(libtorch.variant.tag):
        raise InputError(
            f"Yggdrasil has no CUDA {libtorch.variant.tag} toolkit to build {libtorch} with.",
            f"Choose a variant for one of {', '.join(checkout.toolkits)}.",
        )


def _require_resolved(libtorch: Libtorch, absent: Collection[str]) -> None:
    if not absent:
        return
    optional = [nvidia.package_of(name) in nvidia.optional_packages() for name in absent]
    raise InputError(
        f"A recipe for {libtorch} would not load: it needs {', '.join(absent)}, "
        "which its archive lacks and for which Yggdrasil has no JLL.",
        "Give --cuda-omit optional." if all(optional) else "Use an archive that holds them.",
    )


def _jll_of(name: str, libtorch: Libtorch) -> str | None:
    major, _ = libtorch.variant.cuda or (0, 0)
    others = (
        jll
        for jll, row in facts()["jlls"].items()
        if re.fullmatch(row["libraries"], name) and major >= row.get("oldest_cuda", 0)
    )
    return (nvidia.jll_of(name) if major else None) or next(others, None)


def _name_in_jll(name: str, libtorch: Libtorch) -> str:
    row = facts()["jlls"].get(_jll_of(name, libtorch), {})
    return str(row.get("soname") or _HASH_IN_NAME.sub("", name))
