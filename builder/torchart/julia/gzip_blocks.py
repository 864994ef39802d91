"""Gzip on several cores, with bytes that do not depend on how many."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from zlib_ng import zlib_ng

BLOCK_SIZE = 4 << 20
_LEVEL = 6
_GZIP_WRAPPER = 31
# Deflating is slower than any disk only up to a point, and each thread holds two blocks.
_MOST_THREADS = 8


def compress(data: Iterable[bytes], jobs: int) -> Iterator[bytes]:
    """One gzip member per block. Julia and gzip read them as one stream."""
    threads = min(jobs, _MOST_THREADS)
    pending: deque[Future[bytes]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in _blocks(data):
            pending.append(pool.submit(zlib_ng.compress, block, _LEVEL, _GZIP_WRAPPER))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _blocks(data: Iterable[bytes]) -> Iterator[bytes]:
    buffer = bytearray()
    for piece in data:
        buffer += piece
        while len(buffer) >= BLOCK_SIZE:
            yield bytes(memoryview(buffer)[:BLOCK_SIZE])
            del buffer[:BLOCK_SIZE]
    if buffer:
        yield bytes(buffer)
