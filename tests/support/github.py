"""A loopback stand-in for the parts of GitHub's API that `publish` uses."""

import hashlib
import json
from urllib.parse import parse_qs, quote, unquote, urlsplit

from support.server import Handler, Server

TOKEN = "secret-token"
REPOSITORY = "/repos/me/Torch_jll.jl"


class GitHubHandler(Handler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, urlsplit(self.path).path))
        fault = self.server.faults.get((self.command, urlsplit(self.path).path))
        (fault.pop(0) if fault else GitHubHandler.route)(self)

    do_POST = do_DELETE = do_GET

    def reply(self, status, document=None, **headers):
        self.answer(status, json.dumps(document).encode(), **headers)

    def route(self):
        github, url = self.server, urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        path = url.path.removeprefix(REPOSITORY)
        if self.command != "GET" and self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {"message": f"Bad credentials: {self.headers['Authorization']}"})
        release = {"id": 1, "upload_url": f"{github.url}/upload{{?name,label}}"}
        if path == "":
            return self.reply(200, {})
        if path == "/releases":
            github.tag = json.loads(self.body)["tag_name"]
            return self.reply(201, release)
        if unquote(path) == f"/releases/tags/{github.tag}":
            return self.reply(200, release)
        if path == "/releases/1/assets":
            # One asset a page, whatever was asked for.
            page, names = int(query.get("page", 0)), list(github.assets)
            link = {"Link": f'<{github.url}{url.path}?page={page + 1}>; rel="next"'}
            listed = [github.describe(name) for name in names[page : page + 1]]
            return self.reply(200, listed, **(link if names[page + 1 :] else {}))
        if path == "/upload" and query["name"] not in github.assets:
            github.assets[query["name"]] = self.body
            return self.reply(201, github.describe(query["name"]))
        if (name := unquote(path).removeprefix("/assets/")) in github.assets:
            if self.command == "DELETE":
                del github.assets[name]
                return self.answer(204)
            return self.answer(200, github.assets[name])
        return self.reply(422 if path == "/upload" else 404, {"message": "No"})


class GitHub(Server):
    """An asset whose content is None is half uploaded. `faults` answer a method and path first."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = GitHubHandler
        self.tag, self.assets, self.faults, self.gives_digests = None, {}, {}, True

    def describe(self, name):
        content = self.assets[name]
        digest = f"sha256:{hashlib.sha256(content or b'').hexdigest()}"
        return {
            "name": name,
            "size": len(content or b""),
            "state": "starter" if content is None else "uploaded",
            "digest": digest if self.gives_digests else None,
            "url": f"{self.url}{REPOSITORY}/assets/{quote(name)}",
            "browser_download_url": f"{self.url}/assets/{quote(name)}",
        }

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]
