"""Auditing libraries, verifying bound artifacts, and explaining failures."""

import codecs
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.api.common import Location, load_config, raises_torchart_errors
from torchart.auditing import rules
from torchart.auditing.load_test import LoadTest, load_subject
from torchart.auditing.opening import open_subject
from torchart.config.targets import destination_for
from torchart.core.finding import Finding, errors_among
from torchart.core.sizes import parse_size
from torchart.core.triple import Triple
from torchart.diagnosis.causes import Diagnosis, diagnose
from torchart.doctor.machine import Ability, abilities, check_machine
from torchart.host.context import Context
from torchart.verifying import verify as verification
from torchart.verifying.verify import EntryReport


@dataclass(frozen=True)
class AuditReport:
    """What an audit found. It is `ok` if no finding is an error."""

    ok: bool
    kind: str
    triple: str | None
    libraries: list[str]
    load_test: str
    findings: list[Finding]


@dataclass(frozen=True)
class MachineReport:
    """What this machine has, with one finding per tool, and which triples it can build."""

    ok: bool
    checks: list[Finding]
    triples: list[Ability]


@raises_torchart_errors
def audit(
    path: Location,
    *,
    triple: str | None = None,
    load: bool = False,
    max_asset_size: str | None = None,
    context: Context | None = None,
) -> AuditReport:
    """Find what would keep a build from loading. Only with `load` does any of its code run."""
    context, meant_for = context or Context(), None if triple is None else Triple.parse(triple)
    with context.cache.workspace() as scratch, context.progress.step(f"Audit {path}"):
        subject = open_subject(Path(path), scratch / "unpacked", meant_for)
        limit = subject.size_limit if max_asset_size is None else parse_size(max_asset_size)
        subject = replace(subject, size_limit=limit)
        findings = rules.audit(subject)
        loaded = load_subject(subject, scratch, context) if load else LoadTest("not run", [])
    findings += loaded.findings
    return AuditReport(
        ok=not errors_among(findings),
        kind=subject.kind,
        triple=str(subject.triple) if subject.triple else None,
        libraries=[binary.name for binary in subject.binaries],
        load_test=loaded.state,
        findings=findings,
    )


@raises_torchart_errors
def verify(
    *,
    artifacts_toml: Location | None = None,
    out: Location | None = None,
    julia: bool = False,
    gpu: bool = False,
    config: Location | None = None,
    context: Context | None = None,
) -> list[EntryReport]:
    """Check each entry against its tarballs and, if asked, compute with it in Julia or on a GPU."""
    where = destination_for(load_config(config), out, artifacts_toml)
    return verification.verify(where.artifacts_toml, where.out, julia, gpu, context or Context())


def examine_machine(toolchain: str | None, context: Context) -> MachineReport:
    checks = list(check_machine(toolchain, context))
    return MachineReport(not errors_among(checks), checks, list(abilities(toolchain, context)))


def explain_log(content: bytes) -> list[Diagnosis]:
    # PowerShell's > writes UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return diagnose(content.decode("utf-16" if is_wide else "utf-8-sig", "replace"))
