"""The standalone package: the bindings with a loader of their own, so that they need no JLL."""

from dataclasses import replace
from pathlib import Path

from torchart.julia_packages.bindings import Bindings
from torchart.julia_packages.bindings_version import next_version
from torchart.julia_packages.builds import Builds
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll import JLL_UUIDS
from torchart.julia_packages.jll_bounds import settle_bounds
from torchart.julia_packages.jll_project import set_loaders_needs
from torchart.julia_packages.loader import Loader
from torchart.julia_packages.loader_record import RECORD
from torchart.julia_packages.package import PackagePlan
from torchart.wrapper.julia.module import LOADER


def plan_standalone(
    builds: Builds, folder: Path, asked: str | None = None, address: str | None = None
) -> PackagePlan:
    """Work out the package for builds that each hold their libtorch.

    `asked` is what --package-version gives, and `address` what users are to give to `pkg> add`.
    """
    bindings = Bindings.read(builds, folder, LOADER)
    # The JLLs' preferences count too, so that it takes the same variant beside them.
    choosers = [bindings.uuid, *JLL_UUIDS]
    loader = Loader(builds, folder, bindings.name, bindings.uuid, LOADER, choosers)
    address = address or loader.earlier.get("address")
    readme = loader.render("markdown/standalone_readme.md.j2", address=address)
    files = loader.files(readme, {"address": address})

    released = Released(folder).toml(RECORD)
    # The URLs in Artifacts.toml have the version in them, so the tree hashes stand for that file.
    code = {name: text for name, text in files.items() if name.endswith(".jl")}
    if released.get("builds") != loader.described:
        code[RECORD] = files[RECORD]
    is_breaking = released.get("release") != loader.main.torch_version
    version = next_version(folder, bindings.files | code, is_breaking, bindings.current, asked)

    document = bindings.document
    for table in ("deps", "compat"):
        document[table].pop(f"{loader.main.name}_jll", None)
    bounds = settle_bounds(loader.cuda_jlls, document["compat"], loader.earlier)
    set_loaders_needs(document, None, bounds.compat, loader.julia)
    plan = bindings.plan(folder, version, files)
    warnings = [*plan.warnings, *loader.warnings, *bounds.warnings]
    return replace(plan, stale=[*plan.stale, *loader.stale], warnings=warnings, lost=loader.lost)
