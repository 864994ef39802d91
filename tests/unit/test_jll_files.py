"""What `jll` writes, and how it updates a package."""

from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact
from support.cli import torchart
from torchart.files import files_below
from torchart.julia.artifacts_toml import ArtifactsToml
from torchart.release.jll import jll_uuid

JLL = Path("Torch_jll")


def jll(*arguments, **options):
    return torchart("jll", "--out", JLL, "--json", *arguments, **options)


@pytest.mark.parametrize(
    ("name", "registered"),
    [
        ("Torch_jll", "c12fb04c-f5e9-5c82-b5d6-b53f8f8d9a32"),
        ("TorchCAPI_jll", "dc5d5603-8d5e-5430-85a9-2783500f9f77"),
    ],
)
def test_uuid(name, registered):
    assert jll_uuid(name) == registered


def test_the_build_number_rises_only_when_an_artifact_changes(context):
    bind_artifact(context)
    assert jll().json["version"] == "2.13.0+0"
    times = {path: path.stat().st_mtime_ns for path in files_below(JLL)}
    assert jll().json["changed"] == []
    assert {path: path.stat().st_mtime_ns for path in files_below(JLL)} == times

    bind_artifact(context, url_base="https://example.invalid")
    assert (jll().json["version"], "example.invalid" in (JLL / "Artifacts.toml").read_text()) == (
        "2.13.0+0",
        True,
    )
    bind_artifact(context, "cu130")
    assert jll().json["version"] == "2.13.0+1"


def test_releases_are_never_mixed_silently(context):
    bind_artifact(context, "cu130")
    jll()
    bind_artifact(context, version="2.14.1")
    assert "mixes libtorch 2.14.1 with 2.13.0" in context.progress.warnings[0]
    assert "different libtorch releases" in jll(expect=2).err
    done = jll("--torch-version", "2.14.1")
    assert done.json["version"] == "2.14.1+0"
    assert "no longer has a build for x86_64-linux-gnu-cxx11-cuda+13.0" in done.err
    assert [e.release for e in ArtifactsToml.read(JLL / "Artifacts.toml").entries("Torch")] == [
        "2.14.1"
    ]


def test_it_takes_over_binarybuilders_package_and_keeps_what_it_does_not_own(context):
    (JLL / ".pkg").mkdir(parents=True)
    (JLL / "README.md").write_text("mine")
    (JLL / "Artifacts.toml").write_text('[Data]\ngit-tree-sha1 = "1"\n')
    (JLL / "Project.toml").write_text(
        f'name = "Torch_jll"\nuuid = "{jll_uuid("Torch_jll")}"\nversion = "2.13.0+4"  # note\n'
        'authors = ["x"]\n[deps]\nJLLWrappers = "1"\nMKL_jll = "2"\n'
        '[compat]\njulia = "1.9"\nMKL_jll = "1"\n'
    )
    bind_artifact(context)
    assert "no longer uses .pkg" in jll().err
    text = (JLL / "Project.toml").read_text()
    project = tomlkit.parse(text)
    assert 'version = "2.13.0+5"  # note\nauthors = ["x"]' in text
    assert sorted(project["deps"]) == ["Artifacts", "LazyArtifacts", "Libdl", "TOML"]
    assert (project["compat"]["julia"], "MKL_jll" in project["compat"]) == ("1.9", False)
    assert (JLL / "README.md").read_text() == "mine"
    assert (JLL / "Artifacts.toml").read_text().startswith("[Data]")


def test_another_package_is_left_alone(context):
    JLL.mkdir()
    (JLL / "Project.toml").write_text('name = "Other"\nuuid = "1"\n')
    bind_artifact(context)
    assert "holds Other, not Torch_jll" in jll(expect=2).err
    assert len(files_below(JLL)) == 1


def test_an_entry_that_does_not_match_its_tarball_is_refused(context):
    bind_artifact(context)
    next(Path("artifacts").iterdir()).write_text("other")
    assert "sha256-mismatch" in jll(expect=1).err
    assert not JLL.exists()
