"""Compiles the runtime with warnings as errors, and runs clang-tidy on the files that are given."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.tools import REPOSITORY
from torchart.host.cache import Cache


def commands(files, scratch):
    context = torchart.Context(Cache(SHARED_CACHE))
    root = torchart.generate(scratch, libtorch=wheel(), context=context).torch_root
    build = scratch / "build"
    configure = ["cmake", "-S", scratch, "-B", build, "-GNinja", "--log-level=WARNING"]
    subprocess.run([*configure, f"-DTORCH_ROOT={root}", "-DCMAKE_CXX_FLAGS=-Werror"], check=True)
    yield ["cmake", "--build", build, "--target", "runtime"]

    flags = ["-std=c++20", "-DAT_PER_OPERATOR_HEADERS", f"-I{REPOSITORY}/runtime/src"]
    flags += [f"-isystem{scratch}/generated", f"-isystem{root}/include"]
    flags += [f"-isystem{root}/include/torch/csrc/api/include"]
    # As one unit, since parsing libtorch's headers takes most of the time.
    sources = [Path(file).absolute() for file in files if file.endswith(".cpp")]
    unit, named = scratch / "linted.cpp", "|".join(f"{re.escape(file)}$" for file in files)
    unit.write_text("".join(f'#include "{path}"  // NOLINT\n' for path in sources))
    options = [f"--config-file={REPOSITORY}/.clang-tidy", f"--header-filter={named}"]
    yield ["clang-tidy", "--quiet", *options, unit, "--", *flags]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        sys.exit(any([*pool.map(subprocess.call, commands(sys.argv[1:], Path(scratch)))]))
