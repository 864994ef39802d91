"""The record of how an artifact was made. It holds no time and no path, as builds must repeat."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torchart import __version__
from torchart.binary.floors import version_floors
from torchart.libtorch.probe import Libtorch
from torchart.toolchain.compiler import Compiler
from torchart.triples import Triple
from torchart.wrapper.generate import Wrapper

MANIFEST = "share/torchart/manifest.json"
MANIFEST_FORMAT = 1


def describe(
    libtorch: Libtorch,
    triple: Triple,
    wrapper: Wrapper,
    compiler: Compiler,
    options: Mapping[str, object],
    libraries: Sequence[Path],
) -> dict[str, Any]:
    """`libraries` is in load order, so the wrapper is last."""
    source = libtorch.source
    flags = {name: os.environ[name] for name in ("CXXFLAGS", "LDFLAGS") if os.environ.get(name)}
    return {
        "format": MANIFEST_FORMAT,
        "torchart": __version__,
        "name": wrapper.interface.artifact,
        "api": wrapper.interface.name,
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
        "options": {"cxx_standard": libtorch.cxx_standard, **options},
        "libraries": [library.name for library in libraries],
        "floors": version_floors(libraries),
        "gpu_architectures": [],
    }


def encode(manifest: Mapping[str, Any]) -> bytes:
    return (json.dumps(manifest, indent=2) + "\n").encode()
