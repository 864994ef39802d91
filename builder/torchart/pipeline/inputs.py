"""All that a build starts from, each read once, and the one cache key that stands for it."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from torchart.config.job import Job
from torchart.core.errors import InputError, ToolchainError
from torchart.core.files import stamp_of
from torchart.core.resources import BINDINGS, PACKAGE, RUNTIME, TEMPLATES
from torchart.core.urls import is_url
from torchart.host.context import Context
from torchart.libtorch.fetch import Source, fetch_step
from torchart.libtorch.layout import open_tree
from torchart.libtorch.licenses import read_license
from torchart.libtorch.probe import probe_step
from torchart.operators.given import Operators, read_operators
from torchart.platforms.toolchain import Toolchain
from torchart.wrapper.custom import CustomSources
from torchart.wrapper.schemas import require_schemas_in

# What compilers, linkers, CMake and the search for CUDA's headers read.
_VARIABLES = re.compile(
    r"CXXFLAGS|LDFLAGS|CPATH|CPLUS_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH"
    r"|GCC_EXEC_PREFIX|CCC_OVERRIDE_OPTIONS|SOURCE_DATE_EPOCH|CMAKE_\w+"
    r"|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET|INCLUDE|LIB|_?CL_?|_?LINK_?"
)
_CUDA_VARIABLES = re.compile(r"CUDA(ARCHS|CXX|FLAGS|_HOME|_PATH)|CUDNN_\w+|NVCC_\w+|CONDA_PREFIX")
# The fields of a job that count by the content of what they name, or only for a CUDA build.
_COUNTED_ELSEWHERE = re.compile(
    r"request|wrapper|operators|license|toolchain|bundle_cuda|cuda_(?!arch)\w+"
)
_DISTRIBUTIONS = ("cmake", "deflate")
_NO_OPERATORS = Operators()


@dataclass(frozen=True)
class BuildInputs:
    """A job with the files and programs that it names. With no `toolchain`, it is only planned."""

    job: Job
    source: Source
    custom: CustomSources | None
    license: Mapping[str, bytes]
    toolchain: Toolchain | None
    environment: Mapping[str, str]
    operators: Operators = _NO_OPERATORS

    @property
    def own_operators(self) -> Operators:
        """Those of this artifact. A split job leaves them to its base."""
        return _NO_OPERATORS if self.job.split else self.operators

    @property
    def own_sources(self) -> Sequence[CustomSources]:
        """The user's sources that this artifact compiles."""
        return [self.custom] if self.custom else self.own_operators.sources

    @property
    def parts(self) -> list["BuildInputs"]:
        """The inputs of each artifact to build: a split job's base, and then the job's own."""
        base = self.job.base
        return [replace(self, job=base, custom=None), self] if base else [self]

    @property
    def cuda_settings(self) -> str:
        """A digest of what matters only if the libtorch proves to be a CUDA build."""
        paths = [path.absolute() for path in self.job.cuda_paths]
        variables = self._variables(_CUDA_VARIABLES)
        return digest(
            [self.job.cuda_libs, self.job.cuda_omit, paths, shutil.which("nvcc"), variables]
        )

    def key(self, context: Context) -> str:
        """Return the cache key. Files count by their content, wherever they are."""
        job, request, source = self.job, self.job.request, self.source
        own_files = self.own_operators.licenses | (self.custom.licenses if self.custom else {})
        for sources in self.own_sources:
            own_files |= sources.in_project
        # The archive decides the string ABI, whether or not the triple names it.
        platform = request.triple.with_tags(cxxstring_abi=None)
        return digest(
            {
                "request": [platform, request.version, request.variant],
                "options": {
                    k: v for k, v in vars(job).items() if not _COUNTED_ELSEWHERE.fullmatch(k)
                },
                "wrapper": digest_of_files(own_files),
                "operators": [
                    [each.name, str(each.origin), context.cache.checksum(each.path)]
                    for each in self.own_operators.libraries
                ],
                "license": digest_of_files(self.license),
                "archive": [source.path.name, source.official_url],
                "compiling": self.compiling_key(context),
                "bindings": _digest_of_folder(BINDINGS),
            }
        )

    def compiling_key(self, context: Context) -> str:
        """Return the part of the key that decides what the generated sources compile to."""
        compiler = self.toolchain.compiler.command if self.toolchain else ()
        programs = filter(None, map(shutil.which, (*compiler, "as", "ld")))
        return digest(
            {
                "content": self.source.sha256 or _folder_stamps(self.source, context),
                "toolchain": self.toolchain,
                "programs": {program: stamp_of(program) for program in programs},
                "environment": self._variables(_VARIABLES),
                "torchart": own_digest(),
            }
        )

    def _variables(self, names: re.Pattern[str]) -> dict[str, str]:
        return {name: value for name, value in self.environment.items() if names.fullmatch(name)}


def read_inputs(job: Job, context: Context, compiles: bool = True) -> BuildInputs:
    """Read what a job names. What can be refused is refused before a download of gigabytes."""
    for path in job.cuda_paths:
        if not path.is_dir():
            raise InputError(f"--cuda-path {path} is not a folder.", "Check the path.")
    custom = CustomSources.read(job.wrapper) if job.wrapper else None
    operators = read_operators(job.operators, context)
    if job.request.version and (custom is None or job.split):
        require_schemas_in(job.request.version.release)
    given_license = {} if job.license is None else read_license(job.license, context)
    if job.request.location is None:
        job.request.release()
    toolchain = _find_toolchain(job, context) if compiles else None
    source = fetch_step(job.request, context)
    if toolchain and not toolchain.compiler.has_every_standard:
        libtorch, _ = probe_step(job.request, source, context)
        toolchain = toolchain.with_standard(libtorch.cxx_standard, job.toolchain, context)
    return BuildInputs(job, source, custom, given_license, toolchain, dict(os.environ), operators)


def _find_toolchain(job: Job, context: Context) -> Toolchain:
    try:
        return Toolchain.find(job.request.triple, job.toolchain, context)
    except ToolchainError:
        # A libtorch that contradicts the triple is the likelier mistake.
        if job.request.location and not is_url(job.request.location):
            probe_step(job.request, fetch_step(job.request, context), context)
        raise


def _hash(contents: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(b"%d " % len(content) + content)
    return digest.hexdigest()


def digest(value: object) -> str:
    return _hash([json.dumps(value, sort_keys=True, default=repr).encode()])


def digest_of_files(files: Mapping[str, bytes]) -> str:
    return digest({name: _hash([content]) for name, content in files.items()})


def _folder_stamps(source: Source, context: Context) -> object:
    archive = open_tree(source, context.cache).archive
    return {name: stamp_of(f"{archive.root}/{name}") for name in archive.names}


@cache
def own_digest() -> list[str]:
    """It leaves out the Julia bindings, so that a change to them compiles no runtime."""
    return [*map(_digest_of_folder, (PACKAGE, RUNTIME, TEMPLATES)), *map(version, _DISTRIBUTIONS)]


@cache
def _digest_of_folder(root: Path) -> str:
    contents = []
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {"__pycache__", "shipped"})
        for name in sorted(set(names) - {"Manifest.toml"}):
            contents += [os.fsencode(name), Path(parent, name).read_bytes()]
    return _hash(contents)
