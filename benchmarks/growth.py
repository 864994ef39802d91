"""How time and memory grow with ten times the files, and ten times the entries."""

import os
import random
import shutil
import tempfile
import tracemalloc
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import Row
from torchart.archives.filetree import ZipArchive
from torchart.artifact.bind import Destination, bind
from torchart.artifact.tarball import Tarball, compress, join
from torchart.core.triple import Triple
from torchart.host.cache import Blob, Cache
from torchart.host.context import Context

Work = Callable[[], object]


def measure(scratch: Path) -> Iterator[Row]:
    # Binding is over so soon that twice linear has to be allowed for noise.
    cases = ("files", 10_000, _files, 11), ("entries", 100, _entries, 20)
    for what, count, prepare, most in cases:
        (time, memory), (more_time, more_memory) = (
            _time_and_memory(prepare(n, Path(tempfile.mkdtemp(dir=scratch))))
            for n in (count, 10 * count)
        )
        factors = more_time / time, more_memory / memory
        result = f"{factors[0]:.1f}x the time, to {more_time:.1f} s; {factors[1]:.1f}x the memory"
        yield Row(
            f"from {count:,} {what} to {10 * count:,}",
            result,
            f"{most}x",
            max(factors) <= most,
        )


def _time_and_memory(work: Work) -> tuple[float, int]:
    """The time is the processor's in user mode, as a disk may stall at any size."""
    before = os.times().user
    work()
    time = os.times().user - before
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, peak


def _files(count: int, folder: Path) -> Work:
    """Unpacking a zip of headers, and packing and hashing them."""
    choose, source = random.Random(0), folder / "headers.zip"
    with zipfile.ZipFile(source, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"include/{number // 1000}/{number}.h", choose.randbytes(500).hex())

    def work() -> None:
        unpacked = ZipArchive(
            source, Cache(folder / "cache").unpacking_folder(Blob(source, "headers"))
        )
        unpacked.provide(unpacked.names)
        files = {name: unpacked.root / name for name in unpacked.names}
        join([compress(files, folder / "piece", 2)], folder / "headers.tar.gz")
        shutil.rmtree(unpacked.root)

    return work


def _entries(count: int, folder: Path) -> Work:
    """Binding one more entry."""
    entry = '[[Torch]]\narch = "x86_64"\nos = "linux"\nnumber = "{0}"\ngit-tree-sha1 = "{0:040}"\n'
    entry += '\n[[Torch.download]]\nsha256 = "{0:064}"\nurl = "https://example.invalid/{0}"\n\n'
    destination = Destination(folder / "out", folder / "Artifacts.toml")
    tarball = Tarball(folder / "a.tar.gz", "0" * 64, "0" * 40)
    tarball.path.touch()

    def work() -> None:
        destination.artifacts_toml.write_text("".join(map(entry.format, range(count))))
        shutil.rmtree(destination.out, ignore_errors=True)
        bind({"Torch": tarball}, Triple.host(), destination, Context(Cache(folder / "cache")))

    return work
