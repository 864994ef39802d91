"""The programs that a test sees, so that none passes only because this machine has more."""

import shutil
from pathlib import Path

# What the README asks for. A compiler brings the assembler, the linker and their tools.
ASKED_FOR = """c++ g++ cc gcc ar as c++filt ld nm objcopy objdump ranlib readelf strip
    git julia micromamba python3"""
# Of the packages that every Debian has.
BASE_SYSTEM = """awk basename bash cat chmod cksum cp cut dd df dirname echo env false find getconf
    grep gzip head id install ldconfig ldd ln ls mkdir mktemp mount mv printf readlink realpath rm
    sed setarch sh sleep sort stat tail tar timeout touch tr true uname unshare wc xargs"""
# Tests with one of these marks see the machine's whole PATH.
SEEING_ALL = ("debian", "large", "sweep")


def link_usual_programs(folder):
    for name in (*ASKED_FOR.split(), *BASE_SYSTEM.split()):
        if found := shutil.which(name):
            Path(folder, name).symlink_to(Path(found).absolute())
    return str(folder)
