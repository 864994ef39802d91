"""Libraries of operators that come compiled, with the libraries that they need in turn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.binary.graph import walk_files
from torchart.binary.library import LIBRARY_NAME, read_linkage, read_symbols
from torchart.binary.system import is_left_to_host
from torchart.binary.torch_symbols import PYTHON_SYMBOL
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.core.magic import format_of
from torchart.host.cache import Blob
from torchart.libraries.nvidia.rules import is_driver, is_nvidias
from torchart.operators.origin import Origin, origin_of

# torch::Library and RegisterOperators, as GCC and MSVC name them, and the stable C interface.
_REGISTERS = re.compile(r"5torch7Library|Library@torch|RegisterOperators|aoti_torch_library_")
_OF_LIBTORCH = re.compile(r"(lib)?(c10(_cuda)?|torch(_cpu|_cuda\w*|_python)?|shm|gomp|i?omp5?)\..*")
_OF_PYTHON = re.compile(r"(lib)?python\d.*")
_HASH_IN_NAME = re.compile(r"[-.][0-9a-f]{8}(?=\.so)")
_TORCH_PYTHON = "libtorch_python.so"


@dataclass(frozen=True)
class PrebuiltLibrary:
    """A library, with the name that it gets in the artifact. Only some `register` operators."""

    name: str
    path: Path
    origin: Origin
    registers: bool

    @property
    def redirects(self) -> dict[str, str]:
        """The libraries that it is to need in place of others.

        PyTorch links each extension to its Python part, whether or not the extension uses it.
        """
        needed = read_linkage(self.path).needed
        renamed = {name: _HASH_IN_NAME.sub("", name) for name in needed if is_nvidias(name)}
        renamed[_TORCH_PYTHON] = "libtorch.so"
        return {old: new for old, new in renamed.items() if old in needed and old != new}


@dataclass(frozen=True)
class Prebuilt:
    """What one --operators has given. `libraries` is in load order.

    `wheel` is the file that they have come in, if any, and `root` is where that is unpacked.
    """

    location: str
    libraries: Sequence[PrebuiltLibrary]
    warnings: Sequence[str]
    root: Path
    wheel: Blob | None = None

    @property
    def licenses(self) -> Mapping[str, bytes]:
        return {
            f"operators/{_plain(each.origin.name)}/{name}": text
            for each in self.libraries
            for name, text in each.origin.licenses.items()
        }


def read_prebuilt(location: str, path: Path, wheel: Blob | None = None) -> Prebuilt:
    """Read a library, or the libraries in a package's folder."""
    files = [file for file in files_below(path) if LIBRARY_NAME.fullmatch(file.name)]
    files = [file for file in files if format_of(file) in ("elf", "macho", "pe")]
    if any(_OF_LIBTORCH.fullmatch(file.name) and "c10" in file.name for file in files):
        raise InputError(
            f"--operators {location} holds libtorch itself.",
            "Give the folder of one package of operators, such as site-packages/torchvision.",
        )
    candidates = dict.fromkeys(map(Path.resolve, files if path.is_dir() else [path]))
    own = [each for each in candidates if any(map(_REGISTERS.search, read_symbols(each).imported))]
    if not own:
        raise InputError(
            f"--operators {location} has no library that registers operators.",
            "Give a library that uses TORCH_LIBRARY, its package, or the folder of its sources.",
        )
    for_python = {each: why for each in own if (why := next(_python_needs(each), None))}
    reasons = [f"{each.name} needs Python, for {why}" for each, why in for_python.items()]
    if len(for_python) == len(own):
        raise InputError(
            f"--operators {location} cannot be used from Julia: {'; '.join(reasons)}.",
            "Give the folder of its C++ sources, or a build of it without its Python module.",
        )
    libraries = _with_helpers(location, [each for each in own if each not in for_python])
    warnings = [f"Of {location}, some operators are left out: {why}." for why in reasons]
    warnings += [
        f"No licence came with {origin}. Add its text before you publish the build."
        for origin in dict.fromkeys(str(e.origin) for e in libraries if not e.origin.licenses)
    ]
    return Prebuilt(location, libraries, warnings, path.resolve(), wheel)


def is_supplied(name: str) -> bool:
    """Tell whether a library is libtorch's, NVIDIA's or the machine's to supply."""
    is_elses = is_nvidias(name) or is_driver(name) or is_left_to_host(name)
    return is_elses or _OF_LIBTORCH.fullmatch(name) is not None


def _python_needs(library: Path) -> Iterator[str]:
    yield from sorted(filter(PYTHON_SYMBOL.match, read_symbols(library).imported))
    for name in read_linkage(library).needed:
        # Only an ELF library can be made to do without it.
        if _OF_PYTHON.fullmatch(name) or ("torch_python" in name and name != _TORCH_PYTHON):
            yield name


def _with_helpers(location: str, own: Sequence[Path]) -> list[PrebuiltLibrary]:
    roots = {path.name: path for path in own}

    def find(name: str, user: Path | None) -> Path | None:
        if user is None or is_supplied(name):
            return roots.get(name)
        folders = (
            each.replace("$ORIGIN", str(user.parent)) for each in read_linkage(user).run_path
        )
        places = (Path(folder, name) for folder in (*folders, str(user.parent)))
        return next((place.resolve() for place in places if place.is_file()), None)

    closure = walk_files(roots, find)
    if missing := [closure.chains[name] for name in closure.missing if not is_supplied(name)]:
        raise InputError(
            f"--operators {location} needs libraries that were not found: {', '.join(missing)}.",
            "Put them beside it, or give the package where it is installed with them.",
        )
    needed = {name for path in closure.libraries.values() for name in read_linkage(path).needed}
    libraries = []
    for name, path in closure.libraries.items():
        origin = origin_of(path)
        shipped = name if name in needed else _own_name(name, origin)
        libraries.append(PrebuiltLibrary(shipped, path, origin, path in own))
    return libraries


def _own_name(file_name: str, origin: Origin) -> str:
    """Every Python package calls its library _C, so the package's name goes before that."""
    if file_name.startswith("lib"):
        return file_name
    words = dict.fromkeys(_plain(each) for each in (origin.name, file_name.partition(".")[0]))
    return f"lib{'_'.join(words)}{Path(file_name).suffix.replace('.pyd', '.dll')}"


def _plain(name: str) -> str:
    return re.sub(r"(?a)\W+", "_", name).strip("_")
