import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = options.Source.auto,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = options.Api.doeye_caml,
    license: options.License = None,
    strip: Annotated[bool, Option(help="Remove the libraries' symbol tables.")] = True,
    with_headers: Annotated[
        bool, Option("--with-headers", help="Add libtorch's headers and CMake files.")
    ] = False,
    out: options.Tarballs = Path("artifacts"),
    artifacts_toml: options.ArtifactsToml = None,
    url_base: Annotated[
        str | None,
        Option(metavar="URL", help="Where the tarballs will be served.  [default: --out]"),
    ] = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
    jobs: options.Jobs = None,
) -> None:
    """Build an artifact and bind it in Artifacts.toml.

    Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11
    """
    # Imported here, as in every command, so that --help need not wait for them.
    from torchart import pipeline
    from torchart.cli.invocation import invoke, table
    from torchart.julia.artifacts_toml import default_path
    from torchart.julia.binding import Destination
    from torchart.libtorch.request import Request
    from torchart.urls import public_base

    with invoke(as_json, verbose, offline, jobs) as invocation:
        request = Request.parse(triple, torch_version, variant, source.value, libtorch, sha256)
        job = pipeline.Job(request, api.value, license, strip, with_headers)
        base = None if url_base is None else public_base(url_base)
        destination = Destination(out, artifacts_toml or default_path(), base)
        built = pipeline.build(job, destination, invocation.context)

        entry, size = built.entry, built.tarball.stat().st_size
        floors = built.manifest["floors"]
        document = {
            "name": entry.name,
            "triple": str(entry.triple),
            "tarball": str(built.tarball.absolute()),
            "size": size,
            "sha256": entry.downloads[0].sha256,
            "git_tree_sha1": entry.tree_hash,
            "url": entry.downloads[0].url,
            "artifacts_toml": str(destination.artifacts_toml.absolute()),
            "manifest": built.manifest,
        }
        summary = [
            ("Built", f"{built.tarball} ({size / 1e6:.1f} MB)"),
            ("Bound", f"{entry.name} for {entry.triple} in {destination.artifacts_toml}"),
            ("Needs", f"glibc {floors['glibc']} and GLIBCXX {floors['glibcxx']}"),
            ("Next", _verify_command(destination.artifacts_toml, out)),
        ]
        invocation.result(document, table(summary))


def _verify_command(artifacts_toml: Path, out: Path) -> str:
    words = ["torchart", "verify", "--julia"]
    if artifacts_toml != Path("Artifacts.toml"):
        words += ["--artifacts-toml", str(artifacts_toml)]
    if out != Path("artifacts"):
        words += ["--out", str(out)]
    return shlex.join(words)
