"""Compressing on several cores, with bytes that do not depend on how many."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def compress_blocks(
    data: Iterable[bytes], size: int, compress: Callable[[bytes], bytes], threads: int
) -> Iterator[bytes]:
    """Cut data into blocks of one size, and yield each compressed by itself."""
    pending: deque[Future[bytes]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for block in _blocks(data, size):
                pending.append(pool.submit(compress, block))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _blocks(data: Iterable[bytes], size: int) -> Iterator[bytes]:
    buffer = bytearray()
    for piece in data:
        buffer += piece
        while len(buffer) >= size:
            yield bytes(memoryview(buffer)[:size])
            del buffer[:size]
    if buffer:
        yield bytes(buffer)
