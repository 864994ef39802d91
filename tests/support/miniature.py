"""Tiny libraries, really compiled, for the faults that no real libtorch has."""

import shutil
import struct
import sys
import zipfile
from hashlib import sha256
from pathlib import Path

from support.tools import TOOLS, made_once, require, run
from torchart.artifact.tarball import compress, join
from torchart.core.files import files_below

ZIG = (sys.executable, "-m", "ziglang")

ORIGIN = "-Wl,-rpath,$ORIGIN"


def compile_library(path, source="", *flags, soname=True, compiler="c++"):
    path.parent.mkdir(parents=True, exist_ok=True)
    named = [f"-Wl,-soname,{path.name}"] if soname else []
    command = [require(compiler), "-shared", "-fPIC", "-xc++", "-", "-xnone", "-Wl,--no-as-needed"]
    command += [*named, *flags]
    inputs = [*map(_input_of, flags)]
    if None in inputs or '#include "' in source:
        run(*command, "-o", path, input=source)
        return path

    def link(folder):
        folder.mkdir()
        run(*command, "-o", folder / path.name, input=source)

    # Hundreds of tests ask for the same few libraries.
    program = Path(command[0]).resolve()
    facts = (program, program.stat().st_mtime, path.name, soname, source, inputs)
    kept = made_once(TOOLS / "libraries" / sha256(repr(facts).encode()).hexdigest(), link)
    path.unlink(missing_ok=True)
    return Path(shutil.copy(kept / path.name, path))


def _input_of(flag):
    """What a flag adds to a library, or None if that may depend on the folder."""
    if isinstance(flag, Path):
        has_soname = flag.name.encode() in flag.read_bytes()
        return (flag.name, flag.read_bytes()) if has_soname else None
    return flag if flag.startswith(("-D", "-Wl,-rpath,$ORIGIN", "-Wl,-z")) else None


def misalign(library):
    """Move the last segment of an ELF file in the file, but not in memory."""
    data = bytearray(library.read_bytes())
    start, size, count = struct.unpack_from("<Q14xHH", data, 32)
    headers = range(start, start + size * count, size)
    last = max(at for at in headers if struct.unpack_from("<I", data, at) == (1,))
    struct.pack_into("<Q", data, last + 8, struct.unpack_from("<Q", data, last + 8)[0] - 8)
    library.write_bytes(data)


def compile_dylib(path, source, *flags, target="aarch64-macos.12.0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    Path("zig.c").write_text(source)
    command = [*ZIG, "cc", f"--target={target}", "-O2", "-s", "-shared", "zig.c", "-o", path]
    named = () if "-install_name" in flags else ("-install_name", f"@rpath/{path.name}")
    run(*command, *named, *flags)
    return path


def compile_dll(path, source, *flags, libraries=()):
    """With no C runtime, which zig would take a minute to compile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Path("zig.c").write_text(source)
    run(*ZIG, "cc", "--target=x86_64-windows-gnu", "-O2", *flags, "-c", "zig.c", "-o", "zig.obj")
    run(
        *ZIG, "lld-link", "-dll", "-noentry", "-nodefaultlib", f"-out:{path}", "zig.obj", *libraries
    )
    return path


def tiny_project(compiler="c++", *core_flags):
    lib = Path("libtorch/lib")
    source = """namespace std { inline namespace __cxx11 { struct text {}; } }
        namespace c10 { void use(std::text) {} int answer() { return 42; } }"""
    user = compile_library(lib / "libc10.so", source, *core_flags, compiler=compiler)
    for name in ("libtorch_cpu.so", "libtorch.so"):
        user = compile_library(lib / name, "", user, ORIGIN, compiler=compiler)
    files = {
        "libtorch/include/ATen/ATen.h": "namespace c10 { int answer(); }",
        "libtorch/build-version": "2.13.0+cpu",
        "libtorch/LICENSE": "terms",
        "mine/a.cpp": '#include <ATen/ATen.h>\nextern "C" int ask() { return c10::answer(); }\n',
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    archive = zip_of(Path("libtorch"), Path.cwd() / "libtorch.zip")
    return ["build", "--libtorch", archive, "--wrapper", Path.cwd() / "mine", "--json"]


def miniature_libtorch(root, version="2.13.0+cpu", string_abi=1, extra_libraries=()):
    source = """#include <string>
        namespace c10 { void use(std::string) {} }
        namespace std { namespace __cxx11 { void leaked_from_libstdcxx() {} } }"""
    compile_library(root / "lib/libc10.so", source, f"-D_GLIBCXX_USE_CXX11_ABI={string_abi}")
    for name in extra_libraries:
        compile_library(root / "lib" / name)
    (root / "include/ATen").mkdir(parents=True)
    (root / "include/ATen/ATen.h").touch()
    (root / "build-version").write_text(f"{version} \r\n")
    return root


def zip_of(folder, path, top="libtorch/", separator="/"):
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                name = top + file.relative_to(folder).as_posix()
                archive.writestr(name.replace("/", separator), file.read_bytes())
    return path


def pack(folder, path, jobs=1):
    files = {file.relative_to(folder).as_posix(): file for file in files_below(folder)}
    return join([compress(files, path.with_suffix(".piece"), jobs)], path)
