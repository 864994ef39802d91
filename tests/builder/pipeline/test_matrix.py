"""`build --all`, and the workflow that spreads it over machines."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support.artifacts import TINY_BINDINGS, bind_pair
from support.cli import torchart
from support.github import TOKEN, GitHub
from support.julia import commit_all, git
from support.libtorch import SHARED_CACHE, TRIPLE, wheel
from support.tools import actionlint, run


def test_it_goes_on_past_a_failure_pins_its_source_and_ends_with_a_table():
    Path("mine").mkdir()
    Path("mine/a.cpp").write_text("int answer = 42;")
    Path("torchart.yaml").write_text(f"""
        wrapper: mine
        targets:
          - {{triple: {TRIPLE}, variant: cu118}}
          - {{triple: {TRIPLE}, variant: cpu, source: wheel, out: elsewhere}}""")
    done = torchart("build", "--all", "--out", "here", expect=2, TORCHART_CACHE_DIR=SHARED_CACHE)
    _, failed, built = done.out.splitlines()
    assert re.fullmatch(rf"{TRIPLE} cu118 +FAILED +libtorch 2.13.0 has no cu118 variant.*", failed)
    assert re.fullmatch(rf"{TRIPLE} cpu +built +[\d.]+ MB in here", built)
    assert f'sha256 = "{wheel().parent.name}"' in Path("torchart.lock").read_text()


def write_workflow(requirement="./torchart"):
    Path("torchart.yaml").write_text(f"""targets:
        - {{triple: {TRIPLE}, variant: cpu}}
        - {{triple: {TRIPLE}, variant: cu130}}
        - {{triple: aarch64-linux-gnu-cxx11, variant: cpu}}""")
    torchart("workflow", "--install", requirement, "--watch")
    return yaml.safe_load(Path(".github/workflows/torchart.yml").read_text())


def test_the_workflow_passes_actionlint_and_keeps_text_as_text():
    workflow = write_workflow('./it\'s "$HOME": ${{ secrets.X }}')
    files = sorted(Path(".github/workflows").iterdir())
    assert (len(files), run(actionlint(), *files)) == (2, "")
    assert workflow["env"]["TORCHART_REQUIREMENT"] == "./it's \"$HOME\": ${{ '${{' }} secrets.X }}"
    rows = workflow["jobs"]["build"]["strategy"]["matrix"]["include"]
    assert [row["runner"] for row in rows] == ["ubuntu-24.04", "ubuntu-24.04", "ubuntu-24.04-arm"]
    assert workflow["jobs"]["build"]["strategy"]["fail-fast"] is False
    assert "inputs.allow_partial" in workflow["jobs"]["release"]["if"]
    assert "--install" in torchart("workflow", expect=2).err


@pytest.mark.parametrize("whole_way", [False, True])
def test_the_release_jobs_commands_merge_publish_and_register(context, whole_way):
    torchart("init", "--split", "--variant", "cpu", "--variant", "cu130")
    torchart("workflow", "--install", ".", "--registry", "me/Team")
    workflow = yaml.safe_load(Path(".github/workflows/torchart.yml").read_text())
    steps = {step.get("name"): step for step in workflow["jobs"]["release"]["steps"]}
    Path("checkout").mkdir()
    for index, variant in enumerate(("cpu", "cu130")):
        bind_pair(context, variant, toml="artifacts/Artifacts.toml", bindings=TINY_BINDINGS)
        shutil.move("artifacts", f"torchart-results/target-{index}")
    Path("Team").mkdir()
    with GitHub() as github:
        github.remote = commit_all("checkout")
        git("checkout", "clone", commit_all("Team"), "torchart-registry")
        shutil.move("torchart-results", "checkout")
        environment = (
            os.environ
            | workflow["env"]
            | {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "GITHUB_API_URL": github.url,
                "GITHUB_TOKEN": TOKEN,
                "GITHUB_REPOSITORY": "me/Torch_jll.jl",
                **{"BUILD_NUMBER": "1", "DRY_RUN": "", "ALLOW_NVIDIA": ""},
                "UPDATE_PACKAGES": "yes" if whole_way else "",
            }
        )
        for name in ("Merge", "Publish", "Write the bindings", "Register")[: 2 + 2 * whole_way]:
            run("bash", "-ec", steps[name]["run"], env=environment, cwd="checkout")
    number = 0 if whole_way else 1
    assert {tag: len(assets) for tag, assets in github.published.items()} == {
        f"Torch-v2.13.0+{number}": 2,
        f"TorchCAPI-v0.2.21300+{number}": 2,
    }
    if whole_way:
        tree = git(github.remote, "rev-parse", f"{github.releases[1].commit}:TorchCAPI_jll")
        assert tree in git("Team.git", "show", "HEAD:T/TorchCAPI_jll/Versions.toml")
        tree = git(github.remote, "rev-parse", "HEAD:LibTorchCApi")
        assert tree in git("Team.git", "show", "HEAD:L/LibTorchCApi/Versions.toml")
