"""Verifying each entry, together with the artifacts that were split off from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import BASE_ARTIFACT, Manifest
from torchart.core.errors import InputError
from torchart.core.finding import Finding
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.julia import find_julia, julia_error
from torchart.host.process import Outcome
from torchart.verifying.entries import REBUILD, CheckedEntry, check_entry
from torchart.verifying.in_julia import install_and_call
from torchart.verifying.on_gpu import compute_on
from torchart.wrapper.interface import artifact_names


@dataclass
class EntryReport:
    """What `verify` found of one entry.

    `trials` says, for `julia` and `gpu` if asked for, what happened or why nothing did.
    """

    entry: Entry
    findings: list[Finding]
    trials: dict[str, str] = field(default_factory=dict)

    def record(self, trial: str, outcome: Outcome) -> None:
        if outcome.status == 0:
            self.trials[trial] = outcome.tail(1)
            return
        fix = "Run with --verbose to see the whole output."
        self.findings.append(Finding(f"{trial}-failed", self.entry.name, julia_error(outcome), fix))
        self.trials[trial] = "failed"


def verify(
    path: Path, out: Path, with_julia: bool, with_gpu: bool, context: Context
) -> list[EntryReport]:
    toml = ArtifactsToml.read_existing(path)
    names = artifact_names()
    entries = [(api, entry) for api, name in names.items() for entry in toml.entries(name)]
    if not entries:
        raise InputError(
            f"{path} has no {' or '.join(names.values())} entry to verify.",
            "`torchart build` makes one.",
        )
    if with_gpu and not any(_has_cuda(entry) and _runs_here(entry) for _, entry in entries):
        raise InputError(
            f"{path} has no CUDA entry for this machine to try on a GPU.",
            "`torchart build --variant cuXYZ` makes one.",
        )
    julia = find_julia() if with_julia else None
    reports = []
    earlier: list[list[CheckedEntry]] = []
    for api, entry in entries:
        with context.progress.step(f"Verify {entry.name} {entry.triple}"):
            main = check_entry(entry, out, context)
            parts = [main, *companions_of(toml, main, out, context)]
            report = EntryReport(entry, [finding for part in parts for finding in part.findings])
            earlier.append(parts)
            if main.manifest and main.manifest.is_split:
                base = _base_of(main.manifest, earlier)
                if not base or any(part.findings for part in base):
                    report.findings.append(missing_base(main.manifest))
                parts = [*parts, *base]
            obstacle = _obstacle(report)
            if julia and obstacle:
                report.trials["julia"] = f"Julia was not run: {obstacle}"
            elif julia:
                report.record("julia", install_and_call(julia, path, parts, api, context))
            if with_gpu and (obstacle or not _has_cuda(entry)):
                report.trials["gpu"] = f"No GPU was tried: {obstacle or 'it is a CPU build'}"
            elif with_gpu:
                report.record("gpu", compute_on("cuda", parts, api, context))
            reports.append(report)
    return reports


def companions_of(
    toml: ArtifactsToml, main: CheckedEntry, out: Path, context: Context
) -> Iterator[CheckedEntry]:
    for name, tree_hash in main.manifest.artifacts.items() if main.manifest else ():
        wanted = Entry(name, main.entry.triple, tree_hash, ())
        bound = [
            e for e in toml.entries(name) if (e.triple, e.tree_hash) == (wanted.triple, tree_hash)
        ]
        if bound:
            yield check_entry(bound[0], out, context)
        else:
            cause = (
                f"{main.entry.name} needs it with the tree hash {tree_hash}, but it is not bound so"
            )
            yield CheckedEntry(
                wanted, None, None, (Finding("companion-missing", name, cause, REBUILD),)
            )


def _base_of(split: Manifest, builds: Iterable[Sequence[CheckedEntry]]) -> Sequence[CheckedEntry]:
    return next((b for b in builds if b[0].manifest and b[0].manifest.is_base_of(split)), [])


def missing_base(split: Manifest) -> Finding:
    cause = (
        f"it holds only a wrapper, and there is no sound {BASE_ARTIFACT} entry "
        f"of libtorch {split.torch_version} for {split.triple}"
    )
    return Finding("base-missing", split.name, cause, "Build both with --split.")


def _obstacle(report: EntryReport) -> str | None:
    if report.findings:
        return "the tarballs have faults"
    return None if _runs_here(report.entry) else "the entry is for another platform"


def _has_cuda(entry: Entry) -> bool:
    return entry.triple.tags.get("cuda", "none") != "none"


def _runs_here(entry: Entry) -> bool:
    # The string ABI does not matter to a caller of the C interface.
    return Triple.host().with_tags(cxxstring_abi=None).matches(entry.triple)
