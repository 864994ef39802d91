"""xz on several cores."""

import lzma
from collections.abc import Iterable, Iterator
from functools import partial

from torchart.artifact.blocks import compress_blocks

BLOCK_SIZE = 24 << 20
_PRESET = 6


def stream(data: bytes, is_x86: bool = False) -> bytes:
    """Compress some bytes into an xz stream of their own."""
    # The filter makes calls of one function look alike. Julia 1.6 knows none for aarch64.
    filters = [{"id": lzma.FILTER_X86}] if is_x86 else []
    filters.append({"id": lzma.FILTER_LZMA2, "preset": _PRESET})
    return lzma.compress(data, check=lzma.CHECK_CRC32, filters=filters)


def compress(data: Iterable[bytes], jobs: int, is_x86: bool) -> Iterator[bytes]:
    """Yield one xz stream per block. Julia and xz read them as one."""
    return compress_blocks(data, BLOCK_SIZE, partial(stream, is_x86=is_x86), jobs)
