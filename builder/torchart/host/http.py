"""Getting one file over HTTP: resumed and retried."""

import re

import requests

from torchart import __version__
from torchart.core.errors import DownloadError, InputError, UnavailableError, writing_to
from torchart.core.files import require_space
from torchart.core.urls import file_name, redact
from torchart.host.context import Context
from torchart.host.retry import ATTEMPTS, TransientError, retry, retry_after

ATTEMPTS_TO_CONNECT = 2
LONGEST_PAUSE = 60.0
TIMEOUTS = (10.0, 30.0)  # To connect; between two pieces.

_HEADERS = {"User-Agent": f"torchart/{__version__}", "Accept-Encoding": "identity"}
_PIECE_SIZE = 1 << 16
# PyTorch's site has answered a wrong file name with 403 as well as with 404.
_NO_SUCH_FILE = (403, 404, 410)


class Transfer:
    """One file on its way. What has arrived stays on disk, so a later run can go on from there."""

    def __init__(self, url: str, context: Context) -> None:
        self._url = url
        self._progress = context.progress
        self._answered, self._tries, self._furthest = False, 0, 0
        self.partial = context.cache.hold(context.cache.slot("partial", url))
        self._validator = self.partial.with_suffix(".validator")

    def discard(self) -> None:
        self.partial.unlink(missing_ok=True)
        self._validator.unlink(missing_ok=True)

    def complete(self) -> None:
        self._furthest = self._resumable_size()
        try:
            retry(self._try_once, self._tell)
        except TransientError as error:
            raise DownloadError(
                f"Downloading {redact(self._url)} failed {ATTEMPTS} times: {error}.",
                "Run the command again later; it goes on from where it stopped.",
            ) from error

    def _tell(self, text: str) -> None:
        if self._answered:
            self._progress.notice(f"{redact(self._url)}: {text}")

    def _try_once(self) -> None:
        self._tries += 1
        self._is_redirected = False
        try:
            self._attempt()
        except (ValueError, requests.TooManyRedirects) as error:
            if self._is_redirected:
                raise DownloadError(
                    f"{redact(self._url)} redirects to no usable address: {reason_of(error)}.",
                    "Check the URL, and any proxy on the way.",
                ) from error
            raise InputError(
                f"{redact(self._url)} is not a URL that can be downloaded.",
                "Use http:// or https://.",
            ) from error
        except (requests.RequestException, TransientError) as error:
            if not self._answered and self._tries >= ATTEMPTS_TO_CONNECT:
                raise UnavailableError(
                    f"{redact(self._url)} cannot be reached: {reason_of(error)}.",
                    "Check the network, HTTPS_PROXY and REQUESTS_CA_BUNDLE.",
                ) from error
            before, self._furthest = self._furthest, max(self._furthest, self._resumable_size())
            wait = min(error.wait, LONGEST_PAUSE) if isinstance(error, TransientError) else 0.0
            raise TransientError(reason_of(error), wait, self._furthest > before) from error

    def _note_redirect(self, response: requests.Response, **_: object) -> None:
        self._is_redirected |= response.is_redirect

    def _resumable_size(self) -> int:
        resumable = self.partial.exists() and self._validator.exists()
        return self.partial.stat().st_size if resumable else 0

    def _attempt(self) -> None:
        headers = dict(_HEADERS)
        if offset := self._resumable_size():
            headers["Range"] = f"bytes={offset}-"
            headers["If-Range"] = self._validator.read_text("latin-1")
        hooks = {"response": self._note_redirect}
        with requests.get(
            self._url, headers=headers, stream=True, timeout=TIMEOUTS, hooks=hooks
        ) as response:
            self._answered = True
            self._check_status(response)
            if response.status_code == 206:
                total: int | None = self._total_of_range(response, offset)
            else:
                offset, total = 0, _length(response)
                self.discard()
                if validator := _validator(response):
                    self._validator.write_text(validator, "latin-1")
            require_space(self.partial.parent, (total or 0) - offset, "The download")
            with (
                writing_to(self.partial),
                self.partial.open("ab") as stream,
                self._progress.transfer(file_name(self._url), total, offset) as advance,
            ):
                for piece in response.iter_content(_PIECE_SIZE):
                    stream.write(piece)
                    advance(len(piece))
        size = self.partial.stat().st_size
        if total not in (None, size):
            raise TransientError(f"{size} of {total} bytes arrived")

    def _check_status(self, response: requests.Response) -> None:
        status = response.status_code
        answer = f"{redact(self._url)} answered HTTP {status}"
        if status in _NO_SUCH_FILE:
            raise UnavailableError(f"{answer}: there is no such file.", "Check the URL.")
        if status == 416:
            self.discard()
            raise TransientError("the server refused to resume")
        if status in (408, 429) or status >= 500:
            wait = retry_after(response.headers.get("Retry-After"))
            raise TransientError(f"HTTP {status}", wait or 0.0)
        if status not in (200, 206):
            raise DownloadError(f"{answer} {response.reason}.", "Check the URL and credentials.")

    def _total_of_range(self, response: requests.Response, offset: int) -> int:
        match = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        same_file = _validator(response) in (None, response.request.headers.get("If-Range"))
        if match is None or int(match[1]) != offset or not same_file:
            self.discard()
            raise TransientError("the server sent a part that does not continue the file")
        return int(match[2])


def head(url: str) -> requests.Response | None:
    """Ask a server about a file without fetching it. None if the server cannot be reached."""
    try:
        return requests.head(url, headers=_HEADERS, timeout=TIMEOUTS[0], allow_redirects=True)
    except (requests.RequestException, ValueError):
        return None


def size_at(url: str) -> int | None:
    """Return the size of a file on a server, if the server tells it."""
    response = head(url)
    return _length(response) if response is not None and response.ok else None


def _length(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    is_encoded = response.headers.get("Content-Encoding", "identity") != "identity"
    return int(length) if length.isdecimal() and not is_encoded else None


def _validator(response: requests.Response) -> str | None:
    """Return what tells that a later answer is the same file. Without one, resuming is unsafe."""
    tag = response.headers.get("ETag")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified")


def reason_of(error: BaseException) -> str:
    """Return the innermost cause: requests wraps it in several layers of connection pool."""
    if isinstance(error, requests.Timeout):
        return "timed out"
    while cause := error.__cause__ or error.__context__:
        error = cause
    return redact(getattr(error, "strerror", None) or str(error))
