"""Auditing libraries, verifying bound artifacts, and explaining failures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torchart.api.common import Location, function_of, load_config, settings_for
from torchart.auditing import rules
from torchart.auditing.load_test import LoadTest, load_subject
from torchart.auditing.opening import open_subject
from torchart.config.targets import destination_for
from torchart.core.files import as_text
from torchart.core.finding import Finding, errors_among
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


@function_of("audit")
def audit(
    path: Location,
    *,
    triple: str | None = None,
    load: bool = False,
    context: Context | None = None,
    **options: Any,
) -> AuditReport:
    """Find what would keep a build from loading. Only with `load` does any of its code run."""
    context, meant_for = context or Context(), None if triple is None else Triple.parse(triple)
    with context.cache.workspace() as scratch, context.progress.step(f"Audit {path}"):
        subject = open_subject(Path(path), scratch / "unpacked", meant_for)
        limit = settings_for("audit", options).max_asset_size or subject.size_limit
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


@function_of("verify")
def verify(
    *,
    julia: bool = False,
    gpu: bool = False,
    config: Location | None = None,
    context: Context | None = None,
    **options: Any,
) -> list[EntryReport]:
    """Check each entry against its tarballs and, if asked, compute with it in Julia or on a GPU."""
    given = settings_for("verify", options)
    where = destination_for(load_config(config), given.out, given.artifacts_toml)
    return verification.verify(where.artifacts_toml, where.out, julia, gpu, context or Context())


def examine_machine(toolchain: str | None, context: Context, cross: bool) -> MachineReport:
    checks, triples = [*check_machine(toolchain, context)], [*abilities(toolchain, context, cross)]
    return MachineReport(not errors_among(checks), checks, triples)


def explain_log(content: bytes) -> list[Diagnosis]:
    return diagnose(as_text(content))
