"""One aten_* function for each schema, with all of its arguments."""

from collections.abc import Iterable

from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.kinds import PARAMETER_KINDS, RESULT_KINDS, Parameter, Result
from torchart.wrapper.schemas import Schema

_PARAMETER_KIND = {kind.schema_type: name for name, kind in PARAMETER_KINDS.items()}
_RESULT_KIND = {kind.schema_type: name for name, kind in RESULT_KINDS.items()}


def aten_symbol(schema: Schema) -> str:
    return "aten_" + schema.full_name.replace(".", "_")


def functions_for_schemas(
    schemas: Iterable[Schema],
) -> tuple[tuple[WrapperFunction, ...], dict[str, str]]:
    """Return the aten_* functions, and why each remaining schema has none."""
    functions: dict[str, WrapperFunction] = {}
    unexported = {}
    for schema in schemas:
        symbol = aten_symbol(schema)
        unknown = [value.type for value in schema.arguments if value.type not in _PARAMETER_KIND]
        unknown += [value.type for value in schema.results if value.type not in _RESULT_KIND]
        if unknown:
            unexported[schema.full_name] = f"the type {unknown[0]} has no C form"
        elif symbol in functions:
            unexported[schema.full_name] = f"another schema has the name {symbol}"
        else:
            parameters = (Parameter(a.name, _PARAMETER_KIND[a.type]) for a in schema.arguments)
            functions[symbol] = WrapperFunction(symbol, _results(schema), tuple(parameters), schema)
    return tuple(functions.values()), unexported


def _results(schema: Schema) -> tuple[Result, ...]:
    is_single = len(schema.results) == 1
    return tuple(
        Result("result" if is_single else f"result{index}", _RESULT_KIND[value.type])
        for index, value in enumerate(schema.results)
    )
