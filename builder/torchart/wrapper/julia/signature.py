"""A row of the table from which the bindings make a function. signatures.jl reads it."""

from collections.abc import Sequence
from dataclasses import dataclass

_KEYWORDS = frozenset({"begin", "end", "function", "global", "let", "local", "module", "quote"})


def julia_name(name: str) -> str:
    return f"{name}_" if name in _KEYWORDS else name


@dataclass(frozen=True)
class JuliaSignature:
    """`slots` stand for the C parameters in their order, or for the overloads to choose from.

    A slot is `>kind` for a result, `#` for the length of the lists before it, or else
    `name:kind:repeats=default` for an argument, with a `*` in front if it is only a keyword.
    """

    name: str
    traits: Sequence[str]
    slots: Sequence[str]
    doc: str

    @property
    def row(self) -> str:
        return "\t".join((self.name, " ".join(self.traits), *self.slots))


def usage(name: str, positional: Sequence[str], keywords: Sequence[str] = ()) -> str:
    """Return the line of a docstring that shows how a function is called."""
    return f"    {name}({', '.join(positional)}{'; ' * bool(keywords)}{', '.join(keywords)})"
