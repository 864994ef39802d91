"""The guides, followed as a reader would, with stand-ins for PyTorch's site and for GitHub."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.github import TOKEN, GitHub
from support.julia import Julia, commit_all, git
from support.libtorch import SHARED_CACHE, run_pytorch, wheel
from support.pretrained import transformers_site
from support.tools import REPOSITORY, run


@pytest.fixture
def follow(mirror):
    """Run a guide's shell commands, then its Julia code. Transcripts need a GPU or the internet."""

    def follow(name, replacing=(), **variables):
        text = (REPOSITORY / f"docs/guides/{name}.md").read_text()
        for old, new in [("OWNER/NAME", "me/Torch_jll.jl"), *replacing]:
            text = text.replace(old, new)
        code = {
            kind: "".join(re.findall(rf"(?s)```{kind}\n(.*?)```", text))
            for kind in ("python", "sh", "julia")
        }
        julia = Julia("1.12", compiles=True)
        environment = os.environ | julia.variables | variables
        environment |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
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


@pytest.fixture
def github():
    with GitHub() as running:
        yield running, {"GITHUB_API_URL": running.url, "GITHUB_TOKEN": TOKEN}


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
def test_share_with_a_team(follow, github, monkeypatch):
    server, variables = github
    server.remote, registry = (
        clone_of_new_repository("ours"),
        clone_of_new_repository("TeamRegistry"),
    )
    monkeypatch.chdir("ours")
    follow("share-with-a-team", **variables)

    monkeypatch.chdir("..")
    # From 1.11 on, Pkg wants Statistics from General.
    colleague = Julia("1.10", compiles=True)
    adding = "Pkg.Registry.add(RegistrySpec(url=ARGS[1]))"
    adding += '; Pkg.add(["TorchCAPI_jll", "LibTorchCApi"])'
    colleague.pkg(adding, registry)
    assert colleague.run("using LibTorchCApi; print(sum(Tensor([1, 2]))[])").stdout == "3"


@pytest.mark.sweep
def test_update_torch_jll(follow, github):
    server, variables = github
    server.remote = clone_of_new_repository("Torch_jll.jl")
    output = follow("update-torch-jll", **variables)
    assert "From 2.9.1 to 2.13.0" in output
    assert "multiplied two matrices" in output
    assert list(server.published) == ["Torch-v2.13.0+0"]
    assert server.url in git(server.remote, "show", "HEAD:Artifacts.toml")


def test_yggdrasil_pull_request(follow):
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    commit_all("Yggdrasil")
    public = "torchart recipe --source-url https://example.invalid/"
    output = follow("yggdrasil-pull-request", [("torchart recipe", public)])
    assert output.count("Commit that folder as") == 2
    assert sorted(os.listdir("Yggdrasil/T")) == ["Torch", "TorchCAPI"]


@pytest.mark.sweep
@pytest.mark.large
def test_build_for_a_gpu(follow):
    wheel("2.14.1", "cu130")
    assert "compute capability 9.0 can run it" in follow("build-for-a-gpu")
