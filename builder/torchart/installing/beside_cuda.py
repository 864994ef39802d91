"""What `install` does differently in a project that has CUDA.jl."""

from dataclasses import dataclass

from torchart.core.errors import InputError
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.installing.julia_project import JuliaProject
from torchart.libraries.nvidia.jlls import RUNTIME_JLL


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
        if not project.version_of(RUNTIME_JLL):
            return cls(project.depends_on("CUDA") or project.depends_on(RUNTIME_JLL))
        return cls(True, project.cuda_toolkit(context))

    @property
    def cuda_libs(self) -> str | None:
        return "jll" if self.is_present and not self.obstacle else None

    def fits(self, variant: Variant | None) -> bool:
        """Tell whether a variant can use the toolkit's libraries, by the rule of cuda_jlls.jl."""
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
                f"The project's {RUNTIME_JLL} has chosen CUDA {self.toolkit.tag}, "
                f"whose libraries do not fit the {variant} variant.",
                f"{remedy}, or leave --variant out.",
            )
        if cuda_jlls and not self.toolkit.cuda:
            raise InputError(
                f"The project's {RUNTIME_JLL} has chosen no toolkit on this machine, "
                f"so it has no libraries for the {variant} variant.",
                f"{remedy}, or give --cuda-libs bundle.",
            )
