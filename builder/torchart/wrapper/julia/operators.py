"""Julia's signatures for the operator symbols."""

import ast
import json
from collections.abc import Iterator

from torchart.wrapper.aten import aten_symbol
from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.julia.signature import JuliaSignature, julia_name, usage
from torchart.wrapper.julia.traits import view_traits
from torchart.wrapper.kinds import Parameter
from torchart.wrapper.schemas import Value

# The schemas' names for constants, as libtorch numbers them.
_CONSTANTS = {
    **{"None": "nothing", "True": "true", "False": "false"},
    **{"Mean": "1", "long": "4", "float": "6", "strided": "0", "contiguous_format": "0"},
}


def operator_signature(operator: WrapperFunction) -> JuliaSignature:
    schema, symbol = operator.schema, operator.symbol
    traits = ["keywords", *["repeatable"] * _changes_nothing(operator)]
    names = (schema.full_name, schema.name) if schema else (symbol.removeprefix("atg_"),)
    traits += view_traits(*names)
    if schema and symbol == aten_symbol(schema):
        results, arguments = [f">{result.kind}" for result in operator.results], schema.arguments
    else:
        results = [f">tensors:{operator.tensor_count or 0}"]
        arguments = tuple(Value(parameter.name, "") for parameter in operator.parameters)
        if schema and operator.tensor_count is None:
            # No buffer is sure to be long enough for the list, so the aten_* twin allocates it.
            results = [f">twin:{aten_symbol(schema)}"]
    pairs = zip(operator.parameters, arguments, strict=True)
    slots = [slot for pair in pairs for slot in _slots(*pair)]
    shown = [
        [julia_name(each.name) + _default(each) for each in arguments if each.is_keyword == wanted]
        for wanted in (False, True)
    ]
    summary = f"`{operator.summary}`" if schema else operator.summary
    doc = f"{usage(symbol, *shown)}\n\n{summary}"
    return JuliaSignature(symbol, traits, [*results, *slots], doc)


def _changes_nothing(operator: WrapperFunction) -> bool:
    """Tell whether a call that ran out of memory can be made again."""
    # The normalizations update their statistics, though their schemas do not say so.
    if any(parameter.name == "running_mean" for parameter in operator.parameters):
        return False
    if operator.schema:
        return not any(argument.is_mutated for argument in operator.schema.arguments)
    return not operator.symbol.rstrip("0123456789").endswith(("_", "_out"))


def _slots(parameter: Parameter, argument: Value) -> Iterator[str]:
    name = "*" * argument.is_keyword + julia_name(argument.name)
    yield f"{name}:{parameter.kind}:{argument.length or 1}{_default(argument)}"
    if parameter.is_list:
        yield "#"


def _default(argument: Value) -> str:
    text = argument.default
    if text and text[0] in "\"'":
        return f"={json.dumps(ast.literal_eval(text))}"
    return f"={_CONSTANTS.get(text, text)}" if text else ""
