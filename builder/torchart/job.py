"""What a build is asked to make."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.cuda.architectures import Architectures
from torchart.errors import InputError
from torchart.libtorch.request import Request

# A GitHub release takes only assets that are smaller.
ASSET_LIMIT = 2 << 30

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


@dataclass(frozen=True)
class Job:
    request: Request
    api: str = "doeye_caml"
    wrapper: Path | None = None
    license: str | None = None
    strip: bool = True
    with_headers: bool = False
    bundle_cuda: bool = True
    cuda_paths: tuple[Path, ...] = ()
    cuda_arch: Architectures | None = None
    max_asset_size: int = ASSET_LIMIT
    toolchain: str | None = None
    # The artifact holds only its wrapper, and leaves libtorch to the artifact of `base`.
    split: bool = False

    @property
    def base(self) -> "Job | None":
        """The job that makes the Torch artifact of a split build."""
        return replace(self, api="doeye_caml", wrapper=None, split=False) if self.split else None

    def __post_init__(self) -> None:
        if self.split and self.api != "torch_c_api":
            raise InputError(
                f"--split makes a TorchCAPI beside Torch, so its api cannot be {self.api}.",
                "Use torch_c_api, which then builds both interfaces, or leave --split out.",
            )
        for path in self.cuda_paths:
            if not path.is_dir():
                raise InputError(f"--cuda-path {path} is not a folder.", "Check the path.")


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]i?|)b?", text.strip().lower())
    size = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if size <= 0:
        raise InputError(
            f"--max-asset-size {text!r} is not a size.", "Write it like 2GiB or 500MB."
        )
    return size
