"""Files that earlier releases wrote, kept in tests/released, still open whole."""

import json
import shutil
from functools import reduce
from pathlib import Path

import pytest
from typer.main import get_command

from support.released import FIRST, RELEASES, SECOND
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.manifest import Manifest
from torchart.cli.app import make_app
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.config.targets import all_targets
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.core.resources import LICENSE
from torchart.host.lockfile import LockFile
from torchart.wrapper.project import RECORD, write_project

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("release", [FIRST, SECOND], ids=lambda release: release.name)
def test_a_manifest_is_written_back_byte_for_byte(release):
    content = (release / "manifest.json").read_bytes()
    assert Manifest.parse(content).encode() == content


@pytest.mark.parametrize("key", ["name", "api", "torch_version", "variant", "libraries", "floors"])
@pytest.mark.parametrize("value", ["absent", None, [7]])
def test_a_manifest_with_a_part_missing_or_wrong_is_refused(key, value):
    document = json.loads((FIRST / "manifest.json").read_bytes()) | {key: value}
    if value == "absent":
        del document[key]
    with pytest.raises(InputError, match=rf"has no {key}|is damaged"):
        Manifest.parse(json.dumps(document).encode())


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_command_still_has_every_option(release):
    top = get_command(make_app())
    for line in (release / "commands.txt").read_text().splitlines():
        words, options = map(str.split, line.split(":"))
        command = reduce(lambda group, word: group.commands[word], words[1:], top)
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(options) <= flags, words


@pytest.mark.parametrize(
    ("release", "archive"),
    [(FIRST, "libtorch.zip"), (SECOND, "torch-2.13.0+cpu-cp311-cp311-manylinux_2_28_x86_64.whl")],
    ids=["0.1.0", "0.2.0"],
)
def test_the_settings_the_lock_file_and_the_entries(release, archive):
    config = Config.load(release / "torchart.yaml")
    (target,) = all_targets(config, Settings())
    assert str(target) == f"x86_64-linux-gnu{'-cxx11' * (release == FIRST)} cpu"
    assert str(target.job.request.version) == "2.13.0"
    built, lock = (
        json.loads((release / "build-output.json").read_bytes()),
        LockFile(config.lock_path),
    )
    pin = lock.get(lock.key_of(str(release / archive)))
    assert pin.sha256 == built["manifest"]["source"]["sha256"]
    (entry,) = ArtifactsToml.read(release / "Artifacts.toml").entries("TorchCAPI")
    assert (entry.tree_hash, entry.downloads[0].url) == (built["git_tree_sha1"], built["url"])


def test_the_record_of_generated_files_tells_which_may_be_replaced():
    Path("gen/licenses").mkdir(parents=True)
    shutil.copy(FIRST / "torchart-generated.json", Path("gen", RECORD))
    Path("gen/licenses/LICENSE").write_text("terms")
    write_project({"licenses/LICENSE": b"new"}, Path("gen"))
    assert Path("gen/licenses/LICENSE").read_text() == "new"


def test_generating_over_the_second_release_removes_only_its_own_files():
    record = json.loads((SECOND / "torchart-generated.json").read_bytes())
    assert "licenses/LICENSE.torchart" in record["files"]
    Path("gen/licenses").mkdir(parents=True)
    shutil.copy(SECOND / "torchart-generated.json", Path("gen", RECORD))
    shutil.copy(LICENSE, "gen/licenses/LICENSE.torchart")
    Path("gen/build.sh").write_text("edited")
    write_project({}, Path("gen"))
    assert [path.name for path in files_below(Path("gen"))] == [RECORD, "build.sh"]


def test_a_download_in_its_cache_is_found(context):
    shutil.copytree(FIRST / "cache", context.cache.root)
    assert context.cache.find("https://example.invalid/LICENSE").path.read_text() == "terms\n"
