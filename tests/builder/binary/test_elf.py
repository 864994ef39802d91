"""Our reader of ELF files, with pyelftools as the judge."""

import subprocess
from dataclasses import astuple
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from torchart.binary.elf import build_id
from torchart.binary.elf_image import open_image

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("width", ["-m64", "-m32"])
def test_headers_are_read_and_written_back(width):
    Path("a.c").write_text("int answer(void) { return 42; }")
    flags = [width, "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id"]
    subprocess.run(["cc", *flags, "a.c", "-o", "a.so"], check=True)
    path = Path("a.so")
    with open_image(path) as image, ELFFile.load_from_path(path) as judge:
        assert [(image.name_of(s), s.offset, s.size, s.flags) for s in image.sections] == [
            (s.name, s["sh_offset"], s["sh_size"], s["sh_flags"]) for s in judge.iter_sections()
        ]
        fields = ("flags", "offset", "vaddr", "paddr", "filesz", "memsz", "align")
        assert [astuple(segment)[1:] for segment in image.segments] == [
            tuple(segment[f"p_{name}"] for name in fields) for segment in judge.iter_segments()
        ]
        (note,) = judge.get_section_by_name(".note.gnu.build-id").iter_notes()
        assert build_id(path) == note["n_desc"]
        content, pack = path.read_bytes(), image.encoding.pack
        assert content.startswith(b"".join(map(pack, [image.header, *image.segments])))
        assert content.endswith(b"".join(map(pack, image.sections)))
