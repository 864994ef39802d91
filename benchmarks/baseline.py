"""The conventional build: unzip, a C function per operator over torch/torch.h at -O3, tar."""

import json
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import run
from torchart.wrapper.aten import functions_for_schemas
from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.kinds import CParameter, Parameter
from torchart.wrapper.schemas import SCHEMA_HEADER, parse_schema

_DECLARATION = re.compile(r"(?m)^[^(\n]+\((.*)\); // (\{.*\})$")
_LIBRARIES = ("libtorch.so", "libtorch_cpu.so", "libc10.so", "libgomp.so.1")
_CALLS = Path(__file__).with_name("conversions.h")


def write_sources(torch_root: Path, generated: Path, folder: Path) -> int:
    """The operators, beside torchart's runtime as it is. Returns how many there are."""
    declared = _DECLARATION.findall((torch_root / SCHEMA_HEADER).read_text())
    types = {json.loads(note)["schema"]: re.split(r", (?=\D)", text) for text, note in declared}
    bindings, _ = functions_for_schemas(map(parse_schema, types))
    functions = [_function(b, types[f"aten::{b.summary}"]) for b in bindings]
    (folder / "operators.cpp").write_text("\n".join([f'#include "{_CALLS}"', *functions]))
    runtime = [path for path in generated.glob("runtime/*/*.cpp") if path.name != "cuda.cpp"]
    runtime.append(generated / "generated/direct_operators.cpp")
    includes = ["#include <torch/torch.h>", *(f'#include "{path}"' for path in sorted(runtime))]
    (folder / "runtime.cpp").write_text("\n".join(includes))
    return len(functions)


def compiler_flags(torch_root: Path) -> list[str]:
    folders = ("include", "include/torch/csrc/api/include")
    return ["-std=c++20", "-DNDEBUG", "-fPIC", *(f"-isystem{torch_root}/{f}" for f in folders)]


def build(wheel: Path, generated: Path, folder: Path) -> Path:
    """Of a wheel it unpacks only what an official zip holds."""
    run("unzip", "-q", wheel, "torch/lib/*", "torch/include/*", "torch/share/*", "-d", folder)
    root, lib = folder / "torch", folder / "artifact/lib"
    flags = compiler_flags(root) + [
        f"-I{generated}/{f}" for f in ("include", "generated", "runtime")
    ]

    def compile_unit(name: str) -> Path:
        run("g++", "-O3", *flags, "-c", folder / f"{name}.cpp", "-o", folder / f"{name}.o")
        return folder / f"{name}.o"

    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(compile_unit, ("operators", "runtime")))
    lib.mkdir(parents=True)
    links = (f"-L{root}/lib", "-ltorch", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined")
    run("g++", "-shared", "-s", *objects, *links, "-o", lib / "libdoeye_caml.so")
    for name in _LIBRARIES:
        run("strip", root / "lib" / name, "-o", lib / name)
    run("tar", "-czf", folder / "baseline.tar.gz", "-C", lib.parent, "lib")
    return folder / "baseline.tar.gz"


def _function(binding: WrapperFunction, declared: Sequence[str]) -> str:
    arguments = ", ".join(map(_argument, binding.parameters, declared))
    call = f"at::_ops::{binding.symbol.removeprefix('aten_')}::call({arguments})"
    places = [_names(result.c_parameters) for result in binding.results]
    if len(places) == 1:
        body = f"put({places[0]}, {call});"
    else:
        puts = (f"put({place}, std::get<{i}>(all_));" for i, place in enumerate(places))
        body = f"{'auto all_ = ' * bool(places)}{call}; {' '.join(puts)}"
    failure = f'return torchart::report_exception("{binding.symbol}");'
    return f"{binding.prototype} {{ try {{ {body} return 0; }} catch (...) {{ {failure} }} }}"


def _argument(parameter: Parameter, declared: str) -> str:
    wanted = re.sub(r"^const |( &)? \w+$", "", declared)
    return f"As<{wanted}>::from({_names(parameter.c_parameters)})"


def _names(parameters: Iterable[CParameter]) -> str:
    return ", ".join(parameter.name for parameter in parameters)
