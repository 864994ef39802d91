"""What `build` prints when it is done."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from torchart.binary.gpu_code import capability
from torchart.cli.invocation import table
from torchart.files import megabytes
from torchart.julia.binding import Destination
from torchart.julia.entries import Entry
from torchart.pipeline import Built
from torchart.release.matrix import Attempt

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


def notices(builds: Sequence[Built]) -> Iterator[str]:
    if any(
        item.artifact and item.library.package
        for built in builds
        for item in built.packed.libraries
    ):
        yield NVIDIA_TERMS
    if any(built.packed.manifest["options"]["cuda_arch"] for built in builds):
        yield PRUNING_CAVEAT


def matrix(attempts: Sequence[Attempt]) -> tuple[dict[str, object], list[str]]:
    targets, rows = [], [("Target", "Result", "")]
    for attempt in attempts:
        name, outcome = str(attempt.target), attempt.outcome
        if isinstance(outcome, Built):
            targets.append({"target": name, **document(outcome, attempt.target.destination)})
            size = megabytes(sum(path.stat().st_size for path in outcome.tarballs))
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


def document(built: Built, destination: Destination) -> dict[str, object]:
    main, *companions = map(_described, built.entries, built.tarballs)
    return {
        **main,
        "triple": str(built.entries[0].triple),
        "artifacts_toml": str(destination.artifacts_toml.absolute()),
        "companions": companions,
        "libraries": [
            {
                "name": item.library.name,
                "size": built.packed.sizes[item.library.name][0],
                "compressed_size": built.packed.sizes[item.library.name][1],
                "from": item.library.where,
                "path": None if item.artifact else str(item.library.path),
            }
            for item in built.packed.libraries
        ],
        "gpu_code": {str(code): size for code, size in built.packed.survey.sizes.items()},
        "cuda_arch_would_save": _savings(built),
        "manifest": built.packed.manifest,
    }


def summary(built: Built, destination: Destination) -> list[str]:
    floors, entry = built.packed.manifest["floors"], built.entries[0]
    needs = [f"glibc {floors['glibc']}", f"GLIBCXX {floors['glibcxx']}"]
    others = f" and {len(built.entries) - 1} more" if built.entries[1:] else ""
    rows = [("Built", f"{path} ({megabytes(path.stat().st_size)})") for path in built.tarballs]
    rows += [
        ("Bound", f"{entry.name}{others} for {entry.triple} in {destination.artifacts_toml}"),
        ("Needs", ", ".join([*needs, *built.packed.manifest["host_libraries"]])),
        ("Next", _verify_command(destination)),
    ]
    return [*(_where_the_bytes_are(built) if built.packed.survey.libraries else ()), *table(rows)]


def _described(entry: Entry, tarball: Path) -> dict[str, object]:
    return {
        "name": entry.name,
        "tarball": str(tarball.absolute()),
        "size": tarball.stat().st_size,
        "sha256": entry.downloads[0].sha256,
        "git_tree_sha1": entry.tree_hash,
        "url": entry.downloads[0].url,
    }


def _libraries(built: Built) -> list[tuple[str, int, int | None, str]]:
    rows = [
        (i.library.name, *built.packed.sizes[i.library.name], i.library.where)
        for i in built.packed.libraries
    ]
    return sorted(rows, key=lambda row: -row[1])


def _savings(built: Built) -> dict[str, int]:
    """By keeping one GPU's code. Only PyTorch's libraries may be pruned."""
    own = {item.library.name for item in built.packed.libraries if not item.library.package}
    prunable = [library for library in built.packed.survey.libraries if library.name in own]
    return {
        capability(gpu): sum(library.bytes_useless_on([gpu]) for library in prunable)
        for gpu in built.packed.survey.built_for.gpus
    }


def _where_the_bytes_are(built: Built) -> list[str]:
    libraries = [
        (name, megabytes(size), "not shipped" if packed is None else megabytes(packed), where)
        for name, size, packed, where in _libraries(built)
    ]
    code = [(str(code), megabytes(size)) for code, size in built.packed.survey.sizes.items()]
    savings = [(f"--cuda-arch {gpu}", megabytes(size)) for gpu, size in _savings(built).items()]
    return [
        *table([("Library", "Size", "Compressed", "From"), *libraries]),
        "",
        *table([("GPU code", "Size"), *code]),
        "",
        *table([("With", "Would save"), *savings]),
        "",
    ]


def _verify_command(destination: Destination) -> str:
    words = ["torchart", "verify", "--julia"]
    if destination.artifacts_toml != Path("Artifacts.toml"):
        words += ["--artifacts-toml", str(destination.artifacts_toml)]
    if destination.out != Path("artifacts"):
        words += ["--out", str(destination.out)]
    return shlex.join(words)
