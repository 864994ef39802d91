"""Files that torchart 0.1.0 wrote, kept in tests/released, still open whole."""

import json
import shutil
from pathlib import Path

import pytest

from support.tools import REPOSITORY
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.manifest import Manifest
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.config.targets import all_targets
from torchart.core.errors import InputError
from torchart.host.lockfile import LockFile
from torchart.wrapper.project import RECORD, write_project

RELEASED = REPOSITORY / "tests/released"


def test_a_manifest_is_written_back_byte_for_byte():
    content = (RELEASED / "manifest.json").read_bytes()
    assert Manifest.parse(content).encode() == content


@pytest.mark.parametrize("key", ["name", "api", "torch_version", "variant", "libraries", "floors"])
@pytest.mark.parametrize("value", ["absent", None, [7]])
def test_a_manifest_with_a_part_missing_or_wrong_is_refused(key, value):
    document = json.loads((RELEASED / "manifest.json").read_bytes()) | {key: value}
    if value == "absent":
        del document[key]
    with pytest.raises(InputError, match=rf"has no {key}|is damaged"):
        Manifest.parse(json.dumps(document).encode())


def test_the_settings_the_lock_file_and_the_entries():
    config = Config.load(RELEASED / "torchart.yaml")
    (target,) = all_targets(config, Settings())
    assert (str(target), str(target.job.request.version)) == (
        "x86_64-linux-gnu-cxx11 cpu",
        "2.13.0",
    )
    built, lock = (
        json.loads((RELEASED / "build-output.json").read_bytes()),
        LockFile(config.lock_path),
    )
    pin = lock.get(lock.key_of(str(RELEASED / "libtorch.zip")))
    assert pin.sha256 == built["manifest"]["source"]["sha256"]
    (entry,) = ArtifactsToml.read(RELEASED / "Artifacts.toml").entries("TorchCAPI")
    assert (entry.tree_hash, entry.downloads[0].url) == (built["git_tree_sha1"], built["url"])


def test_the_record_of_generated_files_tells_which_may_be_replaced():
    Path("gen/licenses").mkdir(parents=True)
    shutil.copy(RELEASED / "torchart-generated.json", Path("gen", RECORD))
    Path("gen/licenses/LICENSE").write_text("terms")
    write_project({"licenses/LICENSE": b"new"}, Path("gen"))
    assert Path("gen/licenses/LICENSE").read_text() == "new"


def test_a_download_in_its_cache_is_found(context):
    shutil.copytree(RELEASED / "cache", context.cache.root)
    assert context.cache.find("https://example.invalid/LICENSE").path.read_text() == "terms\n"
