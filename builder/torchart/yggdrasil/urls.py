"""The URLs from which Yggdrasil may fetch a source."""

import re
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from torchart.core.errors import DownloadError, InputError
from torchart.core.urls import redact
from torchart.host.context import Context
from torchart.host.download import download
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.probe import Libtorch

# A name with no dot, or with an ending that is set aside for private networks.
_PRIVATE_NAME = re.compile(r"[^.]*|.*\.(localhost|local|localdomain|internal|lan|home|corp|arpa)")


def require_public(url: str, what: str, remedy: str) -> None:
    """Refuse an address that Yggdrasil's machines could not reach. No name is looked up."""
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and "@" not in parts.netloc
        host = (parts.hostname or "").rstrip(".") if is_plain else ""
    except ValueError:
        host = ""
    if not _is_public_host(host):
        raise InputError(f"{what} {redact(url)} is not a public URL.", remedy)


def _is_public_host(host: str) -> bool:
    # 127.1 and 0x7f000001 are addresses too.
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))
    try:
        address = ip_address(host)
    except ValueError:
        return _PRIVATE_NAME.fullmatch(host) is None
    return (getattr(address, "ipv4_mapped", None) or address).is_global


def public_url(given: str, file_name: str) -> str:
    """Check a URL and, if it is a folder's, add the file's name."""
    require_public(given, "--source-url", "Give an https one that anyone can reach.")
    parts = urlsplit(given)
    if parts.hostname == "github.com" and "/archive/" in parts.path:
        raise InputError(
            f"--source-url {given} is an archive that GitHub generates, which Yggdrasil refuses.",
            "Give the URL of a release's asset.",
        )
    return given + quote(file_name) if given.endswith("/") else given


def url_of(libtorch: Libtorch, given: str | None, context: Context) -> str:
    """Return a public URL that serves this very archive."""
    source = libtorch.source
    if given is not None:
        return public_url(given, source.path.name)
    if url := source.official_url or _on_pytorchs_index(libtorch, context):
        return url
    origin = source.url or ("pip" if source.kind == "wheel" else source.path)
    raise InputError(
        f"{source.path.name} came from {origin}, not from PyTorch's site, "
        "so there is no URL known to have this checksum.",
        "Give --source-url: one that serves this very file, or a folder that ends in /.",
    )


def _on_pytorchs_index(libtorch: Libtorch, context: Context) -> str | None:
    """pip does not tell where it has found a wheel, so the likely place is tried."""
    catalogue, source = load_catalogue(), libtorch.source
    if source.kind != "wheel" or catalogue.mirror:
        return None
    url = f"{catalogue.wheel_index.format(variant=libtorch.variant)}/{quote(source.path.name)}"
    with suppress(DownloadError):
        return url if download(url, context).sha256 == source.sha256 else None
    return None
