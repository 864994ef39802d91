"""The little of GitHub's API that publishing needs."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from torchart import __version__
from torchart.core.errors import DownloadError, InputError
from torchart.core.files import CHUNK_SIZE
from torchart.host.http import TIMEOUTS, reason_of
from torchart.host.progress import Progress
from torchart.host.retry import Result, TransientError, retry, retry_after

LONGEST_WAIT = 15 * 60
# While a body is being sent, it is the time-out for connecting that applies.
_UPLOAD_TIMEOUTS = (300.0, 300.0)
# What tells torchart's own drafts from those that someone else has prepared.
_RELEASE_TEXT = "Julia artifacts, uploaded by torchart."


@dataclass(frozen=True)
class Asset:
    """A file of a release. One that is not `is_whole` is what an interrupted upload left."""

    name: str
    size: int
    sha256: str | None
    is_whole: bool
    api_url: str
    download_url: str

    @classmethod
    def from_json(cls, asset: Any) -> "Asset":
        algorithm, _, digest = (asset.get("digest") or "").partition(":")
        return cls(
            name=asset["name"],
            size=asset["size"],
            sha256=digest if algorithm == "sha256" else None,
            is_whole=asset["state"] == "uploaded",
            api_url=asset["url"],
            download_url=asset["browser_download_url"],
        )


def is_draft(release: Any) -> bool:
    return bool(release.get("draft"))


def is_own_draft(release: Any) -> bool:
    return is_draft(release) and _RELEASE_TEXT in (release.get("body") or "")


def require_on_github(address: str, what: str) -> None:
    """Refuse a repository's address on another host than the one that the API is for."""
    own = (urlsplit(_api_url()).hostname or "").removeprefix("api.")
    match = re.match(r"(?:\w+://)?(?:[^/@]*@)?([\w-]+(?:\.[\w-]+)+)[:/]", address)
    host = match[1].lower() if match and ":" in address else own
    if not any(f".{host}".endswith(f".{name}") for name in (own, "github.com")):
        raise InputError(
            f"{what} is on {host}, but `publish` makes releases only on GitHub.",
            "Upload the tarballs there yourself, and build with --url-base. "
            "For GitHub Enterprise, set GITHUB_API_URL.",
        )


