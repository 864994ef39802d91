"""`update`, the workflow that runs it, and a release that none of torchart's tables has."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.cli import torchart
from support.julia import Julia, commit_all, git
from support.libtorch import SHARED_CACHE, TRIPLE, wheel
from support.recipes import recipe, small_zip
from support.tools import REPOSITORY, run

CONFIG = "\ufeff# Mine\r\ntorch_version: {}  # now\r\ntargets:\r\n- variant: cu129\r\n"


@pytest.fixture
def index(monkeypatch):
    names = [f"torch-{each}-cp311-none-any.whl" for each in ("2.13.0", "2.14.1+cpu", "2.15.0rc1")]
    # The newest has wheels only for later Pythons than this one, and only for Linux.
    later = [f"cp3{minor}" for minor in range(12, sys.version_info.minor + 3)]
    names += [f"torch-2.13.0-{python}-none-any.whl" for python in later]
    names[1] = f"torch-2.14.1+cpu-{later[-1]}-{later[-1]}-manylinux_2_34_x86_64.whl"
    Path("index/torch").mkdir(parents=True)
    Path("index/torch/index.html").write_text("".join(f'<a href="{n}">{n}</a>' for n in names))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", Path("index").absolute().as_uri())


def test_update_changes_only_the_release(index):
    Path("torchart.yaml").write_bytes(CONFIG.format("2.13").encode())
    done = torchart("update", "--json")
    assert (done.json["before"], done.json["after"]) == ("2.13.0", "2.14.1")
    assert "2.14.1 has no cu129 variant" in done.err
    assert Path("torchart.yaml").read_bytes() == CONFIG.format('"2.14.1"').encode()
    assert not torchart("update", "--json").json["changed"]
    assert torchart("update", "--to", "2.9.1", "--json").json["after"] == "2.9.1"
    Path("torchart.yaml").write_text("libtorch: a.zip")
    assert "names an archive" in torchart("update", expect=2).err


GH = """#!/bin/sh
[ "$2" = list ] && exec wc -l < "$RUNNER_TEMP/pull requests"
[ -z "$GH_FAILS" ] && echo "$4" >> "$RUNNER_TEMP/pull requests"
"""


def test_the_watching_job_opens_one_pull_request_even_after_a_failure(index, tmp_path):
    Path("ours").mkdir()
    torchart("init", cwd="ours")
    torchart("workflow", "--install", ".", "--watch", cwd="ours")
    Path("ours/torchart.lock").touch()
    remote = commit_all("ours")
    workflow = yaml.safe_load(Path("ours/.github/workflows/torchart-watch.yml").read_text())
    steps = {each.get("name"): each.get("run") for each in workflow["jobs"]["watch"]["steps"]}
    opening = steps["Open the pull request"].replace("torchart api diff", "echo")
    output, opened = tmp_path / "output", tmp_path / "pull requests"
    opened.touch()
    Path("gh").write_text(GH)
    Path("gh").chmod(0o755)
    variables = os.environ | workflow["env"] | {"RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": output}
    variables |= {"BEFORE": "2.13.0", "AFTER": "2.14.1"}
    folders = (tmp_path, Path(sys.executable).parent, os.environ["PATH"])
    variables["PATH"] = os.pathsep.join(map(str, folders))
    for day, is_due in enumerate((True, True, False)):
        git(".", "clone", remote, str(day))
        output.write_text("")
        run("bash", "-ec", steps["Look for a new release"], env=variables, cwd=str(day))
        assert output.read_text() == "before=2.13.0\nafter=2.14.1\n" * is_due
        if is_due:
            failing = variables | {"GH_FAILS": "yes" * (day == 0)}
            done = subprocess.run(["bash", "-ec", opening], env=failing, cwd=str(day), check=False)
            assert done.returncode == (day == 0)
    assert opened.read_text() == "libtorch-2.14.1\n"
    assert "2.14.1" in git(remote, "show", "libtorch-2.14.1:torchart.yaml")


@pytest.mark.sweep
@pytest.mark.large
def test_the_newest_release_works_when_no_table_has_it_or_its_cuda(monkeypatch):
    monkeypatch.setenv("PIP_CONSTRAINT", "/dev/null")
    wheel("2.16.0", "cu132")
    for folder in ("builder", "julia", "runtime", "templates"):
        shutil.copytree(REPOSITORY / folder, Path("older", folder))
    for table, edits in {
        "libtorch/catalogue.yaml": [(r'(?m)^  "2\.1[56]".*\n', ""), (", cu132", "")],
        "yggdrasil/facts.yaml": [(r', "13\.[23]"', "")],
        "libraries/nvidia/rules.yaml": [(r'"==13\.1".*', '">=13.1": "0.20"}')],
    }.items():
        path = Path("older/builder/torchart", table)
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, path.read_text())
            assert count
            path.write_text(text)
    julia = Julia("1.12", compiles=True)
    variables = julia.variables | {"PYTHONPATH": Path("older/builder").absolute()}
    variables |= {"TORCHART_CACHE_DIR": SHARED_CACHE}
    assert "2.16" not in torchart("list", **variables).out

    release = ("--torch-version", "2.16.0", "--variant", "cu132", "--source", "wheel")
    small = ("--cuda-arch", "9.0", "--cuda-omit", "optional")
    Path("torchart.yaml").write_text(f"targets: [{{triple: {TRIPLE}, variant: cu132}}]")
    for command in (
        ("install", "--project", "project", *release, *small),
        ("build", *release, *small, "--cuda-libs", "jll"),
    ):
        assert torchart(*command, **variables).err.count("so untested with it") == 1
    assert julia.run("using LibTorchCApi; print(sum(Tensor([1, 2]))[])").stdout == "3"
    assert (
        torchart("jll", "--out", "Torch_jll", "--json", **variables).json["version"] == "2.16.0+0"
    )

    # No index here has a CPU wheel of it for x86_64, so a tiny one stands in for that twin.
    twin = small_zip("cpu", "2.16.0")
    targets = f"targets: [{{libtorch: {wheel('2.16.0', 'cu132')}}}, {{libtorch: {twin}}}]"
    Path("torchart.yaml").write_text(targets)
    done = recipe("--source-url", "https://example.invalid/", "--split", **variables)
    assert done.err.count("so untested with it") == 1
    assert 'cuda="13.2"' in Path("Yggdrasil/T/Torch/build_tarballs.jl").read_text()
