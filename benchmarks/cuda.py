"""Packing the CUDA variant against tar with gzip, and the size and the cost of its builds."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Row, cost_of, run, run_measured
from torchart.config.job import Job
from torchart.core.files import files_below
from torchart.core.sizes import ASSET_LIMIT, megabytes
from torchart.host.context import Context
from torchart.libtorch.request import Request
from torchart.pipeline.pack import Packer
from torchart.pipeline.plan import plan_only
from torchart.pipeline.stage import Stage

# The options of each build, and the most bytes that its tarballs may have.
_BUILDS = {
    "": None,
    "--cuda-arch 9.0 --cuda-omit optional": 1800e6,
    "--cuda-arch 9.0 --cuda-libs jll": 210e6,
    "--cuda-arch 9.0 --cuda-libs jll --compression xz": 160e6,
}


def measure(wheel: Path, scratch: Path, context: Context) -> Iterator[Row]:
    """It uses the usual cache, so that NVIDIA's wheels are downloaded only once."""
    project = plan_only(Job(Request.parse(location=str(wheel))), context)
    stage = Stage(scratch / "stage", "Torch", context, stripped=True)
    staged = stage.add_libraries(project.finder.resolve().libraries)
    size = sum(path.stat().st_size for path in files_below(stage.root))
    (scratch / "packed").mkdir()
    packer = Packer(stage, scratch / "packed", "{}.tar.gz", ASSET_LIMIT)
    ours = cost_of(
        lambda: (packer.distribute(staged), packer.join_companions(), packer.join_main({}))
    )
    shutil.rmtree(scratch / "packed")
    theirs = cost_of(lambda: run("tar", "-czhf", scratch / "all.tar.gz", "-C", stage.root, "."))
    (scratch / "all.tar.gz").unlink()
    shutil.rmtree(stage.root)
    result = f"{ours.wall:.1f} s, 1/{theirs.wall / ours.wall:.1f} of tar with gzip"
    yield Row(f"packing CUDA, {megabytes(size)}", result, "1/4", 4 * ours.wall <= theirs.wall)

    for options, most in _BUILDS.items():
        yield from _build(wheel, options, most, str(project.triple), scratch, context)


def _build(
    wheel: Path, options: str, most: float | None, triple: str, scratch: Path, context: Context
) -> Iterator[Row]:
    # No earlier build has had this tag.
    triple += f"-benchmark+{scratch.name.replace('_', '')}"
    job: list[str | Path] = ["build", "--libtorch", wheel, "--triple", triple, *options.split()]
    job += ["--out", scratch / "cuda", "--artifacts-toml", scratch / "cuda.toml", "--json"]
    cost, output, memory = run_measured(job, context.cache.root)
    # Otherwise a machine that cannot reach a licence's site builds again, to try for it.
    again, _, _ = run_measured([*job, "--offline"], context.cache.root)
    shutil.rmtree(scratch / "cuda")
    built = json.loads(output)
    sizes = [part["size"] for part in (built, *built["companions"])]
    result = f"{len(sizes)} tarballs, {megabytes(sum(sizes))}, in {cost.wall:.0f} s"
    target = (megabytes(int(most)), sum(sizes) <= most) if most else ()
    yield Row(f"CUDA build {options}".strip(), result, *target)
    yield Row("  again, unchanged", f"{again.wall:.1f} s", "2 s", again.wall <= 2)
    # xz needs memory for each core.
    limit = () if "xz" in options else ("300 MB", memory <= 300)
    yield Row("  peak memory", f"{memory:.0f} MB", *limit)
