import os
import shutil
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support.artifacts import bind_artifact, bind_pair
from support.cli import torchart
from support.github import REPOSITORY, TOKEN, GitHubHandler, Release
from support.julia import git

TOML, TAG = Path("Artifacts.toml"), "Torch-v2.13.0+0"


@pytest.fixture
def github(github, context):
    bind_artifact(context)
    bind_artifact(context, "cu130")
    return github


def publish(*arguments, **options):
    done = torchart("publish", "--repo", "me/Torch_jll.jl", "--json", *arguments, **options)
    assert TOKEN not in done.out + done.err + TOML.read_text()
    return done


def tarballs():
    return {path.name: path.read_bytes() for path in Path("artifacts").iterdir()}


def test_it_uploads_under_the_jll_tag_and_rewrites_the_urls(github):
    assert len(publish("--build-number", "2").json["new"]) == 2
    assert github.published == {"Torch-v2.13.0+2": tarballs()}
    shutil.rmtree("artifacts")
    assert "file:" not in TOML.read_text()
    torchart("verify")


def test_a_dry_run_changes_nothing_and_needs_no_token(github):
    before = TOML.read_text()
    assert sorted(publish("--dry-run", GITHUB_TOKEN=None).json["new"]) == sorted(tarballs())
    assert (github.writes, TOML.read_text()) == ([], before)
    assert "GITHUB_TOKEN" in publish(expect=2, GITHUB_TOKEN=None).err


@pytest.mark.parametrize("gives_digests", [True, False])
def test_a_second_run_finds_its_assets_on_every_page(github, gives_digests):
    publish()
    github.gives_digests, writes, after = gives_digests, len(github.writes), TOML.read_text()
    assert len(publish().json["present"]) == 2
    assert (len(github.writes), TOML.read_text()) == (writes, after)


@pytest.mark.parametrize("gives_digests", [True, False])
def test_an_asset_with_other_content_is_never_replaced(github, gives_digests):
    name, content = max(tarballs().items())
    github.releases.append(Release(TAG, {name: content[::-1]}))
    github.gives_digests = gives_digests
    assert "--build-number" in publish(expect=2).err
    assert github.writes == []


def test_it_goes_on_after_an_upload_was_cut(github):
    def cut(handler):
        github.releases[0].assets[parse_qs(urlsplit(handler.path).query)["name"][0]] = None
        handler.reply(502)

    github.faults["POST", "/upload/0"] = [cut, lambda handler: handler.reply(401)]
    before = TOML.read_text()
    publish(expect=3)
    assert (TOML.read_text(), github.published) == (before, {})
    # What its own draft holds is nobody's yet, so even a whole asset is replaced.
    github.releases[0].assets.update(zip(tarballs(), (None, b"of an earlier build"), strict=True))
    publish()
    assert (len(github.releases), github.published) == (1, {TAG: tarballs()})


def test_it_waits_out_short_rate_limits_and_reports_long_ones(github):
    def used_up(seconds):
        reset = str(int(time.time()) + seconds)
        return lambda h: h.reply(403, X_RateLimit_Remaining="0", X_RateLimit_Reset=reset)

    github.faults["GET", f"{REPOSITORY}/releases"] = [used_up(5000), used_up(0)]
    github.faults["POST", "/upload/0"] = [lambda handler: handler.reply(429, Retry_After="1")]
    assert "rate limit lasts" in publish(expect=3).err
    assert publish().err.count("trying again in 1 s") == 2
    assert github.published == {TAG: tarballs()}


def test_a_refused_token_is_not_shown(github):
    done = publish(expect=3, GITHUB_TOKEN=f"wrong-{TOKEN}")
    assert "HTTP 401" in done.err


def test_the_token_does_not_follow_a_link_to_another_host(github, server):
    github.releases.append(Release(TAG))
    link = f'<{server.url}/next>; rel="next"'
    github.faults["GET", f"{REPOSITORY}/releases/0/assets"] = [
        lambda h: h.reply(200, [], Link=link)
    ]
    assert "gets no token" in publish(expect=3).err
    assert server.requests == []


