"""Which target the flags choose, and which of the file's settings then hold."""

from pathlib import Path

import pytest

from support.cli import torchart
from torchart.config.file import Config
from torchart.config.settings import OPTIONAL_LIBRARIES, Settings
from torchart.config.targets import all_targets, one_target
from torchart.core.errors import InputError
from torchart.libraries.nvidia.rules import optional_packages

pytestmark = pytest.mark.quick

MATRIX = """targets:
  - {triple: x86_64-linux-gnu-cxx11, variant: cpu}
  - {triple: x86_64-linux-gnu-cxx11, variant: cu130, cuda_libs: system, cuda_path: absent}
  - {triple: x86_64-linux-gnu-cxx03, variant: cu118, torch_version: 2.1.2}
"""


def config(text):
    Path("torchart.yaml").write_text(text)
    return Config.load(None)


def job(text, **flags):
    return one_target(config(text), Settings.parse(flags)).job


@pytest.mark.parametrize(
    ("spelling", "is_kept"), [("2.13", True), ("v2.13.0+cpu", True), ("2.14.1", False)]
)
def test_the_configured_archive_goes_only_with_another_release(spelling, is_kept):
    text = f"{{torch_version: 2.13.0, libtorch: l.zip, sha256: {'a' * 64}}}"
    request = job(text, torch_version=spelling).request
    assert (request.location, request.sha256) == (("l.zip", "a" * 64) if is_kept else (None, None))


def test_a_triple_with_no_string_abi_finds_its_target():
    assert not job(MATRIX, triple="x86_64-linux-gnu", variant="cu130").bundle_cuda
    assert (
        job(MATRIX, triple="x86_64-linux-gnu", variant="cu118").request.triple.string_abi == "cxx03"
    )


@pytest.mark.parametrize(
    "flags", [{"triple": "x86_64-linux-gnu-cxx11-cuda+none"}, {"torch_version": "2.13.0+cpu"}]
)
def test_a_variant_chooses_among_the_targets_wherever_it_is_named(flags):
    (target,) = all_targets(config(MATRIX), Settings.parse(flags))
    assert str(target) == "x86_64-linux-gnu-cxx11 cpu"


def test_a_path_is_checked_only_for_a_target_that_runs():
    config(MATRIX)
    torchart("workflow", "--install", ".")
    assert "--offline" in torchart("build", "--all", "--variant", "cpu", "--offline", expect=3).err
    assert "--cuda-path" in torchart("build", "--all", "--variant", "cu130", expect=2).err


def test_the_file_may_end_in_yml():
    Path("torchart.yml").write_text("torch_version: 2.7.1")
    assert "2.7.1" in torchart("fetch", "--print-url").out
    assert "torchart.yml exists" in torchart("init", expect=2).err


@pytest.mark.parametrize(
    ("text", "flags", "omitted"),
    [
        ("", {}, ""),
        ("", {"cuda_libs": "jll"}, "cufile cusparselt nccl nvshmem"),
        ("", {"cuda_omit": " NCCL, cuFile;"}, "cufile nccl"),
        ("cuda_libs: jll\ncuda_omit: none", {}, ""),
        ("cuda_omit: [nccl, cuSPARSELt]", {}, "cusparselt nccl"),
        ("cuda_omit: optional", {"cuda_omit": "nvshmem"}, "nvshmem"),
    ],
)
def test_what_is_omitted(text, flags, omitted):
    assert " ".join(job(text, variant="cu130", **flags).cuda_omit) == omitted


@pytest.mark.parametrize(
    ("text", "message"), [("cudnn", "leave out 'cudnn'"), ("none,nccl", "both none")]
)
def test_what_cannot_be_omitted(text, message):
    with pytest.raises(InputError, match=message):
        Settings.parse({"cuda_omit": text})
    assert sorted(optional_packages()) == list(OPTIONAL_LIBRARIES)
