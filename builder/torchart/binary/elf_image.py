"""Reading an ELF library. Its tables are found through its segments, as ld.so finds them.

pyelftools takes seconds over libtorch's tables, so it serves only as the judge in the tests.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from torchart.binary.elf_headers import PT_DYNAMIC, PT_LOAD, Encoding, FileHeader, Section, Segment
from torchart.core.errors import InputError
from torchart.core.files import read_exactly

DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29
DT_FLAGS, DT_FLAGS_1 = 30, 0x6FFFFFFB

_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_GNU_HASH = 4, 5, 6, 10, 0x6FFFFEF5
_DT_VERSYM, _DT_VERDEF, _DT_VERNEED = 0x6FFFFFF0, 0x6FFFFFFC, 0x6FFFFFFE
# The tags of each table's address and size.
_RELA, _REL, _JUMP_SLOTS, _DT_PLTREL = (7, 8), (17, 18), (23, 2), 20
# The last two are DT_AUXILIARY and DT_FILTER.
_TEXT_TAGS = (DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH, 0x7FFFFFFD, 0x7FFFFFFF)
_VER_FLG_WEAK = 2
_MOST_VERSIONS = 0x7FFF


class Tag(NamedTuple):
    """An entry of the dynamic section. `position` is where its value lies in the file."""

    kind: int
    value: int
    position: int


class VersionNeed(NamedTuple):
    """A version that is needed of a library. Both are offsets into the strings."""

    library: int
    name: int
    is_weak: bool


class ElfImage:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.encoding = stream, Encoding(stream)
        (self.header,) = self.encoding.read(stream, FileHeader, 0, 1)
        self.segments = self.encoding.read(
            stream, Segment, self.header.segments_offset, self.header.segment_count
        )
        ends = (each.offset + each.file_size for each in self.segments if each.kind == PT_LOAD)
        read_exactly(stream, max(ends, default=0), 0)
        self.tags = list(self._tags())
        self._values = {tag.kind: tag.value for tag in self.tags}

    @cached_property
    def sections(self) -> list[Section]:
        header = self.header
        return self.encoding.read(
            self.stream, Section, header.sections_offset, header.section_count
        )

    def content_of(self, section: Section) -> bytes:
        return read_exactly(self.stream, section.offset, section.size)

    def name_of(self, section: Section) -> str:
        return _text_at(self._section_names, section.name_start)

    def section_named(self, name: str) -> Section | None:
        return next((each for each in self.sections if self.name_of(each) == name), None)

    @cached_property
    def _section_names(self) -> bytes:
        return self.content_of(self.sections[self.header.names_section])

    def value(self, tag: int) -> int:
        return self._values.get(tag, 0)

    def word(self, value: int) -> bytes:
        return struct.pack(self.encoding.order + self.encoding.word, value)

    @cached_property
    def strings_offset(self) -> int:
        return self._offset(self.value(_DT_STRTAB))

    @cached_property
    def strings(self) -> bytes:
        return read_exactly(self.stream, self.strings_offset, self.value(_DT_STRSZ))

    def text(self, start: int) -> str:
        return _text_at(self.strings, start)

    def texts(self, tag: int) -> tuple[str, ...]:
        return tuple(self.text(each.value) for each in self.tags if each.kind == tag)

    @property
    def has_version_table(self) -> bool:
        return _DT_VERSYM in self._values

    def symbols(self) -> Iterator[tuple[tuple[int, int, int], int]]:
        """Yield each symbol's name, info and section, and the number of its version."""
        count = self._symbol_count
        rows = self._table(_DT_SYMTAB, "IBxH16x" if self.encoding.is_wide else "I8xBxH", count)
        numbers = self._table(_DT_VERSYM, "H", count) if self.has_version_table else [(1,)] * count
        return zip(rows, (number for (number,) in numbers), strict=False)  # type: ignore[arg-type]

    def version_needs(self) -> dict[int, VersionNeed]:
        """Return the versions that it needs, by the numbers that its symbols give them."""
        needs = {}
        for entry in self._chain(self._start(_DT_VERNEED), 12):
            library, first = self._at(entry, "4xII")
            for position in self._chain(entry + first, 12):
                flags, number, name = self._at(position, "4xHHI")
                if number in needs:
                    raise ValueError("it needs one version twice")
                needs[number] = VersionNeed(library, name, bool(flags & _VER_FLG_WEAK))
        return needs

    def version_definitions(self) -> dict[int, int]:
        """Return the name of each version that it defines, by number. The first is its own name."""
        entries = self._chain(self._start(_DT_VERDEF), 16)
        found = ((entry, *self._at(entry, "4xH6xI")) for entry in entries)
        return {number: self._at(entry + first, "I")[0] for entry, number, first in found}

    def string_references(self) -> Iterator[int]:
        """Yield every place at which a string in use starts. One may be the end of another."""
        yield from (tag.value for tag in self.tags if tag.kind in _TEXT_TAGS)
        yield from (name for (name, _, _), _ in self.symbols())
        yield from (start for need in self.version_needs().values() for start in need[:2])
        yield from self.version_definitions().values()

    def relocations(self) -> Iterator[tuple[int, int]]:
        """Yield each relocation's symbol and kind."""
        bits = 32 if self.encoding.is_wide else 8
        of_slots = 3 if self.value(_DT_PLTREL) == _RELA[0] else 2
        for (table, size), words in ((_RELA, 3), (_REL, 2), (_JUMP_SLOTS, of_slots)):
            count = self.value(size) // struct.calcsize(self.encoding.word) // words
            for row in self._table(table, self.encoding.word * words, count):
                yield divmod(row[1], 1 << bits)

    @cached_property
    def _symbol_count(self) -> int:
        """The number of symbols, which only the hash tables and the relocations tell."""
        if start := self._start(_DT_HASH):
            return self._at(start, "4xI")[0]
        if start := self._start(_DT_GNU_HASH):
            count, first, filters = self._at(start, "III")
            buckets = start + 16 + filters * struct.calcsize(self.encoding.word)
            if last := max(self._at(buckets, f"{count}I"), default=0):
                while not self._at(buckets + 4 * (count + last - first), "I")[0] & 1:
                    last += 1
                return last + 1
        return max((symbol + 1 for symbol, _ in self.relocations()), default=0)

    def _tags(self) -> Iterator[Tag]:
        size = struct.calcsize(self.encoding.word)
        for segment in self.segments:
            if segment.kind == PT_DYNAMIC and segment.file_size:
                start = self._offset(segment.address)
                for position in range(start, start + segment.file_size, 2 * size):
                    kind, value = self._at(position, 2 * self.encoding.word)
                    if not kind:
                        return
                    yield Tag(kind, value, position + size)

    def _chain(self, position: int, step_at: int) -> Iterator[int]:
        """Yield the places of a list whose entries each give the distance to the next."""
        for _ in range(_MOST_VERSIONS if position else 0):
            yield position
            (step,) = self._at(position + step_at, "I")
            if not step:
                return
            position += step

    def _start(self, tag: int) -> int:
        return self._offset(self._values[tag]) if tag in self._values else 0

    def _offset(self, address: int) -> int:
        for segment in self.segments:
            if segment.kind == PT_LOAD and 0 <= address - segment.address < segment.file_size:
                return address - segment.address + segment.offset
        raise ValueError("one of its tables lies outside its segments")

    def _table(self, tag: int, layout: str, count: int) -> Iterator[tuple[int, ...]]:
        row = struct.Struct(self.encoding.order + layout)
        start = self._start(tag) if count else 0
        return row.iter_unpack(read_exactly(self.stream, start, count * row.size))

    def _at(self, position: int, layout: str) -> tuple[int, ...]:
        fields = struct.Struct(self.encoding.order + layout)
        return fields.unpack(read_exactly(self.stream, position, fields.size))


def _text_at(strings: bytes, start: int) -> str:
    return strings[start : strings.index(0, start)].decode(errors="replace")


@contextmanager
def open_image(path: Path) -> Iterator[ElfImage]:
    with path.open("rb") as stream:
        try:
            yield ElfImage(stream)
        except (struct.error, ValueError, OverflowError, IndexError) as error:
            raise InputError(
                f"{path} is not a whole ELF library: {error}.", "Get a whole copy of it."
            ) from error
