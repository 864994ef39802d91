"""The checks that read a subject and run none of it. docs/reference/checks.md has their codes."""

from torchart.auditing.rules import (
    contents,
    gpu,
    linking,
    mapping,
    portability,
    resolution,
    symbols,
)
from torchart.auditing.subject import Subject
from torchart.core.finding import Finding

_CHECKS = (
    contents.unreadable_files,
    portability.machine_types,
    portability.c_libraries,
    mapping.segments,
    mapping.programs,
    mapping.static_tls,
    linking.wrapper_name,
    linking.missing_libraries,
    linking.absent_base,
    linking.foreign_run_paths,
    linking.unreachable_libraries,
    symbols.string_abis,
    resolution.undefined_versions,
    resolution.undefined_symbols,
    symbols.interface,
    gpu.cuda_in_cpu_build,
    gpu.driver_linked,
    gpu.cuda_not_linked,
    gpu.incomplete_sets,
    portability.executable_stacks,
    portability.openmp_runtimes,
    portability.signatures,
    portability.cxx_runtimes,
    contents.links,
    contents.links_on_windows,
    contents.unexecutable_dlls,
    contents.case_clashes,
    contents.licenses,
    contents.asset_size,
    portability.floors,
)


def audit(subject: Subject) -> list[Finding]:
    return [finding for check in _CHECKS for finding in check(subject)]
