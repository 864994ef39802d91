"""Installs packages of conda-forge. It is a program, as only it has py-rattler on its path."""

import asyncio
import json
import os
import sys
import traceback
from pathlib import Path, PurePosixPath


def install(channel: str, packages: str, prefix: str, scratch: str) -> None:
    """`packages` is a JSON list of each one's file, size and SHA-256, which rattler checks."""
    import rattler

    base, records = rattler.Channel(channel).base_url, []
    for file, size, sha256 in json.loads(packages):
        path = PurePosixPath(file)
        name, version, build = path.stem.rsplit("-", 2)
        facts = (name, version, rattler.BuildString(build), 0, str(path.parent))
        package = rattler.PackageRecord(*facts, sha256=bytes.fromhex(sha256), size=size)
        records.append(rattler.RepoDataRecord(package, path.name, base + file, base))
    asyncio.run(rattler.install(records, prefix, Path(scratch), show_progress=False))


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    # rattler's threads may outlive the call, and abort a Python that shuts down in the usual way.
    try:
        install(*sys.argv[2:])
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    os._exit(0)
