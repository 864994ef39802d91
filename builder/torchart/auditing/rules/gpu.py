"""Checks that CUDA is where it belongs, and nowhere else."""

import posixpath
import re
from collections.abc import Iterator

from torchart.auditing.subject import Subject
from torchart.core.finding import Finding, Severity, some_of
from torchart.libraries.nvidia.rules import is_driver, is_nvidias, lacking_parts, whole_of

_TORCH_CUDA = r"(lib)?torch_cuda\.(so|dll)"
_OWN_CUDA = r"(lib)?(torch|c10)_cuda\w*\.(so|dll)"


def cuda_in_cpu_build(subject: Subject) -> Iterator[Finding]:
    if not _is_for_cpu(subject):
        return
    reported = set()
    for root in subject.roots:
        for name, (chain, _) in subject.chains(root).items():
            # Only the first on each chain, which is where CUDA comes in.
            is_first = not any(map(_is_cuda, chain.split(" -> ")[:-1]))
            if _is_cuda(name) and is_first and name not in reported:
                reported.add(name)
                yield Finding(
                    "cuda-in-cpu-build",
                    name,
                    f"a CPU artifact has or needs this CUDA library: {chain}",
                    "Build from a CPU libtorch with GPU=OFF, or give the triple a cuda tag.",
                )


def driver_linked(subject: Subject) -> Iterator[Finding]:
    if _is_for_cpu(subject):
        return
    for wrapper in subject.wrappers:
        for name, (chain, _) in subject.chains(wrapper).items():
            if is_driver(name):
                cause = f"it cannot load on a machine without NVIDIA's driver: {chain}"
                fix = "Reach the driver through the CUDA runtime, or with dlopen."
                yield Finding("driver-linked", wrapper.name, cause, fix)


def cuda_not_linked(subject: Subject) -> Iterator[Finding]:
    for library in subject.named(_TORCH_CUDA):
        # On Windows, libtorch itself links nothing.
        for entry in subject.wrappers or subject.named(r"libtorch\.so"):
            if library.file_name not in subject.chains(entry):
                cause = f"{entry.file_name} does not link it, so no GPU operator is registered"
                yield Finding(
                    "cuda-not-linked", library.name, cause, "Link it with --no-as-needed."
                )


def incomplete_sets(subject: Subject) -> Iterator[Finding]:
    names = {binary.file_name for binary in subject.binaries} | subject.elsewhere
    names |= set(map(posixpath.basename, subject.links))
    for name in sorted(names):
        if lacking := lacking_parts(name, names):
            cause = (
                f"it loads, but its first real call fails or aborts for want of {some_of(lacking)}"
            )
            fix = "Add the files of the very same version of it; `torchart build` does that."
            # The rest of a set that was split by size lies in another tarball.
            is_split = subject.is_part and any(whole_of(each, [name]) for each in names)
            severity: Severity = "note" if is_split else "error"
            yield Finding("nvidia-incomplete", name, cause, fix, severity)


def _is_for_cpu(subject: Subject) -> bool:
    """Tell whether it is meant for the CPU: by its triple, or else by having no CUDA part."""
    if subject.triple:
        return subject.triple.tags.get("cuda", "none") == "none"
    return bool(subject.named(r"(lib)?c10\.\w+")) and not subject.named(_OWN_CUDA)


def _is_cuda(name: str) -> bool:
    return is_nvidias(name) or is_driver(name) or re.fullmatch(_OWN_CUDA, name) is not None
