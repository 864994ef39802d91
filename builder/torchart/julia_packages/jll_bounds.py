"""A JLL's bounds on CUDA.jl's JLLs: torchart's own, unless a maintainer has set others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# What torchart 0.2.0 wrote, which kept no record of it.
_UNRECORDED = re.compile(r"0\.24|0\.5|[89]\.\d+")


@dataclass(frozen=True)
class CudaBounds:
    """`compat` has None for a JLL that is needed no longer."""

    compat: Mapping[str, str | None]
    warnings: list[str]


def settle_bounds(
    wanted: Mapping[str, str], present: Mapping[str, Any], record: Mapping[str, Any]
) -> CudaBounds:
    """`present` is the package's [compat], and `record` its builds.toml."""
    compat: dict[str, str | None] = dict.fromkeys(record.get("jlls", ()))
    warnings = []
    for jll, bound in wanted.items():
        old, written = str(present.get(jll, "")), record.get("bounds", {}).get(jll)
        is_ours = old == written if written else _UNRECORDED.fullmatch(old) is not None
        is_maintainers = bool(old) and jll in compat and not is_ours
        compat[jll] = old if is_maintainers else bound
        if is_maintainers and written not in (None, bound):
            warnings.append(f"Your bound {old!r} on {jll} is kept. These builds need {bound!r}.")
    return CudaBounds(compat, warnings)
