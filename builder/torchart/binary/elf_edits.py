"""Small edits of an ELF library, in place. Nothing moves, unlike with patchelf."""

from pathlib import Path

from torchart.binary.elf import PF_X, open_elf, sections, segment_headers


def clear_executable_stack(path: Path) -> bool:
    """Whether the library asked for one."""
    with open_elf(path) as elf, path.open("r+b") as output:
        for index, header in enumerate(segment_headers(elf)):
            if header.p_type == "PT_GNU_STACK" and header.p_flags & PF_X:
                header.p_flags &= ~PF_X
                output.seek(elf.header.e_phoff + index * elf.header.e_phentsize)
                output.write(elf.structs.Elf_Phdr.build(header))
                return True
    return False


def drop_foreign_run_paths(path: Path) -> bool:
    """Keeps the folders that count from $ORIGIN, if there are any. Whether there were others."""
    with open_elf(path) as elf, path.open("r+b") as output:
        for section in sections(elf, "SHT_DYNAMIC"):
            for tag in (*section.iter_tags("DT_RUNPATH"), *section.iter_tags("DT_RPATH")):
                old = tag.runpath if tag["d_tag"] == "DT_RUNPATH" else tag.rpath
                new = ":".join(f for f in old.split(":") if f.startswith(("$ORIGIN", "${ORIGIN}")))
                if new not in ("", old):
                    output.seek(elf.get_section(section["sh_link"])["sh_offset"] + tag["d_val"])
                    output.write(new.encode().ljust(len(old.encode()), b"\0"))
                    return True
    return False