def test_a_tarball_with_only_a_notice_is_refused(github, context):
    bind_artifact(context, license_name="NOTICE")
    assert "holds no licence" in publish(expect=2).err
    assert github.requests == []


def test_a_private_repository_is_refused_before_any_upload(github):
    github.is_private = True
    assert "is not public" in publish(expect=2).err
    assert github.writes == []


def test_nvidias_libraries_need_the_flag(github, context):
    Path("libcublas.so.13").touch()
    bind_artifact(context, "cu130", libraries={Path("libcublas.so.13"): "Torch_cublas"})
    assert "--allow-nvidia" in publish(expect=2).err
    assert len(publish("--allow-nvidia").json["new"]) == 3


def test_a_published_release_takes_more_only_if_it_is_not_immutable(github, context):
    publish()
    bind_artifact(context, "cu126")
    assert "immutable" in publish(expect=2).err
    github.is_immutable = False
    assert len(publish().json["new"]) == 1


@pytest.mark.parametrize("request_", [("POST", "/releases"), ("PATCH", "/releases/0")])
def test_an_answer_that_is_lost_makes_no_second_release(github, request_):
    def lose(handler):
        handler.reply = lambda *_: handler.answer(502)
        GitHubHandler.route(handler)

    github.faults[request_[0], REPOSITORY + request_[1]] = [lose]
    publish()
    assert (len(github.releases), github.published) == (1, {TAG: tarballs()})


def test_a_stall_of_more_than_ten_seconds_does_not_end_an_upload(github, context):
    # More than the sockets' buffers hold, so that the sender has to wait.
    Path("libbig.so").write_bytes(os.urandom(30_000_000))
    bind_artifact(context, libraries={Path("libbig.so"): "Torch"})
    stalls = [11]
    github.before_reading = lambda path: "/upload" in path and stalls and time.sleep(stalls.pop())
    assert "trying again" not in publish().err
    assert (stalls, github.published) == ([], {TAG: tarballs()})


def test_a_draft_has_the_urls_that_it_will_have_when_published(github):
    assert publish("--draft").json["releases"][0]["draft"]
    foreseen = TOML.read_text()
    assert (github.published, "untagged" in foreseen, "file:" in foreseen) == ({}, False, False)
    assert publish().json["new"] == []
    assert TOML.read_text() == foreseen
    shutil.rmtree("artifacts")
    torchart("verify")


def test_a_split_pair_gets_a_release_each(github, context):
    for variant in ("cpu", "cu130"):
        bind_pair(context, variant)
    assert len(publish().json["new"]) == 4
    assert list(github.published) == [TAG, "TorchCAPI-v0.2.21300+0"]


@pytest.fixture
def clone(github):
    github.remote = Path("remote.git").absolute()
    git(".", "init", "--bare", "-b", "main", github.remote)
    git(".", "clone", github.remote, "Torch_jll")
    git("Torch_jll", "symbolic-ref", "HEAD", "refs/heads/main")
    return Path("Torch_jll")


def test_a_repository_with_no_commit_is_refused_before_any_upload(github, clone):
    assert "has no commit" in publish(expect=2).err
    assert github.writes == []


def test_the_tag_lands_on_the_commit_that_has_the_urls(github, clone, context):
    (clone / "private.txt").touch()
    github.faults["PATCH", f"{REPOSITORY}/releases/0"] = [lambda handler: handler.reply(401)]
    publish("--jll", clone, expect=3)
    done = publish("--jll", clone)
    (release,) = github.releases
    assert release.commit == done.json["releases"][0]["commit"] == github.head()
    assert git(github.remote, "rev-list", "--count", "HEAD") == "1"
    tagged = git(github.remote, "show", f"{release.commit}:Artifacts.toml")
    assert tagged.count(f"/releases/download/{TAG}/") == 2
    assert git(clone, "status", "--porcelain") == "?? private.txt"

    bind_artifact(context, "cu126")
    assert publish("--jll", clone).json["tag"] == "Torch-v2.13.0+1"
    assert "--build-number" in publish("--jll", clone, "--build-number", "1", expect=2).err
