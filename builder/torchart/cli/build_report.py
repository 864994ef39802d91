"""What `build` prints when it is done."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from torchart.artifact.bind import Destination
from torchart.artifact.entry import Entry
from torchart.binary.min_versions import describe_floors, highest_floors, oldest_julia
from torchart.cli.invocation import table
from torchart.core.sizes import megabytes
from torchart.pipeline.result import BuildResult
from torchart.pipeline.run import Attempt, Build

NVIDIA_TERMS = (
    "These artifacts hold NVIDIA's libraries. Its licences allow passing them on only unchanged, "
    "and only within an application that adds substantial function of its own, which a public, "
    "general-purpose artifact may not be. Read the licences in the tarballs before you publish, "
    "or use --cuda-libs system."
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


def notices(builds: Sequence[Build]) -> Iterator[str]:
    builds = [built.base or built for built in builds]
    libraries = (library for built in builds for library in built.product.libraries)
    if any(library.is_nvidias and library.path is None for library in libraries):
        yield NVIDIA_TERMS
    if any(built.product.manifest["options"]["cuda_arch"] for built in builds):
        yield PRUNING_CAVEAT


def matrix(attempts: Sequence[Attempt]) -> tuple[dict[str, object], list[str]]:
    targets, rows = [], [("Target", "Result", "")]
    for attempt in attempts:
        name, outcome = str(attempt.target), attempt.outcome
        if isinstance(outcome, Build):
            targets.append({"target": name, **document(outcome, attempt.target.destination)})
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


def document(built: Build, destination: Destination) -> dict[str, object]:
    product = built.product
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
            for library in product.libraries
        ],
        "gpu_code": product.gpu_code,
        "cuda_arch_would_save": product.savings,
        "load_test": product.load_test,
        "oldest_julia": oldest_julia(product.manifest["floors"]),
        "cached": built.is_cached,
        "manifest": product.manifest,
        "base": built.base and document(built.base, destination),
    }


def summary(built: Build, destination: Destination) -> list[str]:
    parts = list(filter(None, (built.base, built)))
    product, names = parts[0].product, " and ".join(part.entries[0].name for part in parts)
    floors = highest_floors(part.product.manifest["floors"] for part in parts)
    needs = [*describe_floors(floors), *product.manifest["host_libraries"]]
    others = f" and {len(parts[0].entries) - 1} more" if parts[0].entries[1:] else ""
    rows = [("Built", f"{p} ({megabytes(p.stat().st_size)})") for p in _all_tarballs(built)]
    rows += [
        ("Bound", f"{names}{others} for {built.entries[0].triple} in {destination.artifacts_toml}"),
        ("Tested", _TESTED[product.load_test]),
        ("Needs", ", ".join(needs)),
        ("Next", _verify_command(destination, product.load_test == "run")),
    ]
    return [*(_where_the_bytes_are(product) if product.gpu_code else ()), *table(rows)]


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


def _where_the_bytes_are(product: BuildResult) -> list[str]:
    libraries = [
        (
            library.name,
            megabytes(library.size),
            megabytes(library.compressed_size) if library.compressed_size else "not shipped",
            library.where,
        )
        for library in sorted(product.libraries, key=lambda library: -library.size)
    ]
    code = [(code, megabytes(size)) for code, size in product.gpu_code.items()]
    savings = [(f"--cuda-arch {gpu}", megabytes(size)) for gpu, size in product.savings.items()]
    return [
        *table([("Library", "Size", "Compressed", "From"), *libraries]),
        "",
        *table([("GPU code", "Size"), *code]),
        "",
        *table([("With", "Would save"), *savings]),
        "",
    ]


def _verify_command(destination: Destination, runs_here: bool) -> str:
    words = ["torchart", "verify", *["--julia"] * runs_here]
    if destination.artifacts_toml != Path("Artifacts.toml"):
        words += ["--artifacts-toml", str(destination.artifacts_toml)]
    if destination.out != Path("artifacts"):
        words += ["--out", str(destination.out)]
    return shlex.join(words)
