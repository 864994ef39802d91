import shutil
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support.artifacts import bind_artifact
from support.cli import torchart
from support.github import REPOSITORY, TOKEN, GitHub

TOML = Path("Artifacts.toml")


@pytest.fixture
def github(context, monkeypatch):
    bind_artifact(context)
    bind_artifact(context, "cu130")
    with GitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield server


def publish(*arguments, **options):
    done = torchart("publish", "--repo", "me/Torch_jll.jl", "--json", *arguments, **options)
    assert TOKEN not in done.out + done.err + TOML.read_text()
    return done


def tarballs():
    return {path.name: path.read_bytes() for path in Path("artifacts").iterdir()}


def test_it_uploads_under_the_jll_tag_and_rewrites_the_urls(github):
    assert len(publish("--build-number", "2").json["new"]) == 2
    assert (github.tag, github.assets) == ("Torch-v2.13.0+2", tarballs())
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
    github.tag, github.assets = "Torch-v2.13.0+0", {name: content[::-1]}
    github.gives_digests = gives_digests
    assert "--build-number" in publish(expect=2).err
    assert github.writes == []


def test_it_goes_on_after_an_upload_was_cut(github):
    def cut(handler):
        github.assets[parse_qs(urlsplit(handler.path).query)["name"][0]] = None
        handler.reply(502)

    github.faults["POST", "/upload"] = [cut, lambda handler: handler.reply(401)]
    before = TOML.read_text()
    publish(expect=3)
    assert TOML.read_text() == before
    github.assets[min(tarballs())] = None
    publish()
    assert github.assets == tarballs()


def test_it_waits_out_short_rate_limits_and_reports_long_ones(github):
    def used_up(seconds):
        reset = str(int(time.time()) + seconds)
        return lambda h: h.reply(403, X_RateLimit_Remaining="0", X_RateLimit_Reset=reset)

    github.faults["GET", REPOSITORY] = [used_up(5000), used_up(0)]
    github.faults["POST", "/upload"] = [lambda handler: handler.reply(429, Retry_After="1")]
    assert "rate limit lasts" in publish(expect=3).err
    assert publish().err.count("trying again in 1 s") == 2
    assert github.assets == tarballs()


def test_a_refused_token_is_not_shown(github):
    done = publish(expect=3, GITHUB_TOKEN=f"wrong-{TOKEN}")
    assert "HTTP 401" in done.err


def test_the_token_does_not_follow_a_link_to_another_host(github, server):
    github.tag = "Torch-v2.13.0+0"
    link = f'<{server.url}/next>; rel="next"'
    github.faults["GET", f"{REPOSITORY}/releases/1/assets"] = [
        lambda h: h.reply(200, [], Link=link)
    ]
    assert "gets no token" in publish(expect=3).err
    assert server.requests == []


def test_a_tarball_with_only_a_notice_is_refused(github, context):
    bind_artifact(context, license_name="NOTICE")
    assert "holds no licence" in publish(expect=2).err
    assert github.requests == []


def test_nvidias_libraries_need_the_flag(github, context):
    Path("libcublas.so.13").touch()
    bind_artifact(context, "cu130", libraries={Path("libcublas.so.13"): "Torch_cublas"})
    assert "--allow-nvidia" in publish(expect=2).err
    assert len(publish("--allow-nvidia").json["new"]) == 3
