"""What `install` does differently where Julia can see CUDA.jl.

The JLL has the same rules. julia/TorchJLL/test/cuda_rules.toml says why, and holds both to them.
"""

import re
from dataclasses import dataclass

from torchart.core.errors import InputError, ToolchainError
from torchart.core.gpu import capability
from torchart.core.resources import JULIA
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.installing.julia_project import JuliaProject
from torchart.libraries.nvidia.driver import find_driver
from torchart.libraries.nvidia.jlls import RUNTIME_JLL

_OLDEST_GPU_OF_CUDNN = 75


@dataclass(frozen=True)
class CudaInProject:
    """A project's CUDA.jl. `toolkit` is CPU if it has chosen none, and None if that is unknown.

    `obstacle` says why a build cannot depend on its JLLs.
    """

    is_present: bool = False
    toolkit: Variant | None = None
    obstacle: str | None = None

    @classmethod
    def find(cls, project: JuliaProject, context: Context) -> "CudaInProject":
        """Only what the project itself has can be depended on, but any toolkit has to fit."""
        is_present = RUNTIME_JLL in project.entries or any(
            map(project.depends_on, ("CUDA", RUNTIME_JLL))
        )
        return cls(
            is_present, _toolkit(project, context), _old_gpu(context) if is_present else None
        )

    @property
    def cuda_libs(self) -> str | None:
        return "jll" if self.is_present and not self.obstacle else None

    def fits(self, variant: Variant | None) -> bool:
        """Tell whether a variant can use the toolkit's libraries."""
        toolkit = self.toolkit and self.toolkit.cuda
        if not (variant and variant.cuda and toolkit):
            return True
        return variant.cuda[0] == toolkit[0] and variant.cuda <= toolkit

    def require_fit(self, variant: Variant | None, cuda_jlls: bool) -> None:
        """Refuse now a variant that would be built, and then fail to load."""
        if not (variant and variant.cuda and self.toolkit):
            return
        remedy = f'Run CUDA.set_runtime_version!(v"{variant.tag}") in the project'
        if not self.fits(variant):
            raise InputError(
                f"{RUNTIME_JLL} has chosen CUDA {self.toolkit.tag}, "
                f"whose libraries do not fit the {variant} variant.",
                f"{remedy}, or leave --variant out.",
            )
        if cuda_jlls and not self.toolkit.cuda:
            raise InputError(
                f"The project's {RUNTIME_JLL} has chosen no toolkit on this machine, "
                f"so it has no libraries for the {variant} variant.",
                f"{remedy}, or give --cuda-libs bundle.",
            )


def _toolkit(project: JuliaProject, context: Context) -> Variant | None:
    try:
        output = project.run([JULIA / "scripts/find_toolkit.jl"], "Asking CUDA.jl", context)
        chosen = re.search(r"(?m)^toolkit (.+)", output)
        return Variant.parse(chosen[1]) if chosen else None
    except (ToolchainError, InputError):
        return None


def _old_gpu(context: Context) -> str | None:
    try:
        oldest = min(find_driver(context).gpus, default=_OLDEST_GPU_OF_CUDNN)
    except ToolchainError:
        return None
    if oldest >= _OLDEST_GPU_OF_CUDNN:
        return None
    return f"from 9.11 on, CUDNN_jll does not run on compute capability {capability(oldest)}"
