from pathlib import Path

import pytest
import tomlkit

from support.artifacts import SPLIT, bind_artifact, bind_pair
from support.cli import torchart
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.publishing.merge import merge

pytestmark = pytest.mark.quick


class TestMerge:
    def test_entries_are_joined_and_the_rest_of_the_target_stays(self, context):
        Path("libcublas.so.13").touch()
        cpu = bind_artifact(context, toml="a.toml")
        cuda = bind_artifact(
            context, "cu130", toml="b.toml", libraries={Path("libcublas.so.13"): "Torch_cublas"}
        )
        Path("Artifacts.toml").write_text("# mine\n[Other]\nx = 1\n")
        torchart("merge", "a.toml", "b.toml", "a.toml")
        merged = ArtifactsToml.read(Path("Artifacts.toml"))
        assert merged.text.startswith("# mine\n[Other]\nx = 1\n")
        assert merged.entries("Torch") + merged.entries("Torch_cublas") == cpu + cuda

    @pytest.mark.parametrize(
        ("other", "message"),
        [
            ({"variant": "cpu", "note": 1}, "differently"),
            ({"variant": "cu130", "version": "2.14.1"}, "different libtorch releases"),
        ],
    )
    def test_conflicts_are_refused(self, context, other, message):
        bind_artifact(context, toml="a.toml")
        bind_artifact(context, toml="b.toml", **other)
        assert message in torchart("merge", "a.toml", "b.toml", expect=2).err
        assert not Path("Artifacts.toml").exists()

    def test_the_work_is_linear_in_the_entries(self, context, monkeypatch):
        bind_artifact(context, toml="one.toml")
        entry, parsed, parse = Path("one.toml").read_text(), [], tomlkit.parse

        def characters_parsed(count):
            entries = (entry.replace("os =", f'number = "{n}"\nos =') for n in range(count))
            Path("many.toml").write_text("".join(entries))
            parsed.clear()
            merge([Path("many.toml")], Path(f"{count}.toml"), context)
            assert len(ArtifactsToml.read(Path(f"{count}.toml")).entries("Torch")) == count
            return sum(parsed)

        monkeypatch.setattr(tomlkit, "parse", lambda text: parsed.append(len(text)) or parse(text))
        assert 0 < characters_parsed(100) < 11 * characters_parsed(10)

    def test_half_a_pair_is_named(self, context):
        bind_pair(context, toml="a.toml")
        bind_artifact(context, "cu130", artifact="TorchCAPI", base=SPLIT, toml="b.toml")
        assert "warning" not in torchart("merge", "a.toml").err
        assert "no Torch for x86_64-linux-gnu-cxx11-cuda+13.0" in torchart("merge", "b.toml").err
