"""What a build is asked to make."""

from dataclasses import dataclass, replace
from pathlib import Path

from torchart.config.settings import SETTINGS
from torchart.core.errors import InputError
from torchart.core.gpu import Architectures
from torchart.core.sizes import ASSET_LIMIT
from torchart.libtorch.request import Request


@dataclass(frozen=True)
class Job:
    request: Request
    api: str = SETTINGS["api"].default
    wrapper: Path | None = None
    license: str | None = None
    strip: bool = SETTINGS["strip"].default
    with_headers: bool = SETTINGS["with_headers"].default
    bundle_cuda: bool = True
    cuda_paths: tuple[Path, ...] = ()
    cuda_arch: Architectures | None = None
    max_asset_size: int = ASSET_LIMIT
    toolchain: str | None = None
    # The artifact holds only its wrapper, and leaves libtorch to the artifact of `base`.
    split: bool = False
    # NVIDIA's libraries that CUDA.jl's JLLs have are left to those.
    cuda_jlls: bool = False
    cuda_omit: tuple[str, ...] = ()
    compression: str = SETTINGS["compression"].default
    # In a split build they go with libtorch, into the artifact of `base`.
    operators: tuple[str, ...] = ()
    # It may be passed on, so the licences that its archive lacks are fetched.
    is_for_others: bool = True

    @property
    def cuda_libs(self) -> str:
        return "jll" if self.cuda_jlls else "bundle" if self.bundle_cuda else "system"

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
        if self.operators and self.wrapper and not self.split:
            raise InputError(
                "--operators adds to the generated wrapper, which --wrapper replaces.",
                "Put the operators' sources into the folder of --wrapper, or give --split.",
            )
