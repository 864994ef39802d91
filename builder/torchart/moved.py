"""The import paths of earlier releases, kept for the scripts that use them."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# For each old module: the modules that now have its names, then old=new for those renamed.
MOVED = {
    "archives.limits": "archives.limits Intake=ArchiveLimits",
    "archives.tars": "archives.tar",
    "archives.zips": "archives.zip",
    "artifact.manifest": "pipeline.describe",
    "artifact.packing": "pipeline.pack",
    "artifact.product": "artifact.manifest pipeline.result Used=LibraryUsage Product=BuildResult",
    "artifact.stage": "pipeline.stage Staged=StagedLibrary",
    "artifact.store": "pipeline.store find_product=find_result keep_product=store_result",
    "audit": "",
    "audit.contents": "auditing.rules.contents",
    "audit.findings": "core.finding",
    "audit.gpu": "auditing.rules.gpu",
    "audit.linking": "auditing.rules.linking",
    "audit.load": "auditing.load_test Trial=LoadTest",
    "audit.opening": "auditing.opening",
    "audit.portability": "auditing.rules.portability",
    "audit.static": "auditing.rules",
    "audit.subject": "auditing.subject",
    "audit.symbols": "auditing.rules.symbols auditing.rules.resolution",
    "binary.closure": "binary.graph Closure=DependencyGraph closure_of=walk_files",
    "binary.elf_edits": "binary.elf_edit",
    "binary.fatbin": "binary.fatbin.read Entry=FatbinEntry",
    "binary.floors": "binary.min_versions",
    "binary.formats": "binary.library",
    "binary.gpu_code": "core.gpu",
    "binary.gpu_inventory": "binary.fatbin.inventory",
    "binary.machine": "binary.library",
    "binary.provided": "binary.system",
    "binary.prune": "binary.fatbin.prune",
    "binary.relink": "binary.macho_edit",
    "binary.repack": "binary.fatbin.repack",
    "binary.strip": "binary.elf_edit",
    "building": "",
    "building.assembly": "",
    "building.compilation": "pipeline.compile Compiled=CompiledWrapper",
    "building.fingerprint": "",
    "building.preflight": "",
    "building.project": "pipeline.plan Project=BuildPlan prepare=plan_only",
    "cache": "host.cache",
    "cache.contents": "host.cache_usage",
    "cache.leases": "host.leases",
    "checks": "",
    "checks.doctor": "doctor.machine",
    "checks.rules.binding": "auditing.rules.resolution",
    "cli.api": "cli.symbols",
    "cli.app": "",
    "cli.invocation": "cli.output",
    "cli.options": "",
    "context": "host.context",
    "cuda": "",
    "cuda.architectures": "core.gpu",
    "cuda.headers": "libraries.nvidia.headers",
    "cuda.libraries": "libraries.resolve",
    "cuda.places": "libraries.nvidia.search",
    "cuda.pruning": "libraries.nvidia.gpu_code",
    "cuda.rules": "libraries.nvidia.rules Opened=RuntimeDependency",
    "cuda.survey": "libraries.nvidia.gpu_code",
    "cuda.wheels": "libraries.nvidia.wheels",
    "data": "core.resources",
    "diagnosis": "diagnosis.causes",
    "download": "host.download",
    "errors": "core.errors",
    "files": "core.files core.sizes",
    "host.diagnosis": "diagnosis.causes",
    "host.log_lines": "diagnosis.log_lines",
    "host.process": "diagnosis.tools",
    "inspection": "pipeline.symbols plan_for=symbol_table_for",
    "job": "core.sizes config.job",
    "julia": "",
    "julia.artifacts_toml": "artifact.artifacts_toml",
    "julia.binding": "artifact.bind",
    "julia.entries": "artifact.entry",
    "julia.gzip_blocks": "artifact.gzip",
    "julia.swapping": "artifact.swap",
    "julia.tarball": "artifact.tarball",
    "julia.toml_sections": "artifact.toml_sections",
    "julia.tree_hash": "artifact.tree_hash",
    "libraries.cuda_headers": "libraries.nvidia.headers",
    "libraries.nvidia": "libraries.nvidia.rules",
    "libraries.nvidia_wheels": "libraries.nvidia.wheels",
    "libraries.packages": "libraries.nvidia.sets",
    "libtorch.archives": "archives.filetree",
    "libtorch.obtaining": "libtorch.fetch libtorch.probe",
    "libtorch.sources": "libtorch.fetch",
    "libtorch.tree": "libtorch.layout",
    "libtorch.wheels": "host.pip",
    "machine_report": "doctor.machine",
    "needs": "binary.min_versions",
    "pins": "host.lockfile Pins=LockFile",
    "pipeline": "pipeline.result pipeline.run Built=Build",
    "processes": "diagnosis.tools host.process",
    "progress": "host.progress",
    "release": "",
    "release.bindings": "julia_packages.bindings api_of_bindings=interface_of_bindings",
    "release.builds": "julia_packages.builds",
    "release.config": "config.file",
    "release.github": "publishing.github",
    "release.jll": "julia_packages.jll julia_packages.jll_project julia_packages.package "
    "JllPlan=PackagePlan api_of_package=interface_of_jll",
    "release.jll_project": "julia_packages.jll_project api_of_package=interface_of_jll",
    "release.matrix": "",
    "release.merge": "publishing.merge",
    "release.publish": "publishing.publish",
    "release.recipe": "yggdrasil.recipe",
    "release.recipe_builds": "yggdrasil.builds yggdrasil.facts yggdrasil=facts",
    "release.targets": "config.targets",
    "release.workflow": "publishing.workflow",
    "release.yggdrasil": "",
    "systems": "platforms",
    "systems.base": "platforms.base",
    "systems.linux": "platforms.linux",
    "systems.macos": "platforms.macos",
    "systems.tools": "platforms.toolchain Tools=Toolchain",
    "systems.windows": "platforms.windows",
    "systems.zig_link": "platforms.zig_link",
    "templating": "core.resources",
    "toml_files": "core.toml_file",
    "toolchain": "",
    "toolchain.choice": "platforms.compiler_choice",
    "toolchain.cmake": "platforms.cmake Settings=CMakeSettings",
    "toolchain.compiler": "platforms.compiler",
    "transfer": "host.retry host.http",
    "triples": "core.triple",
    "urls": "core.urls",
    "variants": "core.variant",
    "verification": "",
    "verification.entries": "verifying.verify Verdict=EntryReport",
    "verification.in_julia": "host.julia verifying.in_julia",
    "verification.on_gpu": "verifying.on_gpu",
    "verification.tarballs": "verifying.entries Checked=CheckedEntry",
    "wrapper.aten": "wrapper.aten bind_schemas=functions_for_schemas",
    "wrapper.bindings": "wrapper.function Binding=WrapperFunction",
    "wrapper.comparison": "wrapper.symbols",
    "wrapper.generate": "wrapper.project",
    "wrapper.julia.calls": "wrapper.julia.signature",
    "wrapper.julia_calls": "wrapper.julia.signature",
    "wrapper.julia_operators": "wrapper.julia.operators",
    "wrapper.julia_runtime_functions": "wrapper.julia.runtime_functions",
    "wrapper.matching": "wrapper.matching bind_interface=match_interface",
    "wrapper.plan": "wrapper.symbols Plan=SymbolTable plan_wrapper=symbol_table",
    "wrapper.writing": "wrapper.project",
}
# Those of 0.2.0 that have moved whole and kept their names, by their old and their new package.
_REPACKAGED = {
    "checks auditing": "load_test loader opening rules subject wheels",
    "checks verifying": "entries in_julia load_order on_gpu verify",
    "checks.rules auditing.rules": "contents gpu linking mapping portability symbols",
    "libraries libraries.nvidia": "driver gpu_code jlls omission search",
    "release installing": "beside_cuda install julia_project variant_choice",
    "release julia_packages": "compat jll_version takeover",
    "release publishing": "committed registry",
    "release.yggdrasil yggdrasil": "builds dependencies facts folder losses targets",
}
MOVED |= {
    f"{old}.{module}": f"{new}.{module}"
    for packages, modules in _REPACKAGED.items()
    for old, new in [packages.split()]
    for module in modules.split()
}
# The names that cli.options had for options, where they are not the option's own.
_OPTION_NAMES = {
    **dict.fromkeys(("ApiChoice", "ApiOrDefault", "BoundApi"), "api"),
    **{"SourceChoice": "source", "BoundVersion": "torch_version", "Tarballs": "out"},
}


def _made_on_demand(old_module: str, name: str) -> Any:
    """Make what the command line once kept in variables, and now derives from config.settings."""
    if name == "app":
        return import_module("torchart.cli.app").make_app()
    for key, option in import_module("torchart.config.settings").OPTIONS.items():
        if key == _OPTION_NAMES.get(name) or name == key.title().replace("_", ""):
            return import_module("torchart.cli.command").annotation_of("build", key, option)
    raise AttributeError(f"module {old_module!r} has no attribute {name!r}")


def _look_up(old_module: str, name: str) -> Any:
    words = MOVED[old_module.removeprefix("torchart.")].split()
    renamed = dict(word.split("=") for word in words if "=" in word)
    homes = [] if name.startswith("__") else [word for word in words if "=" not in word]
    for home in homes:
        names = vars(import_module(f"torchart.{home}"))
        if renamed.get(name, name) in names:
            return names[renamed.get(name, name)]
    if old_module.startswith("torchart.cli.") and not name.startswith("__"):
        return _made_on_demand(old_module, name)
    raise AttributeError(f"module {old_module!r} has no attribute {name!r}")


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return _look_up(self.__name__, name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Call the public function whose place this module has taken, as `torchart.audit` does."""
        function = sys.modules["torchart"].__getattr__(self.__name__.removeprefix("torchart."))
        return function(*arguments, **options)


class OldPaths:
    """Finds and loads the modules of the table. One that still exists also keeps its own names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("torchart.") or name.removeprefix("torchart.") not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        # A folder that holds nothing but stale bytecode has no loader.
        if spec is None or spec.loader is None:
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader_state, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and (own_loader := module.__spec__.loader_state):
            module.__loader__ = module.__spec__.loader = own_loader
            own_loader.exec_module(module)


def keep_old_paths() -> None:
    sys.meta_path.insert(0, OldPaths())
