"""A folder of C++ sources that register operators."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from torchart.core.errors import InputError
from torchart.wrapper.cuda_leaks import without_comments
from torchart.wrapper.custom import CustomSources

_REGISTRATION = re.compile(r"TORCH_LIBRARY(_FRAGMENT|_IMPL)?\s*\(\s*(?a:(\w+))|RegisterOperators\b")
_PYTHON_USE = re.compile(
    r'#\s*include\s*[<"](Python\.h|torch/(extension|python)\.h|pybind11/)|\bPYBIND11_MODULE\b'
)


def read_sources(folder: Path, taken_names: Collection[str]) -> CustomSources:
    """Read a folder, and name it after its namespace, so that a build never depends on a path."""
    sources = CustomSources.read(folder, "--operators")
    names = (*sources.cpp, *sources.cuda, *sources.headers)
    code = {name: without_comments(sources.text_of(name)) for name in names}
    if uses := [f"  {folder / name}:{line}" for name in names for line in _python_uses(code[name])]:
        raise InputError(
            "\n".join(["These lines need Python, and a Julia process has none:", *uses]),
            "Include <torch/library.h> and <ATen/ATen.h> in their place, register each function "
            "with TORCH_LIBRARY, and put what only Python needs behind an #ifdef.",
        )
    found = [match for text in code.values() for match in _REGISTRATION.finditer(text)]
    if not found:
        raise InputError(
            f"The sources in {folder} register no operator.",
            "Register each with TORCH_LIBRARY, from <torch/library.h>.",
        )
    namespace = min(found, key=lambda match: (not match[2], match[1] or ""))[2] or "own"
    choices = (f"{namespace}{number if number > 1 else ''}" for number in count(1))
    name = next(each for each in choices if each not in taken_names)
    return replace(sources, folder=f"operators/{name}")


def library_of(sources: CustomSources) -> str:
    """Return the name, less its suffix, that CMakeLists.txt gives their library."""
    return f"lib{sources.name}_operators"


def _python_uses(code: str) -> Iterator[str]:
    """Yield the lines that no #if guards. Whether a guard holds is for the compiler to say."""
    depth = 0
    for number, line in enumerate(code.split("\n"), 1):
        depth += bool(re.match(r"\s*#\s*if", line)) - bool(re.match(r"\s*#\s*endif", line))
        if depth == 0 and _PYTHON_USE.search(line):
            yield f"{number}: {line.strip()}"
