"""The public Python names."""

import json
import re
import sys
from pathlib import Path

import pytest

import torchart
from support.cli import torchart as command
from support.released import FIRST, keys_of
from support.tools import REPOSITORY, run

pytestmark = pytest.mark.quick

VERBS = [
    "fetch",
    "generate",
    "build",
    "audit",
    "verify",
    "install",
    "write_jll",
    "write_recipe",
    "publish",
]


def test_the_names_are_exported_lazily_and_documented():
    script = "import sys, torchart; print([m for m in sys.modules if m.startswith('torchart.')])"
    assert run(sys.executable, "-c", script) == "[]\n"
    page = (REPOSITORY / "docs/reference/python.md").read_text()
    assert {*VERBS, "TorchartError"} < set(torchart.__all__)
    for name in torchart.__all__:
        assert getattr(torchart, name).__doc__
        assert re.search(rf"`{name}[`(]", page), name


def test_the_verbs_do_the_job_and_print_nothing(tiny, capfd):
    source = {"libtorch": Path("libtorch.zip"), "wrapper": "mine"}
    assert torchart.fetch(libtorch="libtorch.zip").torch_version == "2.13.0"
    assert "CMakeLists.txt" in torchart.generate("gen", **source).files
    built = torchart.build(out="out", **source)
    assert (built.manifest.api, built.tarballs[0].parent) == ("doeye_caml", Path("out"))
    assert "lacks interface symbols" in built.result.warnings[0]
    assert torchart.audit(built.tarballs[0], load=True).load_test == "run"
    assert [report.findings for report in torchart.verify()] == [[]]
    assert torchart.write_jll("Torch_jll").version == "2.13.0+0"
    recipe = torchart.write_recipe("Yggdrasil", source_url="https://example.invalid/", **source)
    assert (recipe.recipe / "build_tarballs.jl").is_file()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"varient": "cpu"}, "no option varient"),
        ({"api": "other"}, "api cannot be 'other'"),
        ({"out": "x" * 300}, "too long"),
    ],
)
def test_every_failure_is_a_torchart_error(options, message):
    with pytest.raises(torchart.TorchartError, match=message):
        torchart.build(**options)


def test_the_json_of_a_build_has_every_key_of_the_first_release(tiny):
    released = json.loads((FIRST / "build-output.json").read_bytes())
    assert keys_of(released) <= keys_of(command(*tiny).json)
