"""The URLs from which Yggdrasil may fetch a source."""

from urllib.parse import quote, urlsplit

from torchart.core.errors import InputError
from torchart.core.urls import redact


def public_url(given: str, file_name: str) -> str:
    """Check a URL and, if it is a folder's, add the file's name."""
    parts = urlsplit(given)
    if parts.scheme not in ("http", "https") or not parts.netloc or "@" in parts.netloc:
        raise InputError(f"--source-url {redact(given)} is not a public URL.", "Give an https one.")
    if parts.hostname == "github.com" and "/archive/" in parts.path:
        raise InputError(
            f"--source-url {given} is an archive that GitHub generates, which Yggdrasil refuses.",
            "Give the URL of a release's asset.",
        )
    return given + quote(file_name) if given.endswith("/") else given
