import hashlib
import random
import ssl
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import pytest
import trustme

from support.server import Server, answer, closed_port, serve
from torchart.archives.zip import zip_fault
from torchart.core.errors import ChecksumError, DownloadError, InputError, UnavailableError
from torchart.host.download import download
from torchart.host.retry import ATTEMPTS

pytestmark = pytest.mark.quick

PIECE = 1 << 16
CONTENT = random.Random(0).randbytes(10 * PIECE)
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(server):
    return server.add("/a%2Bb.zip", CONTENT)


def ranges(server):
    return [headers.get("Range") for _, headers in server.requests]


def test_a_file_is_stored_by_checksum_and_fetched_once(server, url, context):
    blob = download(url, context)
    assert blob.path == context.cache.root / "v1/blobs" / CHECKSUM / "a+b.zip"
    assert blob.path.read_bytes() == CONTENT
    assert download(url, context) == download(f"{server.url}/other", context, CHECKSUM) == blob
    ((_, headers),) = server.requests
    assert headers["User-Agent"].startswith("torchart/")


def test_redirects_are_followed(server, url, context):
    server.script.append(answer(301, Location=url))
    assert download(f"{server.url}/moved", context).sha256 == CHECKSUM


def test_dropped_connections_resume_for_as_long_as_they_make_headway(server, url, context):
    server.script += [serve(drop_after=PIECE)] * 8
    assert download(url, context).sha256 == CHECKSUM
    assert ranges(server) == [None, *(f"bytes={n * PIECE}-" for n in range(1, 9))]


def test_a_later_run_resumes(server, url, context):
    server.script += [serve(drop_after=PIECE), *[answer(500)] * (ATTEMPTS - 1)]
    with pytest.raises(DownloadError, match="HTTP 500"):
        download(url, context)
    assert download(url, context).sha256 == CHECKSUM
    assert ranges(server)[-1] == f"bytes={PIECE}-"


def test_a_server_that_ignores_range(server, url, context):
    server.script += [serve(drop_after=PIECE), serve(ignore_range=True)]
    assert download(url, context).sha256 == CHECKSUM


def test_a_server_that_always_drops_at_the_same_place_is_given_up(server, url, context):
    server.script += [serve(drop_after=PIECE, ignore_range=True)] * 20
    with pytest.raises(DownloadError, match=f"failed {ATTEMPTS} times"):
        download(url, context)


def test_a_file_that_changes_between_tries_is_not_spliced(server, url, context):
    def change(handler):
        server.add("/a%2Bb.zip", CONTENT[::-1])
        serve()(handler)

    server.script += [serve(drop_after=PIECE), change]
    assert download(url, context).path.read_bytes() == CONTENT[::-1]


def test_a_stall_is_tried_again(server, url, context, monkeypatch):
    monkeypatch.setattr("torchart.host.http.TIMEOUTS", (1, 0.1))
    server.script.append(lambda handler: time.sleep(0.5))
    assert download(url, context).sha256 == CHECKSUM


def test_pauses_double_unless_the_server_asks_for_more(server, url, context, monkeypatch):
    pauses = []
    monkeypatch.setattr("torchart.host.retry.time.sleep", pauses.append)
    server.script += [answer(503), answer(502), answer(500), answer(429, Retry_After="7")]
    assert download(url, context).sha256 == CHECKSUM
    assert pauses == [0.01, 0.02, 0.04, 7]


def test_a_wrong_checksum_names_both_and_caches_nothing(url, context):
    with pytest.raises(ChecksumError, match=f"{CHECKSUM}, not the expected 0{{64}}"):
        download(url, context, "0" * 64)
    with pytest.raises(UnavailableError, match="--offline"):
        download(url, replace(context, offline=True))


def test_an_html_page_is_not_cached(server, url, context):
    server.script.append(answer(200, b"<HTML>Please log in</HTML>"))
    with pytest.raises(DownloadError, match="is an HTML page"):
        download(url, context, fault_in=zip_fault)
    assert download(url, context).sha256 == CHECKSUM


def test_a_damaged_cache_entry_is_fetched_again(url, context):
    download(url, context).path.write_bytes(b"rot")
    assert download(url, context).path.read_bytes() == CONTENT


def test_processes_share_one_download(server, url, context):
    with ProcessPoolExecutor(4) as pool:
        assert {blob.sha256 for blob in pool.map(download, [url] * 4, [context] * 4)} == {CHECKSUM}
    assert len(server.requests) == 1


def test_a_proxy_is_used(server, context, monkeypatch):
    behind_proxy = f"http://127.0.0.1:{closed_port()}/file"
    server.files[behind_proxy] = CONTENT
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    assert download(behind_proxy, context).sha256 == CHECKSUM


def test_certificates_are_checked_against_the_chosen_bundle(context, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Server(tls) as server:
        url = server.add("/file", CONTENT)
        with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            download(url, context)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        assert download(url, context).sha256 == CHECKSUM


def test_credentials_are_sent_but_never_shown_or_stored(server, context):
    secret = server.add("/file?token=hush", CONTENT).replace("://", "://user:hush@")
    server.script += [answer(401), answer(503)]
    with pytest.raises(DownloadError, match="401") as failure:
        download(secret, context)
    download(secret, context)
    assert server.requests[-1][1]["Authorization"].startswith("Basic ")
    assert "hush" not in failure.value.message + "".join(context.progress.notices)
    for path in context.cache.root.rglob("*"):
        assert "hush" not in path.name
        assert path.is_dir() or b"hush" not in path.read_bytes()


@pytest.mark.parametrize("bad", ["ftp://127.0.0.1/file", "http://"])
def test_a_url_that_cannot_be_downloaded(bad, context):
    with pytest.raises(InputError, match="not a URL that can be downloaded"):
        download(bad, context)
