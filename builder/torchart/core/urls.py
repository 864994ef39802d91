"""Telling URLs from paths, and keeping credentials out of what is shown or stored."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import SplitResult, quote, unquote, urlsplit

from torchart.core.errors import InputError
from torchart.core.files import expand_home

_URL_START = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(/[^\s'\"?/]*)\?[^\s'\"]+")


def is_url(text: str) -> bool:
    return _URL_START.match(text) is not None


def redact(text: str) -> str:
    """Drop user names, passwords and query strings from every URL in `text`."""
    return _QUERY.sub(r"\1", _USER_INFO.sub("", text))


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError as error:
        raise InputError(f"{redact(url)} is not a valid URL: {error}.") from error


def is_remote(location: str) -> bool:
    return is_url(location) and _split(location).scheme != "file"


def local_path(location: str) -> Path | None:
    """Return the path that a plain path or a file URL names; None for any other URL."""
    if is_remote(location):
        return None
    if not is_url(location):
        return expand_home(location)
    from urllib.request import url2pathname  # Slow to import.

    return Path(url2pathname(_split(location).path))


def has_query(location: str) -> bool:
    return is_remote(location) and bool(_split(location).query)


def file_name(url: str) -> str:
    name = PurePosixPath(unquote(_split(url).path).replace("\\", "/")).name
    return name if name.strip(".") else "download"


def public_base(url: str) -> str:
    """Check a `--url-base`, and escape what Julia's downloader would reject."""
    parts = _split(url)
    has_place = parts.path if parts.scheme == "file" else parts.netloc
    if parts.scheme not in ("http", "https", "file") or not has_place or not is_url(url):
        raise InputError(
            f"--url-base {redact(url)!r} is not an http, https or file URL.",
            "Give the address of the folder that will serve the tarballs.",
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"--url-base {redact(url)} came with credentials, a query or a fragment.",
            "Leave them out: the URL is written into Artifacts.toml for anyone to read.",
        )
    return parts._replace(path=quote(parts.path, safe="/%+:@~")).geturl().rstrip("/")
