"""The record of how an artifact was made. It holds no time and no path, as builds must repeat."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from torchart import __version__
from torchart.artifact.manifest import MANIFEST_FORMAT
from torchart.artifact.tarball import Tarball
from torchart.binary.min_versions import version_floors
from torchart.config.job import Job
from torchart.core.triple import Triple
from torchart.core.urls import redact
from torchart.libraries.gpu_code import Survey
from torchart.libtorch.probe import Libtorch
from torchart.pipeline.stage import StagedLibrary
from torchart.platforms.compiler import Compiler


def describe_build(
    job: Job,
    name: str,
    libtorch: Libtorch,
    triple: Triple,
    compiler: Compiler,
    cmake: Mapping[str, str],
) -> dict[str, Any]:
    source = libtorch.source
    flags = {
        name: redact(os.environ[name]) for name in ("CXXFLAGS", "LDFLAGS") if os.environ.get(name)
    }
    return {
        "format": MANIFEST_FORMAT,
        "torchart": __version__,
        "name": name,
        "api": job.api,
        "wrapper": "custom" if job.wrapper else "generated",
        "torch_version": str(libtorch.version),
        "variant": str(libtorch.variant),
        "triple": str(triple),
        "source": {
            "kind": source.kind,
            "name": source.path.name if source.sha256 else None,
            "sha256": source.sha256,
            "url": source.official_url,
        },
        "compiler": {"name": compiler.family, "version": str(compiler.version), "flags": flags},
        "options": {
            "cxx_standard": libtorch.cxx_standard,
            "cmake": dict(cmake),
            "strip": job.strip,
            "with_headers": job.with_headers and not job.split,
            "cuda_libs": ("bundle" if job.bundle_cuda else "system")
            if libtorch.variant.cuda and not job.split
            else None,
            "cuda_arch": job.cuda_arch.torch_list() if job.cuda_arch else None,
        },
    }


def describe_contents(
    staged: Sequence[StagedLibrary],
    from_host: Sequence[str],
    companions: Mapping[str, Tarball],
    survey: Survey,
) -> dict[str, Any]:
    return {
        "libraries": [
            {
                "name": item.library.name,
                "artifact": item.artifact,
                "origin": item.library.origin if item.artifact else None,
                "open": item.library.can_open_alone,
            }
            for item in staged
        ],
        "host_libraries": [
            *from_host,
            *(item.library.name for item in staged if not item.artifact),
        ],
        "artifacts": {name: tarball.tree_hash for name, tarball in companions.items()},
        "floors": version_floors(item.library.path for item in staged if item.artifact),
        "gpu_architectures": [str(code) for code in survey.built_for.codes],
    }


def encode(manifest: Mapping[str, Any]) -> bytes:
    return (json.dumps(manifest, indent=2) + "\n").encode()
