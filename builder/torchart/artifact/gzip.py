"""Gzip on several cores.

zlib-ng's own threaded writer will not do: on libtorch, its bytes differ with the number of threads.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from zlib_ng import zlib_ng

from torchart.artifact.blocks import compress_blocks

BLOCK_SIZE = 4 << 20
# One more takes a fifth longer, and saves a quarter of a percent.
USUAL_LEVEL = 5
# It takes nearly three times as long, and saves three percent.
HIGHEST_LEVEL = 9
_GZIP_WRAPPER = 31
_UNIX = b"\x03"
# Deflating is slower than any disk only up to a point, and each thread holds two blocks.
_MOST_THREADS = 8


def member(data: bytes, level: int = USUAL_LEVEL) -> bytes:
    """Compress some bytes into a gzip member of their own."""
    packed = zlib_ng.compress(data, level, _GZIP_WRAPPER)
    # The tenth byte names the system that torchart runs on.
    return packed[:9] + _UNIX + packed[10:]


def compress(data: Iterable[bytes], jobs: int, level: int = USUAL_LEVEL) -> Iterator[bytes]:
    """Yield one gzip member per block. Julia and gzip read them as one stream."""
    return compress_blocks(data, BLOCK_SIZE, partial(member, level=level), min(jobs, _MOST_THREADS))
