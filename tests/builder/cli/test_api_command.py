import re

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.miniature import miniature_libtorch
from torchart.wrapper.interface import load_interface
from torchart.wrapper.schemas import SCHEMA_HEADER


def api(*arguments, **options):
    return torchart("api", *arguments, TORCHART_CACHE_DIR=SHARED_CACHE, **options)


@pytest.mark.parametrize(("name", "least"), [("doeye_caml", 930), ("torch_c_api", 1760)])
def test_coverage_on_the_default_release(name, least):
    report = api("report", "--api", name, "--libtorch", wheel(), "--json").json
    status = {row["symbol"]: row["status"] for row in report["symbols"]}
    assert report["counts"]["direct"] + report["counts"]["adapted"] >= least
    called = [s.symbol for s in load_interface(name).operators if s.called_by_torch_jl]
    assert [symbol for symbol in called if status[symbol] == "unavailable"] == []
    assert sum(symbol.startswith("aten_") for symbol in status) >= 0.995 * report["schemas"]
    assert report["unexported"] == {"record_stream": "the type Stream has no C form"}


def test_report_as_a_table():
    table = api("report", "--libtorch", wheel()).out
    assert re.search(r"(?m)^atg_add1 +direct +add\.Scalar\(", table)
    assert re.search(r"(?m)^atg_max_values +adapted +renamed to amax\(", table)
    assert re.search(r"(?m)^atg_align_as +unavailable +this libtorch has no operator", table)


def libtorch_with(root, version, *schemas):
    miniature_libtorch(root, version)
    lines = (f'void f(); // {{"schema": "aten::{schema}"}}\n' for schema in schemas)
    (root / SCHEMA_HEADER).write_text("".join(lines))
    return root


def test_diff(tmp_path):
    old = libtorch_with(
        *(tmp_path / "old", "2.1.0", "abs(Tensor self) -> Tensor", "relu(Tensor self) -> Tensor"),
        "view(Tensor self, int[] size) -> Tensor",
    )
    new = libtorch_with(
        *(
            tmp_path / "new",
            "2.2.0",
            "abs(Tensor self, bool fast=False) -> Tensor",
            "novel() -> ()",
        ),
        "view(Tensor self, SymInt[] size) -> Tensor",
    )
    found = api("diff", old, new, "--json").json
    assert (found["added"], found["removed"]) == (
        ["novel() -> ()"],
        ["relu(Tensor self) -> Tensor"],
    )
    assert [change["before"] for change in found["changed"]] == ["abs(Tensor self) -> Tensor"]
    assert [
        (s["symbol"], s["after"]["status"], s["called_by_torch_jl"]) for s in found["symbols"]
    ] == [
        ("atg_abs", "direct", False),
        ("atg_relu", "unavailable", True),
    ]
    assert re.search(
        r"(?m)^atg_relu +direct +unavailable +yes$", api("diff", old, new, "--all").out
    )
    summary = api("diff", old, new).out
    assert summary.startswith("Torch.jl calls symbols that no longer work on 2.2.0: atg_relu.\n")
    assert "novel" not in summary


def test_diff_takes_a_release_beside_a_path():
    same = api("diff", "v2.13.0", wheel(), "--offline").out
    assert "0 operators added, 0 removed, 0 changed; 0 symbols" in same
    assert "--wrapper" in api("diff", "1.9.0", "2.13.0", expect=2).err
