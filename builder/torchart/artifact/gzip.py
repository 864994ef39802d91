"""Gzip on several cores, with bytes that do not depend on how many."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from zlib_ng import gzip_ng, gzip_ng_threaded

BLOCK_SIZE = 1 << 20
# One more takes a fifth longer, and saves a quarter of a percent.
_LEVEL = 5
# Deflating is slower than any disk only up to a point, and each thread holds several blocks.
_MOST_THREADS = 8
# zlib-ng has no annotations for these.
_compress: Callable[..., bytes] = gzip_ng.compress
_open: Callable[..., IO[bytes]] = gzip_ng_threaded.open


def member(data: bytes) -> bytes:
    """Compress a few bytes into a gzip member. Julia and gzip read many as one stream."""
    return _compress(data, _LEVEL, mtime=0)


def write_gzip(data: Iterable[bytes], path: Path, jobs: int) -> None:
    threads = min(jobs, _MOST_THREADS)
    with _open(path, "wb", _LEVEL, threads=threads, block_size=BLOCK_SIZE) as stream:
        stream.writelines(data)
