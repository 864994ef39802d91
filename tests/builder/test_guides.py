"""The guides, followed as a reader would, with stand-ins for PyTorch's site and for GitHub."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.artifacts import bind_pair
from support.cli import torchart
from support.general import write_general
from support.github import HOME
from support.julia import SERIES, Julia, commit_all, git
from support.libtorch import SHARED_CACHE, run_pytorch, wheel
from support.pretrained import transformers_site
from support.tools import REPOSITORY, run

SUM = "using LibTorchCApi; print(sum(Tensor([1, 2]))[])"


def guide(name):
    return (REPOSITORY / f"docs/guides/{name}.md").read_text()


@pytest.fixture
def follow(mirror):
    """Run a guide's shell commands, then its Julia code. Transcripts need a GPU or the internet."""

    def follow(name, replacing=(), part=slice(None), compiles=True, **variables):
        text = "\n## ".join(guide(name).split("\n## ")[part])
        for old, new in [("OWNER/NAME", "me/Torch_jll.jl"), *replacing]:
            text = text.replace(old, new)
        code = {
            kind: "".join(re.findall(rf"(?s)```{kind}\n(.*?)```", text))
            for kind in ("python", "sh", "julia")
        }
        julia = Julia("1.12", compiles=compiles)
        folders = (Path(sys.executable).parent, Path(julia.program).parent, os.environ["PATH"])
        environment = os.environ | julia.variables | variables
        environment |= {
            "PATH": os.pathsep.join(map(str, folders)),
            "TORCHART_MIRROR": mirror.url,
            "TORCHART_CACHE_DIR": str(SHARED_CACHE),
            **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@localhost" for role in ("AUTHOR", "COMMITTER")},
        }
        if code["python"]:
            start = "from support.pytorch.judging import import_timm\nimport_timm()\n"
            Path("guide.py").write_text(start + code["python"])
            run_pytorch("guide.py", more_path=[transformers_site()])
        output = run("sh", "-ec", code["sh"], env=environment)
        return output + (
            julia.run(code["julia"], project="MyProject").stdout if code["julia"] else ""
        )

    return follow


def clone_of_new_repository(name):
    Path(name).mkdir()
    return commit_all(name)


@pytest.mark.sweep
def test_use_in_a_project(follow):
    assert "[7.0 10.0; 15.0 22.0]" in follow("use-in-a-project")


@pytest.mark.sweep
def test_run_a_model(follow):
    shape, before, after = follow("run-a-model").splitlines()[-3:]
    assert shape == "(4, 1000)"
    assert float(after.split()[1]) < float(before.split()[1]) / 2
    Path("check.py").write_text(
        "import torch\n"
        "print(torch.export.load('tuned.pt2').module()(torch.rand(3, 3, 224, 224)).shape)"
    )
    assert "[3, 1000]" in run_pytorch("check.py")


@pytest.mark.sweep
def test_share_one_package(follow, github, build, monkeypatch):
    github.remote = clone_of_new_repository("ours")
    monkeypatch.chdir("ours")
    output = follow("share-with-a-team", part=slice(2))
    assert f"pkg> add {github.url}{HOME}\n" in output
    assert git(".", "status", "--porcelain").split() == [
        "??",
        "torchart.lock",
        "??",
        "torchart.yaml",
    ]

    monkeypatch.chdir("..")
    torchart("jll", "--out", "Torch_jll", "--artifacts-toml", build.folder / "Artifacts.toml")
    for series in SERIES:
        colleague, own = Julia(series, f"depot-{series}", compiles=True), {"project": series}
        colleague.add_as_a_newcomer(github.url + HOME, **own)
        assert colleague.run(SUM, PATH="", **own).stdout == "3"
        colleague.pkg('Pkg.develop(path="Torch_jll")', **own)
        for script in (f"using Torch_jll; {SUM}", f"{SUM}; using Torch_jll"):
            assert colleague.run(script, **own).stdout == "3"


@pytest.mark.sweep
def test_share_through_a_registry(follow, github, monkeypatch):
    github.remote = clone_of_new_repository("ours")
    registry = clone_of_new_repository("TeamRegistry")
    monkeypatch.chdir("ours")
    follow("share-with-a-team", part=slice(2, None))
    assert "artifacts" not in git(github.remote, "ls-tree", "--name-only", "HEAD").split()

    monkeypatch.chdir("..")
    colleague = Julia("1.12", compiles=True)
    write_general(colleague.depot)
    adding = "Pkg.Registry.add(RegistrySpec(url=ARGS[1]))"
    colleague.pkg(f'{adding}; Pkg.add(["TorchCAPI_jll", "LibTorchCApi"])', registry)
    assert colleague.run(SUM).stdout == "3"


@pytest.mark.debian
def test_build_on_libtorch(follow, pair):
    Path("mine").mkdir()
    for name, kind in (("CMakeLists.txt", "cmake"), ("mine.cpp", "cpp")):
        (source,) = re.findall(rf"(?s)```{kind}\n(.*?)```", guide("build-on-libtorch"))
        Path("mine", name).write_text(source)
    # The bindings play no part, and take longest.
    brief = [("--with-headers\n", "--with-headers --api doeye_caml\n")]
    assert follow("build-on-libtorch", brief, compiles=False).endswith("\n10.0\n")


@pytest.mark.sweep
def test_update_torch_jll(follow, github, context):
    bind_pair(context, version="1.10.2")
    for name in ("Torch_jll.jl", "TorchCAPI_jll.jl"):
        torchart("jll", "--out", name)
        on_github(name)
    shutil.rmtree("artifacts")
    Path("Artifacts.toml").unlink()
    clone_of_new_repository("TeamRegistry")
    output = follow("update-torch-jll")
    assert "From 1.10.2 to 2.13.0" in output
    assert "multiplied two matrices" in output
    assert list(github.published) == ["Torch-v2.13.0+0", "TorchCAPI-v0.2.21300+0"]
    assert github.url in git("TorchCAPI_jll.jl.git", "show", "HEAD:Artifacts.toml")
    assert "0.2.21300" in git("TeamRegistry.git", "show", "HEAD:T/TorchCAPI_jll/Versions.toml")


def on_github(name):
    """Give a folder a remote that looks public, but leads to a repository beside it."""
    address, bare = f"https://github.com/me/{name}.git", commit_all(name)
    git(name, "config", f"url.{bare}.insteadOf", address)
    git(name, "remote", "set-url", "origin", address)


def test_yggdrasil_pull_request(follow):
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    Path("Yggdrasil/T/Torch").mkdir(parents=True)
    earlier = '    platform = Platform("x86_64", "linux"; cxxstring_abi="cxx03"),'
    Path("Yggdrasil/T/Torch/build_tarballs.jl").write_text(earlier)
    commit_all("Yggdrasil")
    Path("TorchWrapper").mkdir()
    on_github("TorchWrapper")
    public = "torchart recipe --source-url https://example.invalid/"
    output = follow("yggdrasil-pull-request", [("torchart recipe", public)])
    assert output.count("Commit that folder as") == 2
    written = Path("Yggdrasil/T/TorchCAPI/build_tarballs.jl").read_text()
    assert git("TorchWrapper.git", "rev-parse", "HEAD") in written


@pytest.mark.sweep
@pytest.mark.large
def test_build_for_a_gpu(follow):
    wheel("2.14.1", "cu130")
    assert "compute capability 9.0 can run it" in follow("build-for-a-gpu")
