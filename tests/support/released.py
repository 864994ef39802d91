"""What earlier releases wrote and showed. tests/released/README.md describes the files."""

import json

from support.tools import REPOSITORY

RELEASES = [REPOSITORY / "tests/released" / name for name in ("0.1.0", "0.2.0", "0.3.0")]
FIRST, SECOND, THIRD = RELEASES


def lost_keys(command, document):
    """The keys that a command's JSON had in some release, and that `document` lacks."""
    files = [release / f"{command}-output.json" for release in RELEASES]
    released = [json.loads(file.read_bytes()) for file in files if file.exists()]
    assert released
    return keys_of(released) - keys_of(document)


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {path} | {key for name, item in items for key in keys_of(item, f"{path}.{name}")}
