"""What changes for the wrapper between two libtorch releases."""

from dataclasses import dataclass

from torchart.wrapper.bindings import Binding
from torchart.wrapper.plan import Plan
from torchart.wrapper.schemas import Schema


@dataclass(frozen=True)
class SymbolChange:
    before: Binding
    after: Binding
    called_by_torch_jl: bool


@dataclass(frozen=True)
class Comparison:
    added: list[Schema]
    removed: list[Schema]
    changed: list[tuple[Schema, Schema]]
    symbols: list[SymbolChange]


def compare(before: Plan, after: Plan) -> Comparison:
    old, new = ({schema.full_name: schema for schema in plan.schemas} for plan in (before, after))
    triples = zip(
        before.interface_bindings, after.interface_bindings, after.interface.operators, strict=True
    )
    return Comparison(
        added=[new[name] for name in sorted(new.keys() - old)],
        removed=[old[name] for name in sorted(old.keys() - new)],
        changed=[
            (old[name], new[name])
            for name in sorted(old.keys() & new)
            if _meaning(old[name]) != _meaning(new[name])
        ],
        symbols=[
            SymbolChange(first, second, symbol.called_by_torch_jl)
            for first, second, symbol in triples
            if (first.status, _meaning(first.schema)) != (second.status, _meaning(second.schema))
        ],
    )


def _meaning(schema: Schema | None) -> object:
    """What a caller sees. An int that became a SymInt, or a renamed result, is no change."""
    if schema is None:
        return None
    return schema.full_name, schema.arguments, [result.type for result in schema.results]
