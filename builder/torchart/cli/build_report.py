"""What `build` prints when it is done."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from torchart.cli.output import table
from torchart.core.errors import TorchartError
from torchart.core.finding import some_of
from torchart.core.shell import command_line
from torchart.core.sizes import megabytes

if TYPE_CHECKING:
    from torchart.api.building import Attempt
    from torchart.artifact.bind import Destination
    from torchart.artifact.entry import Entry
    from torchart.artifact.manifest import Manifest
    from torchart.pipeline.result import Build, BuildResult

NVIDIA_TERMS = (
    "These artifacts hold NVIDIA's libraries. Its licences allow passing them on only unchanged, "
    "and only within an application that adds substantial function of its own, which a public, "
    "general-purpose artifact may not be. Read the licences in the tarballs before you publish, "
    "or use --cuda-libs jll."
)
PRUNING_CAVEAT = (
    "Kernels from a pruned library have not been run on a GPU by torchart's own tests. "
    "Run `torchart verify --gpu` on the GPU that it is for."
)
_TESTED = {
    "run": "audited and loaded",
    "emulated": "audited, and loaded under emulation",
    "not run": "audited only: the load test did not run",
}


def notices(outcomes: Sequence[Build | TorchartError]) -> Iterator[str]:
    builds = [each.base or each for each in outcomes if not isinstance(each, TorchartError)]
    libraries = (library for built in builds for library in built.result.libraries)
    if any(library.is_nvidias and library.path is None for library in libraries):
        yield NVIDIA_TERMS
    if any(built.manifest.provenance.options["cuda_arch"] for built in builds):
        yield PRUNING_CAVEAT


def matrix(attempts: Sequence[Attempt]) -> tuple[dict[str, object], list[str]]:
    targets, rows = [], [("Target", "Result", "")]
    for attempt in attempts:
        name, outcome = attempt.target, attempt.outcome
        if not isinstance(outcome, TorchartError):
            targets.append({"target": name, **document(outcome)})
            size = megabytes(sum(path.stat().st_size for path in _all_tarballs(outcome)))
            rows.append((name, "built", f"{size} in {outcome.tarballs[0].parent}"))
        else:
            error = {
                "message": outcome.message,
                "remedy": outcome.remedy,
                "exit_code": outcome.exit_code,
            }
            targets.append({"target": name, "error": error})
            rows.append((name, "FAILED", outcome.message.splitlines()[0]))
    return {"targets": targets}, table(rows)


def document(built: Build) -> dict[str, object]:
    result, destination = built.result, built.destination
    main, *companions = map(_described, built.entries, built.tarballs)
    return {
        **main,
        "triple": str(built.entries[0].triple),
        "artifacts_toml": str(destination.artifacts_toml.absolute()),
        "companions": companions,
        "libraries": [
            {
                "name": library.name,
                "size": library.size,
                "compressed_size": library.compressed_size,
                "from": library.where,
                "path": library.path,
            }
            for library in result.libraries
        ],
        "gpu_code": result.gpu_code,
        "cuda_arch_would_save": result.savings,
        "load_test": result.load_test,
        "oldest_julia": built.oldest_julia,
        "cached": built.is_cached,
        "manifest": built.manifest.as_dict(),
        "base": built.base and document(built.base),
    }


def summary(built: Build) -> list[str]:
    parts = list(filter(None, (built.base, built)))
    result, names = parts[0].result, " and ".join(part.entries[0].name for part in parts)
    destination = built.destination
    others = f" and {len(parts[0].entries) - 1} more" if parts[0].entries[1:] else ""
    rows = [("Built", f"{p} ({megabytes(p.stat().st_size)})") for p in _all_tarballs(built)]
    rows += [
        ("Bound", f"{names}{others} for {built.entries[0].triple} in {destination.artifacts_toml}"),
        ("Tested", _TESTED[result.load_test]),
        ("Needs", ", ".join(built.needs)),
        *([("Omitted", ", ".join(result.manifest.omitted))] if result.manifest.omitted else ()),
        *(("Operators", text) for text in operator_lines(result.manifest)),
        ("Next", _verify_command(destination, result.load_test == "run")),
    ]
    return [*(_where_the_bytes_are(result) if result.gpu_code else ()), *table(rows)]


def operator_lines(manifest: Manifest) -> Iterator[str]:
    for library in manifest.operators:
        if library.registers != ():
            yield f"{library.name}: {some_of(library.registers or ['not tried'])}"


def _all_tarballs(built: Build) -> list[Path]:
    return [*(built.base.tarballs if built.base else ()), *built.tarballs]


def _described(entry: Entry, tarball: Path) -> dict[str, object]:
    return {
        "name": entry.name,
        "tarball": str(tarball.absolute()),
        "size": tarball.stat().st_size,
        "sha256": entry.downloads[0].sha256,
        "git_tree_sha1": entry.tree_hash,
        "url": entry.downloads[0].url,
    }


def _where_the_bytes_are(result: BuildResult) -> list[str]:
    libraries = [
        (
            library.name,
            megabytes(library.size),
            megabytes(library.compressed_size) if library.compressed_size else "not shipped",
            library.where,
        )
        for library in sorted(result.libraries, key=lambda library: -library.size)
    ]
    code = [(code, megabytes(size)) for code, size in result.gpu_code.items()]
    savings = [(f"--cuda-arch {gpu}", megabytes(size)) for gpu, size in result.savings.items()]
    return [
        *table([("Library", "Size", "Compressed", "From"), *libraries]),
        "",
        *table([("GPU code", "Size"), *code]),
        "",
        *table([("With", "Would save"), *savings]),
        "",
    ]


def _verify_command(destination: Destination, runs_here: bool) -> str:
    words = ["torchart", "verify", *(["--julia"] if runs_here else [])]
    if destination.artifacts_toml != Path("Artifacts.toml"):
        words += ["--artifacts-toml", str(destination.artifacts_toml)]
    if destination.out != Path("artifacts"):
        words += ["--out", str(destination.out)]
    return command_line(words)
