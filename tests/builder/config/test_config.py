from pathlib import Path

import pytest

from support.cli import torchart
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.config.targets import all_targets, one_target
from torchart.core.errors import InputError
from torchart.libtorch.request import Request

pytestmark = pytest.mark.quick

LINUX = "x86_64-linux-gnu-cxx11"
MATRIX = f"""\
torch_version: 2.10
cuda-arch: [8.6, 9.0]
strip: No
url_base:
targets:
  - &first {{triple: {LINUX}, variant: cpu, out: small}}
  - {{<<: *first, variant: cu12.8, cuda_libs: System}}
"""


def load(text, encoding="utf-8", path="torchart.yaml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))
    return Config.load(Path(path))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(MATRIX, "utf-8"), (MATRIX.replace("\n", "\r\n"), "utf-8-sig"), (MATRIX, "utf-16")],
)
def test_values_are_read_as_they_were_typed(text, encoding):
    cpu, cuda = all_targets(load(text, encoding, "sub/torchart.yaml"), Settings())
    assert (str(cpu.job.request.version), cpu.job.strip, cpu.job.cuda_arch) == (
        "2.10.0",
        False,
        None,
    )
    assert (cuda.job.cuda_arch.torch_list(), cuda.job.bundle_cuda) == ("8.6;9.0", False)
    assert (cuda.destination.out, cuda.destination.url_base) == (Path("sub/small"), None)


def test_flags_override_the_file_and_choose_among_its_targets():
    config = load(MATRIX)
    (chosen,) = all_targets(
        config, Settings.parse({"variant": "cu128", "strip": True, "torch_version": "2.9.1"})
    )
    assert (chosen.job.strip, str(chosen.job.request.version)) == (True, "2.9.1")
    assert not one_target(
        config, Settings.parse({"triple": LINUX, "variant": "cu128"})
    ).job.bundle_cuda
    assert one_target(config, Settings.parse({"triple": LINUX, "variant": "cu126"})).job.bundle_cuda
    assert one_target(config, Settings.parse({"libtorch": "other.zip"})).job.request.version is None
    with pytest.raises(InputError, match="No target"):
        all_targets(config, Settings.parse({"variant": "cu126"}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "api: doeye_caml\ntorch_verison: 2",
            "line 2: unknown key 'torch_verison'. Did you mean 'torch_version'",
        ),
        ("targets:\n- varient: cpu", "Did you mean 'variant'"),
        ("api: a\napi: b", "api is given twice"),
        ("strip: maybe", "strip cannot be 'maybe'"),
        ("variant: [cpu, cu130]", "expected one value"),
        ("targets: [cpu]", "expected `key: value` pairs"),
        ("format: 2", "format 2"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError) as failure:
        load(text)
    assert message in f"{failure.value.message} {failure.value.remedy}"


def test_init_writes_what_reads_back_and_keeps_an_edited_file():
    arguments = (
        "init",
        "--triple",
        LINUX,
        "--torch-version",
        "2.10",
        "--variant",
        "cpu",
        "--variant",
        "cu128",
    )
    torchart(*arguments, "--url-base", "https://example.invalid/it's: $a", "--cuda-arch", "sm_90")
    cpu, cuda = all_targets(Config.load(None), Settings())
    assert cuda.job.request == Request.parse(LINUX, "2.10.0", "cu128")
    assert cpu.destination.url_base == "https://example.invalid/it%27s:%20%24a"
    assert "--force" in torchart("init", expect=2).err
    torchart("init", "--force")
    assert len(all_targets(Config.load(None), Settings())) == 1


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("split: yes", {}, ("torch_c_api", True)),
        ("api: doeye_caml", {"split": True}, ("torch_c_api", True)),
        ("{api: torch_c_api, split: true}", {"api": "doeye_caml"}, ("doeye_caml", False)),
        ("{api: torch_c_api, split: true}", {"split": False}, ("torch_c_api", False)),
    ],
)
def test_split_stands_for_its_interface(text, flags, expected):
    Path("torchart.yaml").write_text(text)
    job = one_target(Config.load(None), Settings.parse(flags)).job
    assert (job.api, job.split) == expected


@pytest.mark.parametrize("command", ["build", "init"])
def test_split_is_not_for_doeye_caml(command):
    assert "--split" in torchart(command, "--split", "--api", "doeye_caml", expect=2).err
