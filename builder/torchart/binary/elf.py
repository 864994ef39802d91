"""What the dynamic loader reads from an ELF library."""

import struct
from pathlib import Path

from torchart.binary.elf_headers import (
    EM_AARCH64,
    EM_X86_64,
    ET_DYN,
    PF_X,
    PT_GNU_STACK,
    PT_LOAD,
    PT_TLS,
    SHT_NOTE,
)
from torchart.binary.elf_image import (
    DT_FLAGS,
    DT_FLAGS_1,
    DT_NEEDED,
    DT_RPATH,
    DT_RUNPATH,
    DT_SONAME,
    ElfImage,
    open_image,
)
from torchart.binary.linkage import Linkage, Symbols, Versions, grouped
from torchart.core.magic import format_of

_SHN_UNDEF = 0
_STB_LOCAL, _STB_WEAK = 0, 2
_HIDDEN = 0x8000
_OLDEST_VERSION = 2
_DF_STATIC_TLS, _DF_1_PIE = 0x10, 0x8000000
_PAGE_SIZE = 0x1000
_NT_GNU_BUILD_ID = 3
# The relocation that puts a variable into the static TLS block.
_INITIAL_EXEC = {EM_X86_64: 18, EM_AARCH64: 1030}


def is_elf(path: Path) -> bool:
    return format_of(path) == "elf"


def read_linkage(path: Path) -> Linkage:
    with open_image(path) as image:
        run_path = ":".join(image.texts(DT_RUNPATH) or image.texts(DT_RPATH))
        stacks = (each.flags for each in image.segments if each.kind == PT_GNU_STACK)
        needs = (need for need in image.version_needs().values() if not need.is_weak)
        return Linkage(
            soname=next(iter(image.texts(DT_SONAME)), None),
            needed=image.texts(DT_NEEDED),
            run_path=tuple(run_path.replace("${ORIGIN}", "$ORIGIN").split(":")) if run_path else (),
            shares_run_path=not image.texts(DT_RUNPATH),
            ignores_shared_run_paths=bool(image.texts(DT_RUNPATH)),
            required_versions=frozenset(image.text(need.name) for need in needs),
            has_executable_stack=any(flags & PF_X for flags in stacks),
            is_misaligned=any(
                (each.address - each.offset) % _PAGE_SIZE
                for each in image.segments
                if each.kind == PT_LOAD
            ),
            is_program=image.header.kind != ET_DYN or bool(image.value(DT_FLAGS_1) & _DF_1_PIE),
        )


def read_symbols(path: Path) -> Symbols:
    exported, hidden, imported = set[str](), set[str](), set[str]()
    owned, versioned, defined = [], [], []
    with open_image(path) as image:
        needs = image.version_needs()
        wanted = {n: (image.text(each.library), image.text(each.name)) for n, each in needs.items()}
        versions = {n: image.text(name) for n, name in image.version_definitions().items()}
        for (start, info, section), number in image.symbols():
            binding, index = info >> 4, number & ~_HIDDEN
            if binding == _STB_LOCAL:
                continue
            name = image.text(start)
            if section != _SHN_UNDEF:
                if index >= _OLDEST_VERSION and index in versions:
                    defined.append((name, versions[index]))
                (hidden if number & _HIDDEN and index > _OLDEST_VERSION else exported).add(name)
            elif binding != _STB_WEAK:
                imported.add(name)
                if index in wanted:
                    owned.append((wanted[index][0], name))
            if index in wanted:
                versioned.append((wanted[index][1], name))
        known = Versions(
            needed=grouped([wanted[n] for n, need in needs.items() if not need.is_weak]),
            defined=frozenset(versions.values()),
            of_exports=grouped(defined),
            hidden=frozenset(hidden - exported),
            has_table=image.has_version_table,
        )
    return Symbols(
        frozenset(exported | hidden), frozenset(imported), grouped(owned), grouped(versioned), known
    )


def static_tls_size(path: Path) -> int:
    """Return how much a library takes of the few bytes that ld.so keeps for fast thread-locals."""
    with open_image(path) as image:
        size = sum(each.memory_size for each in image.segments if each.kind == PT_TLS)
        return size if size and _uses_own_static_tls(image) else 0


def _uses_own_static_tls(image: ElfImage) -> bool:
    is_flagged = bool(image.value(DT_FLAGS) & _DF_STATIC_TLS)
    kind = _INITIAL_EXEC.get(image.header.machine)
    # The flag is also set for another library's variables, and not at all for aarch64.
    if kind is None or not (is_flagged or image.header.machine == EM_AARCH64):
        return is_flagged
    used = {symbol for symbol, each in image.relocations() if each == kind}
    return 0 in used or any(
        section != _SHN_UNDEF and position in used
        for position, ((_, _, section), _) in enumerate(image.symbols())
    )


def build_id(path: Path) -> str | None:
    """Return the hash that the linker gave a library, which stripping and patching keep."""
    with open_image(path) as image:
        for notes in (image.content_of(each) for each in image.sections if each.kind == SHT_NOTE):
            while notes:
                name_size, size, kind = struct.unpack_from(f"{image.encoding.order}III", notes)
                start = 12 + name_size + -name_size % 4
                if (notes[12:start], kind) == (b"GNU\0", _NT_GNU_BUILD_ID):
                    return notes[start : start + size].hex()
                notes = notes[start + size + -size % 4 :]
    return None
