"""What `archs` prints."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from torchart.cli.output import table
from torchart.core.gpu import capability
from torchart.core.sizes import megabytes

if TYPE_CHECKING:
    from torchart.libraries.nvidia.gpu_code import Survey

Report = tuple[dict[str, object], list[str]]


def lists(survey: Survey) -> dict[str, str]:
    built_for = survey.built_for
    return {
        "torch": built_for.torch_list(),
        "gencode": built_for.gencode_flags(),
        "cmake": built_for.cmake_list(),
    }


def document(survey: Survey) -> dict[str, object]:
    return {
        "built_for": [str(code) for code in survey.built_for.codes],
        "lists": lists(survey),
        "libraries": [
            {
                "name": library.name,
                "containers": library.containers,
                "code": {
                    str(code): {"entries": library.entries[code], "size": size}
                    for code, size in sorted(library.sizes.items())
                },
            }
            for library in survey.libraries
        ],
    }


def overview(survey: Survey, path: Path) -> list[str]:
    if survey.leading is None:
        return [f"{path} holds no GPU code."]
    entries = survey.entries
    code = [(str(code), str(entries[code]), megabytes(size)) for code, size in survey.sizes.items()]
    libraries = [
        (library.name, megabytes(library.sizes.total()), " ".join(map(str, library.built_for)))
        for library in survey.libraries
    ]
    return [
        *table([("Code", "Pieces", "Size"), *code]),
        "",
        *table([("Library", "GPU code", "Most kernels are built for"), *libraries]),
    ]


def support(survey: Survey, gpus: Sequence[int]) -> Report:
    answers, lines = [], []
    for gpu in gpus:
        runs = survey.runs_on(gpu)
        used = {library.name: library.code_used_on(gpu) for library in survey.libraries}
        by_code = {
            name: {str(c): n for c, n in found.most_common()} for name, found in used.items()
        }
        answers.append({"gpu": capability(gpu), "runs": runs, "code_used": by_code})
        lines.append(
            f"A GPU of compute capability {capability(gpu)} can{'' if runs else 'not'} run it."
        )
        lines += table(
            [
                (
                    f"  {library.name}",
                    f"{used[library.name].total()} of {library.containers} containers",
                    " ".join(by_code[library.name]),
                )
                for library in survey.libraries
            ]
        )
    return {"gpus": answers}, lines


def difference(first: Survey, second: Survey) -> Report:
    before, after = first.sizes, second.sizes
    only_first = [str(code) for code in before if code not in after]
    only_second = [str(code) for code in after if code not in before]
    rows = [
        (
            str(code),
            *(megabytes(sizes[code]) if code in sizes else "-" for sizes in (before, after)),
        )
        for code in sorted(before | after)
    ]
    both = {"first": document(first), "second": document(second)}
    return {"only_in_first": only_first, "only_in_second": only_second, **both}, [
        *table([("Code", "First", "Second"), *rows]),
        "",
        f"Only in the first: {' '.join(only_first) or 'nothing'}",
        f"Only in the second: {' '.join(only_second) or 'nothing'}",
    ]
