"""The Julia functions, such as aten_add, that choose among an operator's overloads."""

from collections.abc import Sequence
from dataclasses import replace

from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.julia.signature import JuliaSignature


def with_families(
    signatures: Sequence[JuliaSignature], operators: Sequence[WrapperFunction]
) -> list[JuliaSignature]:
    """Add a function for each operator whose plain name is not enough.

    It chooses among the overloads that do not write into an `out` tensor. One that has no
    overload name gives its own to the family, and gets an underscore in front.
    """
    named = {signature.name: signature for signature in signatures}
    families: dict[str, list[str]] = {}
    for operator in operators:
        if operator.schema and not operator.schema.is_out:
            families.setdefault(f"aten_{operator.schema.name}", []).append(operator.symbol)
    for name, members in families.items():
        if members == [name] or (name in named and name not in members):
            continue
        docs = [named[member].doc for member in members]
        if name in members:
            named[f"_{name}"] = replace(named[name], name=f"_{name}")
        slots = [f"_{name}" if member == name else member for member in members]
        doc = "\n\n".join([*docs, f"`{name}` calls the one of these that suits the arguments."])
        named[name] = JuliaSignature(name, ["overloads"], slots, doc)
    return list(named.values())
