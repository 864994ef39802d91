"""The Julia functions, such as aten_add, that choose among an operator's overloads."""

from collections.abc import Sequence
from dataclasses import dataclass

from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.julia.calls import JuliaFunction, julia_name


@dataclass(frozen=True)
class OverloadFamily:
    """An operator's overloads, less those that write into an `out` tensor."""

    name: str
    members: Sequence[WrapperFunction]

    @property
    def lines(self) -> list[str]:
        """Its rows of the table that overloads.jl reads."""
        return [f"{self.name} {self.function_of(m)} {_parameters(m)}" for m in self.members]

    @property
    def dispatcher(self) -> JuliaFunction:
        schemas = "\n".join(f"    {member.summary}" for member in self.members)
        return JuliaFunction(
            self.name,
            f"{schemas}\n\nCalls the overload that suits the arguments.",
            delegate=f"_dispatch(Val(:{self.name}), positional, values(keywords))",
            positional=["positional..."],
            keywords=["keywords..."],
        )

    def function_of(self, member: WrapperFunction) -> str:
        """Return a member's Julia name. The overload with no name gives its own to the family."""
        return f"_{self.name}" if member.symbol == self.name else member.symbol


def overload_families(functions: Sequence[WrapperFunction]) -> list[OverloadFamily]:
    """Group aten_* functions by operator, where the operator's plain name is not enough."""
    groups: dict[str, list[WrapperFunction]] = {}
    for function in functions:
        if function.schema and not function.schema.is_out:
            groups.setdefault(f"aten_{function.schema.name}", []).append(function)
    taken = {function.symbol for function in functions}
    return [
        OverloadFamily(name, members)
        for name, members in groups.items()
        if (symbols := [member.symbol for member in members]) != [name]
        and (name in symbols or name not in taken)
    ]


def _parameters(function: WrapperFunction) -> str:
    arguments = function.schema.arguments if function.schema else ()
    return " ".join(
        f"{'*' * argument.is_keyword}{julia_name(argument.name)}:{parameter.kind}"
        f"{'' if argument.default is None else '='}"
        for argument, parameter in zip(arguments, function.parameters, strict=True)
    )
