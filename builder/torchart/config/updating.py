"""Moving a torchart.yaml to another release, with all else in it left as it is."""

from pathlib import Path

import yaml
from packaging.version import Version

from torchart.core.errors import InputError

_KEYS = ("torch_version", "torch-version")


def with_release(path: Path, release: Version) -> bytes:
    """Return the file's content with this release at its top."""
    content = path.read_bytes()
    # The encoding that the file is read in, so that it is written back in the same.
    encoding = yaml.reader.Reader(content).encoding or "utf-8"
    text = content.decode(encoding)
    root = yaml.compose(text, yaml.SafeLoader)
    values = [value for key, value in root.value if key.value in _KEYS] if root else []
    if not values:
        raise InputError(
            f"{path} has no torch_version at its top.", "Add the present release there."
        )
    start, end = values[0].start_mark.index, values[0].end_mark.index
    return f'{text[:start]}"{release}"{text[end:]}'.encode(encoding)
