"""Turn a libtorch release into Julia artifacts. docs/reference/python.md describes these names."""

from importlib import import_module

# Not from typing, during whose import an interrupt would still print a traceback.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from torchart.api.building import FetchedLibtorch, GeneratedProject, build, fetch, generate
    from torchart.api.checking import AuditReport, audit, verify
    from torchart.api.releasing import (
        WrittenRecipe,
        install,
        publish,
        uninstall,
        write_bindings,
        write_jll,
        write_recipe,
    )
    from torchart.artifact.manifest import Manifest
    from torchart.core.errors import TorchartError
    from torchart.core.finding import Finding
    from torchart.host.context import Context
    from torchart.host.progress import Progress
    from torchart.installing.install import Installation
    from torchart.installing.uninstall import Removal
    from torchart.julia_packages.package import WrittenPackage
    from torchart.pipeline.result import Build
    from torchart.publishing.publish import Publication
    from torchart.verifying.verify import EntryReport

__version__ = "0.4.0"
__all__ = [
    "AuditReport",
    "Build",
    "Context",
    "EntryReport",
    "FetchedLibtorch",
    "Finding",
    "GeneratedProject",
    "Installation",
    "Manifest",
    "Progress",
    "Publication",
    "Removal",
    "TorchartError",
    "WrittenPackage",
    "WrittenRecipe",
    "audit",
    "build",
    "fetch",
    "generate",
    "install",
    "publish",
    "uninstall",
    "verify",
    "write_bindings",
    "write_jll",
    "write_recipe",
]

# Each is imported when it is first used, so that `torchart --help` need not wait for them.
_HOMES = {
    "api.building": "FetchedLibtorch GeneratedProject build fetch generate",
    "api.checking": "AuditReport audit verify",
    "api.releasing": "WrittenRecipe install publish uninstall write_bindings write_jll "
    "write_recipe",
    "artifact.manifest": "Manifest",
    "verifying.verify": "EntryReport",
    "core.errors": "TorchartError",
    "core.finding": "Finding",
    "host.context": "Context",
    "host.progress": "Progress",
    "pipeline.result": "Build",
    "installing.install": "Installation",
    "installing.uninstall": "Removal",
    "julia_packages.package": "WrittenPackage",
    "publishing.publish": "Publication",
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"torchart.{home}"), name)
    raise AttributeError(f"module 'torchart' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
