"""Replacing tarballs and their Artifacts.toml so that they agree at every moment.

Two files cannot be renamed at once. So the entries first move to copies of the new tarballs under
interim names, then the tarballs are replaced, and then the entries move back.
"""

import glob
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from torchart.artifact.tarball import Tarball
from torchart.core.changes import duplicate, put_back, signals_deferred
from torchart.core.files import chunks, hidden_sibling, write_draft


@dataclass(frozen=True)
class Replacement:
    tarball: Tarball
    final: Path

    @property
    def is_update(self) -> bool:
        return self.final.exists()

    @property
    def interim(self) -> Path:
        return self.final.with_name(_interim_name(self.final, self.tarball.sha256[:12]))


def swap(tarballs: Sequence[Replacement], toml: Path, between: bytes | None, after: bytes) -> None:
    """Put the tarballs and their Artifacts.toml in place.

    `between` is the file with the interim names. If a step fails, all is put back.
    """
    finals = [toml, *(new.final for new in tarballs)]
    _remove_drafts(finals)
    with ExitStack() as clean_up:
        clean_up.callback(_remove_drafts, finals)
        for path in filter(Path.exists, finals):
            duplicate(path, hidden_sibling(path, "old"))
        first = [] if between is None else [(write_draft(toml, [between], "between"), toml)]
        last = write_draft(toml, [after])
        drafts = {new: _draft_of(new) for new in tarballs}
        updates = [new for new in tarballs if new.is_update]
        with signals_deferred(), ExitStack() as undo:
            for new in updates:
                # One that a killed process left is in use, and has the same content.
                if not new.interim.exists():
                    undo.callback(new.interim.unlink, missing_ok=True)
                    duplicate(drafts[new], hidden_sibling(new.final, "between"))
                    hidden_sibling(new.final, "between").replace(new.interim)
            additions = [(drafts[new], new.final) for new in tarballs if new not in updates]
            for draft, final in (*additions, *first, *((drafts[n], n.final) for n in updates)):
                draft.replace(final)
                undo.callback(put_back, final)
            last.replace(toml)
            undo.pop_all()


def remove_leftovers(tarballs: Sequence[Path], toml: Path) -> None:
    """Remove interim files, a killed process's too, once the entries name these tarballs."""
    for tarball in tarballs:
        for interim in tarball.parent.glob(_interim_name(Path(glob.escape(tarball.name)), "*")):
            interim.unlink()
    _remove_drafts([*tarballs, toml])


def _remove_drafts(paths: Sequence[Path]) -> None:
    for path in paths:
        for suffix in ("new", "between", "old"):
            hidden_sibling(path, suffix).unlink(missing_ok=True)


def _interim_name(final: Path, mark: str) -> str:
    stem, tar, ending = final.name.rpartition(".tar.")
    return f"{stem}.interim-{mark}{tar}{ending}"


def _draft_of(new: Replacement) -> Path:
    with new.tarball.path.open("rb") as stream:
        return write_draft(new.final, chunks(stream))
