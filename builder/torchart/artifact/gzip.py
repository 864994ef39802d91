"""Gzip on several cores, by libdeflate, which takes two thirds of zlib-ng's time."""

from collections.abc import Iterable, Iterator
from functools import partial

import deflate

from torchart.artifact.blocks import compress_blocks

BLOCK_SIZE = 4 << 20
# One more takes a quarter longer, and saves two percent.
USUAL_LEVEL = 4
# It takes four times as long, and saves four percent. Those above it are far slower still.
HIGHEST_LEVEL = 9
# Deflating is slower than any disk only up to a point, and each thread holds two blocks.
_MOST_THREADS = 8


def member(data: bytes, level: int = USUAL_LEVEL) -> bytes:
    """Compress some bytes into a gzip member of their own."""
    return bytes(deflate.gzip_compress(data, level))


def compress(data: Iterable[bytes], jobs: int, level: int = USUAL_LEVEL) -> Iterator[bytes]:
    """Yield one gzip member per block. Julia and gzip read them as one stream."""
    return compress_blocks(data, BLOCK_SIZE, partial(member, level=level), min(jobs, _MOST_THREADS))
