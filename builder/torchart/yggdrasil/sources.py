"""The files that a recipe needs beside libtorch: licences, a placeholder, and the wrapper."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_

from torchart.libraries.nvidia.omission import Omission
from torchart.yggdrasil.targets import PlannedTarget

_THIRD_PARTIES = "licenses/third_party/"
_OF_LIBTORCH = ("licenses/third_party", "licenses/components/")
_OF_WRAPPER = ("licenses/wrapper/", "licenses/operators/")


def omission_of(targets: Sequence[PlannedTarget]) -> Omission:
    return reduce(or_, (target.plan.finder.omission for target in targets))


def sources_of(
    targets: Sequence[PlannedTarget], has_libtorch: bool, has_wrapper: bool
) -> dict[str, bytes]:
    """Return one set for all platforms. The Julia bindings are a package of their own."""
    plan = min(targets, key=lambda target: not target.is_compiled).plan
    unwanted = ["licenses/CONTENTS"]  # It speaks of one platform, and the pull request of all.
    unwanted += [] if has_libtorch else _OF_LIBTORCH
    unwanted += _OF_WRAPPER[: bool(not plan.inputs.custom)] if has_wrapper else _OF_WRAPPER
    licenses = {
        f"licenses/{name}": text
        for target in reversed(targets)
        for name, text in target.plan.licenses.files.items()
        if not f"licenses/{name}".startswith(tuple(unwanted))
    }
    project = plan.wrapper.files if has_wrapper else {}
    own = {n: text for n, text in project.items() if not n.startswith(("licenses/", "julia/"))}
    return _joined(licenses) | own | omission_of(targets).sources


def _joined(licenses: Mapping[str, bytes]) -> dict[str, bytes]:
    """Many licences of PyTorch's dependencies are the same, so one file has each text once."""
    owners: dict[bytes, list[str]] = {}
    for name in sorted(name for name in licenses if name.startswith(_THIRD_PARTIES)):
        owners.setdefault(licenses[name], []).append(f"==> {name.removeprefix('licenses/')}\n")
    joined = b"\n".join("".join(names).encode() + text for text, names in owners.items())
    files = {name: text for name, text in licenses.items() if not name.startswith(_THIRD_PARTIES)}
    return files | ({"licenses/third_party.txt": joined} if joined else {})
