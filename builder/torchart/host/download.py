"""Downloading into the cache, and checking what arrives."""

from collections.abc import Callable
from pathlib import Path

from torchart.core.errors import ChecksumError, DownloadError, UnavailableError
from torchart.core.files import sha256_of
from torchart.core.urls import file_name, local_path, redact
from torchart.host.cache import Blob
from torchart.host.context import Context


def download(
    url: str,
    context: Context,
    sha256: str | None = None,
    fault_in: Callable[[Path], str | None] = lambda path: None,
    anew: bool = False,
) -> Blob:
    """Return the cached file of `url`. One that `fault_in` finds a fault in is never cached."""
    cache = context.cache
    with cache.lock(url):
        if not anew and (cached := context.cached(url, sha256)):
            return cached
        if context.offline:
            raise UnavailableError(
                f"{redact(url)} is not in the cache, and --offline forbids downloading it.",
                "Run the command once without --offline.",
            )
        # Imported here, as requests takes longer to load than a cached build takes.
        from torchart.host.http import Transfer

        transfer = Transfer(url, context)
        transfer.complete()
        try:
            blob = Blob(transfer.partial, sha256_of(transfer.partial))
            if fault := fault_in(blob.path):
                raise DownloadError(
                    f"What {redact(url)} sent {fault}.",
                    "Check the URL, and any proxy on the way, and try again.",
                )
            require_checksum(redact(url), blob, sha256)
            return cache.store(url, blob, file_name(url))
        finally:
            transfer.discard()


def is_dead(url: str, context: Context) -> bool:
    """Tell whether there is known to be no file at `url`.

    A server that is not reached says nothing.
    """
    if path := local_path(url):
        return not path.is_file()
    if context.offline:
        return False
    from torchart.host.http import head

    response = head(url)
    return response is not None and response.status_code in (404, 410)


def require_checksum(name: str, blob: Blob, expected: str | None) -> None:
    if expected not in (None, blob.sha256):
        raise ChecksumError(
            f"{name} has the SHA-256 {blob.sha256}, not the expected {expected}.",
            "The file is damaged or was replaced, or the checksum belongs to another file.",
            blob.sha256,
        )