def _api_url() -> str:
    return (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")


class GitHub:
    def __init__(self, repository: str, progress: Progress) -> None:
        self._api = _api_url()
        self._name, self._progress = repository, progress
        self._repository = f"{self._api}/repos/{repository}"
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    @property
    def home(self) -> str:
        return str(self._described.get("html_url") or f"https://github.com/{self._name}")

    @property
    def default_branch(self) -> str | None:
        return self._described.get("default_branch")

    def require_public(self) -> None:
        """Refuse a repository whose assets answer only to a token, as Pkg sends none."""
        if (
            self._described.get("private")
            or self._described.get("visibility", "public") != "public"
        ):
            raise InputError(
                f"{self._name} is not public, so Pkg could not download its release's files.",
                "Make it public. To keep the builds private, serve the tarballs from a server of "
                "your own, and build with --url-base.",
            )

    def require_commit(self) -> None:
        """Refuse an empty repository, where a release would have nothing to put its tag on."""
        url = f"{self._repository}/commits?per_page=1"
        if self._request("GET", url, tolerated=(404, 409)).status_code == 409:
            raise self._emptiness()

    def find_release(self, tag: str) -> Any:
        """Return the published release with this tag, else a draft of it, else None."""
        url = f"{self._repository}/releases/tags/{quote(tag, safe='')}"
        response = self._request("GET", url, tolerated=(404,))
        if response.status_code != 404:
            return self._json(response)
        # A draft has no tag yet, so only the list shows it.
        drafts = [each for each in self._pages("releases") if each["tag_name"] == tag]
        return max(drafts, key=is_own_draft, default=None)

    def create_draft(self, tag: str) -> Any:
        body = {"tag_name": tag, "name": tag, "body": _RELEASE_TEXT, "draft": True}
        # GitHub allows two drafts of one tag, and of a failed try only the answer may be lost.
        return self.retrying(
            lambda: (
                self.find_release(tag)
                or self._json(self._send("POST", f"{self._repository}/releases", json=body))
            )
        )

    def publish_draft(self, draft: Any, commit: str | None) -> Any:
        """Publish a draft, which puts its tag on `commit`, or else on the default branch."""
        body = {"draft": False, "tag_name": draft["tag_name"]}
        body |= {"target_commitish": commit} if commit else {}
        url = f"{self._repository}/releases/{draft['id']}"
        response = self._request("PATCH", url, tolerated=(422,), json=body)
        if response.ok:
            return self._json(response)
        # A try whose answer was lost may have published it.
        release = self.find_release(draft["tag_name"])
        if release and not is_draft(release):
            return release
        raise self._failure("PATCH", response)

    def future_url(self, tag: str, name: str) -> str:
        """Return the URL that an asset gets when its draft is published."""
        return f"{self.home}/releases/download/{quote(tag, safe='+')}/{quote(name, safe='+')}"

    def assets(self, release: Any) -> Iterator[Asset]:
        return map(Asset.from_json, self._pages(f"releases/{release['id']}/assets"))

    def checksum(self, asset: Asset) -> str:
        """Return an asset's SHA-256. Older assets come with none, so they are downloaded."""
        if asset.sha256:
            return asset.sha256
        url = self._on_api_host(asset.api_url)

        def attempt() -> str:
            digest, headers = hashlib.sha256(), {"Accept": "application/octet-stream"}
            with self._send("GET", url, headers=headers, stream=True) as response:
                try:
                    for chunk in response.iter_content(CHUNK_SIZE):
                        digest.update(chunk)
                except requests.RequestException as error:
                    raise TransientError(self._without_token(reason_of(error))) from error
            return digest.hexdigest()

        return self.retrying(attempt)

    def delete(self, asset: Asset) -> None:
        self._request("DELETE", self._on_api_host(asset.api_url), tolerated=(404,))

    def upload(self, release: Any, path: Path, name: str) -> None:
        """Try once: a failure may leave half an asset, which has to go before the next try."""
        url = f"{release['upload_url'].partition('{')[0]}?name={quote(name, safe='')}"
        with path.open("rb") as body:
            headers = {
                "Content-Type": "application/x-xz" if path.suffix == ".xz" else "application/gzip"
            }
            self._send("POST", url, timeout=_UPLOAD_TIMEOUTS, data=body, headers=headers)

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        try:
            return retry(attempt, lambda text: self._progress.notice(f"GitHub: {text}"))
        except TransientError as error:
            raise _unusable(str(error), error.wait) from error

    @cached_property
    def _described(self) -> dict[str, Any]:
        return dict(self._json(self._request("GET", self._repository)))

    def _pages(self, path: str) -> Iterator[Any]:
        url: str | None = f"{self._repository}/{path}?per_page=100"
        while url:
            response = self._request("GET", self._on_api_host(url))
            yield from self._json(response)
            url = response.links.get("next", {}).get("url")

    def _on_api_host(self, url: str) -> str:
        if urlsplit(url)[:2] != urlsplit(self._api)[:2]:
            raise DownloadError(
                f"GitHub's answer leads to {urlsplit(url).netloc}, which gets no token."
            )
        return url

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["User-Agent"] = f"torchart/{__version__}"
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        return self.retrying(lambda: self._send(method, url, **options))

    def _send(
        self, method: str, url: str, tolerated: tuple[int, ...] = (), **options: Any
    ) -> requests.Response:
        try:
            response = requests.request(
                method, url, **{"auth": self._authorize, "timeout": TIMEOUTS, **options}
            )
        except (requests.RequestException, ValueError) as error:
            raise TransientError(self._without_token(reason_of(error))) from error
        if response.ok or response.status_code in tolerated:
            return response
        wait, reason = _rate_limit_wait(response), f"HTTP {response.status_code}"
        if wait is None and response.status_code < 500:
            raise self._failure(method, response)
        if wait and wait > LONGEST_WAIT:
            raise _unusable(reason, wait)
        raise TransientError(reason, wait or 0.0)

    def _json(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise DownloadError(
                f"{self._api} did not answer in JSON.", "Check GITHUB_API_URL."
            ) from error

    def _failure(self, method: str, response: requests.Response) -> DownloadError | InputError:
        if response.status_code == 422 and "repository is empty" in response.text.lower():
            return self._emptiness()
        said = self._without_token(response.text)[:300]
        return DownloadError(
            f"GitHub answered HTTP {response.status_code} to {method} {response.url}: {said}",
            "Check --repo, and that GITHUB_TOKEN may write its contents.",
        )

    def _emptiness(self) -> InputError:
        return InputError(
            f"{self._name} has no commit, so a release would have nothing to put its tag on.",
            "Push a first commit, or give --standalone or --jll, which push the package.",
        )

    def _without_token(self, text: str) -> str:
        for piece in self._token.split():
            text = text.replace(piece, "***")
        return text


def _unusable(reason: str, wait: float) -> DownloadError:
    limited = f"; its rate limit lasts {wait:g} s more" if wait else ""
    return DownloadError(f"GitHub cannot be used: {reason}{limited}.", "Run it again later.")


def _rate_limit_wait(response: requests.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (asked := retry_after(headers.get("Retry-After"))) is not None:
        return asked
    if (
        headers.get("X-RateLimit-Remaining") == "0"
        and headers.get("X-RateLimit-Reset", "").isdecimal()
    ):
        return max(float(round(int(headers["X-RateLimit-Reset"]) - time.time())), 0.0) + 1
    return 60.0 if response.status_code == 429 or "rate limit" in response.text.lower() else None
