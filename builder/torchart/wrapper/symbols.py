"""Every symbol that the wrapper for one libtorch exports, and how two releases differ."""

from collections.abc import Mapping
from dataclasses import dataclass

from torchart.core.errors import InputError
from torchart.libtorch.probe import Libtorch
from torchart.wrapper.aten import functions_for_schemas
from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.interface import Interface
from torchart.wrapper.matching import match_interface
from torchart.wrapper.schemas import SCHEMA_HEADER, Schema, read_schemas, require_schemas_in


@dataclass(frozen=True)
class SymbolTable:
    """Every operator symbol of one wrapper.

    `unexported` gives, for each schema that has no aten_* function, the reason.
    """

    interface: Interface
    schemas: tuple[Schema, ...]
    interface_operators: tuple[WrapperFunction, ...]
    aten_operators: tuple[WrapperFunction, ...]
    unexported: Mapping[str, str]

    @property
    def operators(self) -> tuple[WrapperFunction, ...]:
        return self.interface_operators + self.aten_operators

    @property
    def symbols(self) -> list[str]:
        runtime = [function.symbol for function in self.interface.runtime]
        return ["myerr", *runtime, *(operator.symbol for operator in self.operators)]


def symbol_table(interface: Interface, libtorch: Libtorch) -> SymbolTable:
    require_schemas_in(libtorch.version.release)
    schemas = read_schemas(libtorch.tree.text(SCHEMA_HEADER))
    if not schemas:
        raise InputError(
            f"{libtorch.source.path} has no operator schemas in {SCHEMA_HEADER}.",
            "Get a whole copy of libtorch.",
        )
    return SymbolTable(
        interface, schemas, match_interface(interface, schemas), *functions_for_schemas(schemas)
    )


@dataclass(frozen=True)
class SymbolChange:
    before: WrapperFunction
    after: WrapperFunction
    called_by_torch_jl: bool


@dataclass(frozen=True)
class Comparison:
    added: list[Schema]
    removed: list[Schema]
    changed: list[tuple[Schema, Schema]]
    symbols: list[SymbolChange]


def compare(before: SymbolTable, after: SymbolTable) -> Comparison:
    old, new = ({schema.full_name: schema for schema in plan.schemas} for plan in (before, after))
    triples = zip(
        before.interface_operators,
        after.interface_operators,
        after.interface.operators,
        strict=True,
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
    """Return what a caller sees. An int that became a SymInt, or a renamed result, is no change."""
    if schema is None:
        return None
    return schema.full_name, schema.arguments, [result.type for result in schema.results]
