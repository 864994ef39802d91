"""What stands behind one exported operator symbol."""

from dataclasses import dataclass
from functools import cached_property

from torchart.wrapper.kinds import CParameter, Parameter, Result, prototype
from torchart.wrapper.schemas import Schema


@dataclass(frozen=True)
class WrapperFunction:
    """One operator function of the wrapper.

    Exactly one of `schema`, `adapter` and `reason` is set: a reason is why there is neither.
    """

    symbol: str
    results: tuple[Result, ...]
    parameters: tuple[Parameter, ...]
    schema: Schema | None = None
    adapter: str | None = None
    reason: str | None = None
    is_renamed: bool = False
    # How many tensors one of Torch.jl's symbols gives; None for a list.
    tensor_count: int | None = None

    @property
    def status(self) -> str:
        if self.reason:
            return "unavailable"
        return "adapted" if self.adapter or self.is_renamed else "direct"

    @property
    def detail(self) -> str:
        if self.schema:
            return f"{'renamed to ' * self.is_renamed}{self.schema.text}"
        return self.reason or f"the adapter {self.adapter}, over today's operators"

    @property
    def summary(self) -> str:
        return self.schema.text if self.schema else f"{self.status.capitalize()}: {self.detail}."

    @cached_property
    def c_parameters(self) -> tuple[CParameter, ...]:
        results = (c for result in self.results for c in result.c_parameters)
        return (*results, *(c for parameter in self.parameters for c in parameter.c_parameters))

    @property
    def c_names(self) -> list[str]:
        return [parameter.name for parameter in self.c_parameters]

    @cached_property
    def prototype(self) -> str:
        return prototype(self.symbol, self.c_parameters)

    @property
    def result_plan(self) -> str:
        return " ".join(result.kind for result in self.results)

    @property
    def parameter_plan(self) -> str:
        return " ".join(f"{parameter.name}:{parameter.kind}" for parameter in self.parameters)
