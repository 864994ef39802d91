"""The little of GitHub's API that publishing needs."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from torchart import __version__
from torchart.errors import DownloadError
from torchart.files import CHUNK_SIZE
from torchart.progress import Progress
from torchart.transfer import ATTEMPTS, TIMEOUTS, pause_before_retry, reason_of

LONGEST_WAIT = 15 * 60
_UPLOAD_TIMEOUTS = (TIMEOUTS[0], 300.0)


@dataclass(frozen=True)
class Asset:
    """One that is not `is_whole` is what an interrupted upload left."""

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


class UploadCutError(DownloadError):
    """An upload may have left half an asset, so it cannot simply be sent again."""


class GitHub:
    def __init__(self, repository: str, progress: Progress) -> None:
        self._api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self._repository, self._progress = f"{self._api}/repos/{repository}", progress
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def find_release(self, tag: str) -> Any:
        url = f"{self._repository}/releases/tags/{quote(tag, safe='')}"
        response = self._request("GET", url, tolerated=404)
        if response.status_code == 404:
            self._request("GET", self._repository)
            return None
        return self._json(response)

    def create_release(self, tag: str) -> Any:
        body = {"tag_name": tag, "name": tag}
        response = self._request("POST", f"{self._repository}/releases", tolerated=422, json=body)
        # 422: a try whose answer was lost may have made it.
        release = self.find_release(tag) if response.status_code == 422 else self._json(response)
        if release is None:
            raise self._failure("POST", response)
        return release

    def assets(self, release: Any) -> Iterator[Asset]:
        url: str | None = f"{self._repository}/releases/{release['id']}/assets?per_page=100"
        while url:
            response = self._request("GET", self._on_api_host(url))
            yield from map(Asset.from_json, self._json(response))
            url = response.links.get("next", {}).get("url")

    def checksum(self, asset: Asset) -> str:
        """Older assets come with none, so they are downloaded."""
        if asset.sha256:
            return asset.sha256
        digest, headers = hashlib.sha256(), {"Accept": "application/octet-stream"}
        url = self._on_api_host(asset.api_url)
        with self._request("GET", url, headers=headers, stream=True) as response:
            for chunk in response.iter_content(CHUNK_SIZE):
                digest.update(chunk)
        return digest.hexdigest()

    def delete(self, asset: Asset) -> None:
        self._request("DELETE", self._on_api_host(asset.api_url), tolerated=404)

    def upload(self, release: Any, path: Path, name: str) -> Asset:
        url = f"{release['upload_url'].partition('{')[0]}?name={quote(name, safe='')}"
        headers = {"Content-Type": "application/gzip"}
        return Asset.from_json(self._json(self._request("POST", url, upload=path, headers=headers)))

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

    def _request(
        self, method: str, url: str, tolerated: int = 0, upload: Path | None = None, **options: Any
    ) -> requests.Response:
        options |= {"auth": self._authorize, "timeout": _UPLOAD_TIMEOUTS if upload else TIMEOUTS}
        for failures in range(1, ATTEMPTS + 1):
            wait = None
            try:
                with upload.open("rb") if upload else nullcontext() as body:
                    response = requests.request(method, url, data=body, **options)
                if response.ok or response.status_code == tolerated:
                    return response
                wait, reason = _rate_limit_wait(response), f"HTTP {response.status_code}"
                if wait is None and response.status_code < 500:
                    raise self._failure(method, response)
            except (requests.RequestException, ValueError) as error:
                reason = self._without_token(reason_of(error))
            if wait is None and upload:
                raise UploadCutError(f"Uploading {upload.name} failed: {reason}.", "Run it again.")
            if (wait or 0) > LONGEST_WAIT or failures == ATTEMPTS:
                break
            pause = wait or pause_before_retry(failures)
            self._progress.notice(f"GitHub: {reason}; trying again in {pause:g} s.")
            time.sleep(pause)
        limited = f"; its rate limit lasts {wait:g} s more" if wait else ""
        raise DownloadError(f"GitHub cannot be used: {reason}{limited}.", "Run it again later.")

    def _json(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise DownloadError(
                f"{self._api} did not answer in JSON.", "Check GITHUB_API_URL."
            ) from error

    def _failure(self, method: str, response: requests.Response) -> DownloadError:
        said = self._without_token(response.text)[:300]
        return DownloadError(
            f"GitHub answered HTTP {response.status_code} to {method} {response.url}: {said}",
            "Check --repo, and that GITHUB_TOKEN may write its contents.",
        )

    def _without_token(self, text: str) -> str:
        for piece in self._token.split():
            text = text.replace(piece, "***")
        return text


def _rate_limit_wait(response: requests.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("Retry-After", "").isdecimal():
        return float(headers["Retry-After"])
    if (
        headers.get("X-RateLimit-Remaining") == "0"
        and headers.get("X-RateLimit-Reset", "").isdecimal()
    ):
        return max(float(round(int(headers["X-RateLimit-Reset"]) - time.time())), 0.0) + 1
    return 60.0 if response.status_code == 429 or "rate limit" in response.text.lower() else None
