"""Refusing what can be refused before a download of gigabytes."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from torchart.config.job import Job
from torchart.core.files import stamp_of
from torchart.core.resources import PACKAGE, TEMPLATES
from torchart.host.context import Context
from torchart.libtorch.fetch import Source
from torchart.libtorch.layout import open_tree
from torchart.libtorch.licenses import read_license
from torchart.libtorch.request import Request
from torchart.platforms.toolchain import Toolchain
from torchart.wrapper.custom import CustomSources
from torchart.wrapper.schemas import require_schemas_in


def check_job(job: Job, context: Context) -> None:
    if job.wrapper:
        CustomSources.read(job.wrapper)
    elif job.request.version:
        require_schemas_in(job.request.version.release)
    if job.license is not None:
        read_license(job.license, context)
    if job.request.location is None:
        job.request.release()


# What compilers, linkers, CMake and the search for CUDA's headers read.
_VARIABLES = re.compile(
    r"CXXFLAGS|LDFLAGS|CPATH|CPLUS_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH"
    r"|GCC_EXEC_PREFIX|CCC_OVERRIDE_OPTIONS|SOURCE_DATE_EPOCH|CMAKE_\w+"
    r"|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET|INCLUDE|LIB|_?CL_?|_?LINK_?"
)
_CUDA_VARIABLES = re.compile(r"CUDA(ARCHS|CXX|FLAGS|_HOME|_PATH)|CUDNN_\w+|NVCC_\w+|CONDA_PREFIX")
_DISTRIBUTIONS = ("cmake", "zlib-ng")


def fingerprint(job: Job, source: Source, tools: Toolchain, context: Context) -> str:
    """System headers and the compiler's own programs are checked apart, once they are known."""
    request, compiler = job.request, tools.compiler
    # Files count by their content, wherever they are.
    options = replace(
        job,
        request=Request(request.triple, request.version, request.variant),
        wrapper=None,
        license=None,
        toolchain=None,
    )
    programs = (shutil.which(word) for word in (*compiler.command, "as", "ld"))
    return _digest(
        options,
        job.wrapper and CustomSources.read(job.wrapper).files,
        job.license and read_license(job.license, context),
        (source.path.name, source.sha256, source.official_url),
        source.sha256 or _folder_stamps(source, context),
        tools,
        [(program, stamp_of(program)) for program in programs if program],
        _environment(_VARIABLES),
        [version(name) for name in _DISTRIBUTIONS],
        *_own_files(),
    )


def with_cuda_libraries(key: str, libraries: Iterable[Path]) -> str:
    """Which of NVIDIA's libraries a build takes is known only after a search of this machine."""
    stamps = [(path, stamp_of(path)) for path in libraries]
    return _digest(key, stamps, shutil.which("nvcc"), _environment(_CUDA_VARIABLES))


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        encoded = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(b"%d " % len(encoded) + encoded)
    return digest.hexdigest()


def _environment(names: re.Pattern[str]) -> list[tuple[str, str]]:
    return sorted(item for item in os.environ.items() if names.fullmatch(item[0]))


def _folder_stamps(source: Source, context: Context) -> object:
    archive = open_tree(source, context.cache).archive
    return [(name, stamp_of(f"{archive.root}/{name}")) for name in sorted(archive.names)]


def _own_files() -> Iterator[str | bytes]:
    for root in (PACKAGE, TEMPLATES):
        for parent, folders, names in os.walk(root):
            folders[:] = sorted(set(folders) - {"__pycache__", "templates"})
            for name in sorted(names):
                yield name
                yield Path(parent, name).read_bytes()
