"""What the manifest says of how an artifact was built."""

from collections.abc import Iterable, Mapping

from torchart import __version__
from torchart.artifact.manifest import Manifest, Provenance
from torchart.binary.system import is_system_library
from torchart.core.urls import redact
from torchart.libraries.nvidia.jlls import bounds_for, cudnn_of
from torchart.libraries.resolve import Library
from torchart.pipeline.plan import BuildPlan
from torchart.platforms.compiler import Compiler


def describe_build(
    plan: BuildPlan,
    compiler: Compiler,
    cmake: Mapping[str, str],
    needed: Iterable[str],
    libraries: Iterable[Library],
) -> Manifest:
    """Return the manifest less the artifact's contents. `needed` is what the wrapper links."""
    job, libtorch, source = plan.inputs.job, plan.libtorch, plan.libtorch.source
    variables = {name: plan.inputs.environment.get(name) for name in ("CXXFLAGS", "LDFLAGS")}
    flags = {name: redact(value) for name, value in variables.items() if value}
    has_libtorch = not job.split
    provenance = Provenance(
        torchart=__version__,
        source={
            "kind": source.kind,
            "name": source.path.name if source.sha256 else None,
            "sha256": source.sha256,
            "url": source.official_url,
        },
        compiler={"name": compiler.family, "version": str(compiler.version), "flags": flags},
        options={
            "cxx_standard": libtorch.cxx_standard,
            "cmake": dict(cmake),
            "strip": job.strip,
            "with_headers": job.with_headers and has_libtorch,
            "cuda_libs": job.cuda_libs if libtorch.variant.cuda and has_libtorch else None,
            "cuda_arch": job.cuda_arch.torch_list() if job.cuda_arch else None,
        },
    )
    of_libtorch = tuple(name for name in needed if not is_system_library(name))
    return Manifest(
        name=plan.artifact,
        api=job.api,
        torch_version=str(libtorch.version),
        variant=libtorch.variant,
        triple=plan.triple,
        has_own_sources=plan.inputs.custom is not None,
        provenance=provenance,
        base_libraries=of_libtorch if job.split else None,
        omitted=plan.finder.omission.by_package if has_libtorch else {},
        cudnn=cudnn_of(libtorch) if libtorch.variant.cuda else None,
        jlls=bounds_for(libtorch, (each.name for each in libraries if each.jll and has_libtorch)),
    )
