"""A loopback stand-in for the parts of GitHub's API that `publish` uses."""

import hashlib
import json
import re
import subprocess
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pytest

from support.server import Handler, Server
from support.tools import run

TOKEN = "secret-token"
REPOSITORY = "/repos/me/Torch_jll.jl"
HOME = "/me/Torch_jll.jl"
DOWNLOADS = f"{HOME}/releases/download/"


@dataclass
class Release:
    """An asset whose content is None is half uploaded. `commit` is where the tag has landed."""

    tag: str
    assets: dict = field(default_factory=dict)
    draft: bool = False
    body: str | None = None
    commit: str | None = None


class GitHubHandler(Handler):
    def do_GET(self):
        github, path = self.server, urlsplit(self.path).path
        github.before_reading(path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        github.requests.append((self.command, path))
        fault = github.faults.get((self.command, path))
        (fault.pop(0) if fault else GitHubHandler.route)(self)

    do_POST = do_PATCH = do_DELETE = do_GET

    def do_HEAD(self):
        self.answer(404 if self.server.download(self.path) is None else 200)

    def reply(self, status, document=None, **headers):
        self.answer(status, json.dumps(document).encode(), **headers)

    def reply_with_page(self, items):
        """One item a page, whatever was asked for."""
        url = urlsplit(self.path)
        page = int(parse_qs(url.query).get("page", [0])[0])
        link = {"Link": f'<{self.server.url}{url.path}?page={page + 1}>; rel="next"'}
        self.reply(200, items[page : page + 1], **(link if items[page + 1 :] else {}))

    def route(self):
        github, url = self.server, urlsplit(self.path)
        if url.path.endswith(("/info/refs", "/git-upload-pack")):
            return self.serve_clone()
        may_write = self.headers["Authorization"] == f"Bearer {TOKEN}"
        if self.command != "GET" and not may_write:
            return self.reply(401, {"message": f"Bad credentials: {self.headers['Authorization']}"})
        if (content := github.download(url.path)) is not None:
            return self.answer(200, content)
        visible = [release for release in github.releases if may_write or not release.draft]
        match [self.command, *unquote(re.sub(r"^/repos/me/[^/]+", "", url.path)).split("/")[1:]]:
            case ["GET"]:
                facts = {"private": github.is_private, "default_branch": "main"}
                return self.reply(200, {"html_url": github.url + HOME, **facts})
            case ["GET", "commits"]:
                return self.reply(200, [{}]) if github.head() else self.reply(409, {})
            case ["GET", "releases"]:
                return self.reply_with_page([*map(github.describe, visible)])
            case ["POST", "releases"]:
                asked = json.loads(self.body)
                github.releases.append(Release(asked["tag_name"], draft=True, body=asked["body"]))
                return self.update(github.releases[-1], asked, 201)
            case ["GET", "releases", "tags", tag]:
                if found := [r for r in visible if r.tag == tag and not r.draft]:
                    return self.reply(200, github.describe(found[0]))
            case ["PATCH", "releases", number]:
                return self.update(github.releases[int(number)], json.loads(self.body), 200)
            case ["GET", "releases", number, "assets"]:
                release = github.releases[int(number)]
                return self.reply_with_page(
                    [github.describe_asset(release, n) for n in release.assets]
                )
            case ["GET", "assets", number, name]:
                return self.answer(200, github.releases[int(number)].assets[name])
            case ["POST", "upload", number] | ["DELETE", "assets", number, _]:
                return self.change_asset(github.releases[int(number)], url)
        return self.reply(404, {"message": "Not Found"})

    def serve_clone(self):
        """git's protocol over HTTP, through which Pkg clones the repository."""
        is_first = self.command == "GET"
        command = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * is_first]
        said = subprocess.check_output([*command, self.server.remote], input=self.body)
        start = b"001e# service=git-upload-pack\n0000" * is_first
        kind = "advertisement" if is_first else "result"
        self.answer(200, start + said, Content_Type=f"application/x-git-upload-pack-{kind}")

    def update(self, release, asked, status):
        if not asked.get("draft"):
            if not self.server.head():
                return self.reply(422, {"errors": [{"message": "Repository is empty."}]})
            release.commit = self.server.head(asked.get("target_commitish", "HEAD"))
            release.draft = False
        return self.reply(status, self.server.describe(release))

    def change_asset(self, release, url):
        if self.server.is_immutable and not release.draft:
            return self.reply(422, {"message": "The release is immutable."})
        if self.command == "DELETE":
            del release.assets[unquote(url.path).rpartition("/")[2]]
            return self.answer(204)
        (name,) = parse_qs(url.query)["name"]
        if name in release.assets:
            return self.reply(422, {"message": "The asset exists."})
        release.assets[name] = self.body
        return self.reply(201, self.server.describe_asset(release, name))


class GitHub(Server):
    """`faults` answer a method and path first. `remote` is the bare repository behind it."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = GitHubHandler
        self.releases, self.faults, self.remote, self.is_private = [], {}, None, False
        self.gives_digests, self.is_immutable, self.before_reading = True, True, lambda path: None

    def head(self, name="HEAD"):
        if self.remote is None:
            return "first" if name == "HEAD" else name
        is_empty = not run("git", "-C", self.remote, "for-each-ref")
        return None if is_empty else run("git", "-C", self.remote, "rev-parse", f"{name}^0").strip()

    def describe(self, release):
        number = self.releases.index(release)
        return {
            **{"id": number, "tag_name": release.tag, "draft": release.draft, "body": release.body},
            "immutable": self.is_immutable and not release.draft,
            "upload_url": f"{self.url}/upload/{number}{{?name,label}}",
        }

    def describe_asset(self, release, name):
        content = release.assets[name]
        digest = f"sha256:{hashlib.sha256(content or b'').hexdigest()}"
        tag = "untagged-1" if release.draft else release.tag
        return {
            "name": name,
            "size": len(content or b""),
            "state": "starter" if content is None else "uploaded",
            "digest": digest if self.gives_digests else None,
            "url": f"{self.url}{REPOSITORY}/assets/{self.releases.index(release)}/{quote(name)}",
            "browser_download_url": f"{self.url}{DOWNLOADS}{quote(tag)}/{quote(name)}",
        }

    def download(self, path):
        tag, _, name = unquote(path).removeprefix(DOWNLOADS).partition("/")
        return next(
            (r.assets.get(name) for r in self.releases if r.tag == tag and not r.draft), None
        )

    @property
    def published(self):
        return {release.tag: release.assets for release in self.releases if not release.draft}

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]


@pytest.fixture
def github(monkeypatch):
    with GitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield server
