"""Packing the CUDA variant against tar with gzip, and the memory of its build."""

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

    # No earlier build has had this tag.
    triple = f"{project.triple}-benchmark+{scratch.name.replace('_', '')}"
    job: list[str | Path] = ["build", "--libtorch", wheel, "--triple", triple, "--json"]
    job += ["--out", scratch / "cuda", "--artifacts-toml", scratch / "cuda.toml"]
    cost, output, memory = run_measured(job, context.cache.root)
    built = json.loads(output)
    sizes = [part["size"] for part in (built, *built["companions"])]
    result = f"{cost.wall:.0f} s; {len(sizes)} tarballs, {megabytes(sum(sizes))}"
    yield Row("CUDA build, its wheels unpacked", result)
    yield Row("peak memory, CUDA", f"{memory:.0f} MB", "300 MB", memory <= 300)
