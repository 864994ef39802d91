"""Tiny libraries, really compiled, for the faults that no real libtorch has."""

import zipfile

from support.tools import require, run
from torchart.files import files_below
from torchart.julia.tarball import compress, join


def compile_library(path, source="", *flags, soname=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    named = [f"-Wl,-soname,{path.name}"] if soname else []
    command = [require("c++"), "-shared", "-fPIC", "-xc++", "-", "-xnone", "-Wl,--no-as-needed"]
    run(*command, *named, *flags, "-o", path, input=source)
    return path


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
