"""Finding the lines of a wrapper that bring CUDA into a CPU build."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from torchart.core.errors import ToolchainError
from torchart.wrapper.custom import CustomSources

# torch/cuda.h, torch::cuda:: and at::kCUDA are not among these: every libtorch has them.
_CUDA_HEADER = (
    r"(?:(?:c10|ATen|torch/csrc)/(?:cuda|cudnn)/|THC/"
    r"|(?:cuda|cudnn|cublas|cufft|curand|cusolver|cusparse|nccl|nvrtc|nvToolsExt)[\w.]*\.h)"
)
_CUDA_USE = re.compile(
    rf'#\s*include\s*[<"]{_CUDA_HEADER}|\b(?:c10|at)::cuda::|\b(?:cuda|cudnn|cublas|nccl)[A-Z]\w+'
)
_CUDA_IN_LOG = re.compile(
    rf"{_CUDA_HEADER}|(?:error|undefined)[^\n]*(?:::cuda\b|\b(?:cuda|cudnn|cublas|nccl)[A-Z])"
)
_COMMENT_OR_STRING = re.compile(
    r'(#\s*include\s*"[^"\n]*")|//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S
)
_DIRECTIVE = re.compile(r"\s*#\s*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_ONLY_WITH_CUDA = re.compile(r"\s*(0\s*$|(defined\s*\(?\s*)?(USE_CUDA|__CUDACC__)\b[^|]*$)")
_ONLY_WITHOUT_CUDA = re.compile(r"\s*!\s*(defined\s*\(?\s*)?USE_CUDA\s*\)?\s*$")


@dataclass(frozen=True, order=True)
class Leak:
    file: str
    line: int
    text: str


def explain_cuda_leak(sources: CustomSources, failure: ToolchainError) -> ToolchainError | None:
    """Return the better error, if a CPU build of these sources failed over CUDA."""
    if not _CUDA_IN_LOG.search(failure.output):
        return None
    leaks = sorted({*find_leaks(sources), *_blamed_includes(sources, failure.output)})
    if not leaks:
        return None
    places = [f"  {sources.origin / leak.file}:{leak.line}: {leak.text}" for leak in leaks]
    return ToolchainError(
        "\n".join(["This is a CPU build, but these lines bring in CUDA:", *places]),
        "Guard each with USE_CUDA, which only GPU builds define:\n"
        f"  #ifdef USE_CUDA\n  {leaks[0].text}\n  #endif\n{failure.remedy}",
    )


def find_leaks(sources: CustomSources) -> Iterator[Leak]:
    for name in (*sources.cpp, *sources.headers):
        if name.endswith(".cuh"):
            continue
        text = sources.text_of(name)
        for number, line in _lines_of_a_cpu_build(without_comments(text)):
            if _CUDA_USE.search(line):
                yield Leak(name, number, text.split("\n")[number - 1].strip())


def without_comments(text: str) -> str:
    """Return C++ with neither comments nor strings, and with its lines where they were."""
    return _COMMENT_OR_STRING.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text)


def _lines_of_a_cpu_build(code: str) -> Iterator[tuple[int, str]]:
    # For each open #if: whether this branch is skipped, and whether the later ones are.
    open_ifs: list[tuple[bool, bool]] = []
    for number, line in enumerate(code.split("\n"), 1):
        directive = _DIRECTIVE.match(line)
        if directive is None:
            if not any(skipped for skipped, _ in open_ifs):
                yield number, line
            continue
        word = directive[1]
        condition = f"!{directive[2]}" if word == "ifndef" else directive[2]
        is_past = open_ifs.pop()[1] if not word.startswith("if") and open_ifs else False
        if word != "endif":
            skipped = is_past or bool(_ONLY_WITH_CUDA.match(condition))
            open_ifs.append((skipped, is_past or bool(_ONLY_WITHOUT_CUDA.match(condition))))


def _blamed_includes(sources: CustomSources, output: str) -> Iterator[Leak]:
    """Find the harmless-looking includes that lead to CUDA, in the compiler's include chains."""
    chains = rf"((?:(?:In file included| +) from [^\n]+\n)+)[^\n]*error[^\n]*{_CUDA_HEADER}"
    for chain in re.findall(chains, output):
        places = re.findall(rf"/{sources.folder}/([^:\n]+):(\d+)", chain)
        # GCC lists the innermost first, and Clang last.
        ours = [place for place in places if place[0] in sources.files]
        if ours:
            name, line = ours[-1 if chain.count("In file included") > 1 else 0]
            yield Leak(name, int(line), sources.text_of(name).split("\n")[int(line) - 1].strip())
