"""What a loader does when one library is opened: where it looks, and what it resolves."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.auditing.subject import Binary, Subject
from torchart.binary.system import is_system_library
from torchart.libraries.nvidia.rules import is_nvidias


@dataclass(frozen=True)
class Load:
    """What opening `scope[0]` brings in, in the order in which symbols are looked up."""

    scope: Sequence[Binary]
    # The library that answers to each needed name.
    by_name: Mapping[str, Binary]
    # Each library with a name that it needs, which is shipped but not where the loader looks.
    unreached: Sequence[tuple[Binary, str]]
    absent: Sequence[str]


def loads_of(subject: Subject) -> list[Load]:
    """Open each library that no other needs, as in a process of its own."""
    return [_load(subject, root) for root in subject.roots]


def _load(subject: Subject, root: Binary) -> Load:
    scope, by_name, unreached, absent = [root], dict[str, Binary](), [], []
    # The libraries through which each came in, itself first.
    lineage = {root: [root]}
    if root.linkage.soname:
        by_name[root.linkage.soname] = root
    for user in scope:
        for name in user.linkage.needed:
            if name in by_name or name in absent or is_system_library(name):
                continue
            places = {posixpath.normpath(f): each for f, each in subject.places_of(name).items()}
            found = next((places[f] for f in _folders(name, lineage[user]) if f in places), None)
            # To go on as if it were found keeps one fault from showing as many.
            if not (library := found or subject.find(name, user)):
                absent.append(name)
                continue
            # NVIDIA's may not be changed, so they are opened one by one, ahead of their users.
            is_open = is_nvidias(name) or is_nvidias(user.file_name)
            if not (found or is_open or user.file_name in subject.operators):
                unreached.append((user, name))
            by_name[name] = library
            by_name.setdefault(library.linkage.soname or name, library)
            if library not in lineage:
                lineage[library] = [library, *lineage[user]]
                scope.append(library)
    return Load(scope, by_name, unreached, absent)


def _folders(needed: str, lineage: Sequence[Binary]) -> Iterator[str]:
    """Yield the folders in which the first of `lineage` looks for a library."""
    user, *above = lineage
    if fixed := user.linkage.fixed_folders.get(needed):
        searches = [(user, fixed)]
    else:
        helpers = [each for each in above if each.linkage.shares_run_path]
        owners = [user] if user.linkage.ignores_shared_run_paths else [user, *helpers]
        searches = [(owner, folder) for owner in owners for folder in owner.linkage.run_path]
    for owner, folder in searches:
        if folder.startswith("$ORIGIN"):
            step = shortest_step(owner.path.parent, folder)
            yield posixpath.normpath(posixpath.join(owner.folder, step))


def shortest_step(origin: Path, run_path: str) -> str:
    """Return where a run path leads from `origin`. It may go out of what is audited and back in."""
    target = run_path.replace("$ORIGIN", str(origin.absolute()), 1)
    return Path(os.path.relpath(target, origin)).as_posix()


def unbound_imports(binary: Binary, holders: Sequence[Binary]) -> dict[str, str | None]:
    """Return the imports that ld.so finds in none of `holders`, each with its version if any."""
    symbols = binary.symbols
    plain = symbols.imported.difference(*symbols.imported_from.values())
    versions = {
        name: version
        for version, names in symbols.by_version.items()
        for name in names & symbols.imported
    }
    for holder in (each.symbols for each in holders):
        plain = (plain - holder.exported) | (plain & holder.versions.hidden)
        for name in [name for name in versions if name in holder.exported]:
            # An export with no version serves every version.
            if versions[name] in holder.versions.of_exports.get(name, [versions[name]]):
                del versions[name]
    return {**dict.fromkeys(plain), **versions}
