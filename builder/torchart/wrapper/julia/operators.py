"""Julia functions for the operator symbols."""

import ast

from torchart.core.resources import julia_string
from torchart.wrapper.aten import aten_symbol
from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.julia.calls import NUMBER_TYPES, JuliaFunction, julia_name, pointee
from torchart.wrapper.kinds import PARAMETER_KINDS, Parameter, Result
from torchart.wrapper.schemas import Schema, Value

# The schemas' names for constants, as libtorch numbers them.
_CONSTANTS = {
    **{"None": "nothing", "True": "true", "False": "false"},
    **{"Mean": "1", "long": "4", "float": "6", "strided": "0", "contiguous_format": "0"},
}


def operator_function(operator: WrapperFunction) -> JuliaFunction:
    julia = JuliaFunction(operator.symbol, f"    {operator.summary}")
    schema = operator.schema
    if schema and operator.symbol == aten_symbol(schema):
        for result in operator.results:
            _typed_result(julia, result)
        for parameter, argument in zip(operator.parameters, schema.arguments, strict=True):
            _declare(julia, argument)
            _pass(julia, parameter, argument.length)
        return julia
    julia.positional += [julia_name(parameter.name) for parameter in operator.parameters]
    if schema and operator.tensor_count is None:
        # No buffer is sure to be long enough for the list, so the aten_* twin allocates it.
        julia.delegate = _call_of_twin(operator, schema)
        return julia
    results = julia.receive_handles(str(operator.tensor_count or 1))
    julia.results += [f"Tensor({results}[{i + 1}])" for i in range(operator.tensor_count or 0)]
    for parameter in operator.parameters:
        _pass(julia, parameter)
    return julia


def _declare(julia: JuliaFunction, argument: Value) -> None:
    default = _default(argument)
    declared = julia_name(argument.name) + ("" if default is None else f"={default}")
    (julia.keywords if argument.is_keyword else julia.positional).append(declared)


def _default(argument: Value) -> str | None:
    text = argument.default
    if text and text[0] in "\"'":
        return julia_string(ast.literal_eval(text))
    return text and _CONSTANTS.get(text, text)


def _pass(julia: JuliaFunction, parameter: Parameter, repeats: int | None = None) -> None:
    c_type, name = PARAMETER_KINDS[parameter.kind].c_type, julia_name(parameter.name)
    if parameter.is_list:
        julia.give("Cint", f"_count({julia.give_list(c_type, name, repeats)})")
    elif pointee(c_type) in ("int", "int64_t", "double") and c_type.endswith("*"):
        julia.give("_Pointer", f"_optional({NUMBER_TYPES[pointee(c_type)]}, {name})")
    else:
        julia.give_value(c_type, f"_dtype({name})" if parameter.kind == "dtype" else name)


def _typed_result(julia: JuliaFunction, result: Result) -> None:
    held = pointee(result.c_parameters[0].type)
    value = julia.receive(result.name, NUMBER_TYPES.get(held, "_Pointer"))
    if result.kind.endswith("_list"):
        element = "Tensor" if result.kind == "tensor_list" else "Int64"
        value = f"_take_list({element}, {value}, {julia.receive(f'{result.name}_len', 'Int64')})"
    form = {"tensor": "Tensor({})", "scalar": "_number(Scalar({}))", "bool": "{} != 0"}
    julia.results.append(form.get(result.kind, "{}").format(value))


def _call_of_twin(operator: WrapperFunction, schema: Schema) -> str:
    given = {parameter.name for parameter in operator.parameters}
    arguments = []
    for argument in schema.arguments:
        name = julia_name(argument.name)
        value = name if argument.name in given else _default(argument) or "nothing"
        arguments.append(f"{name}={value}" if argument.is_keyword else value)
    return f"{aten_symbol(schema)}({', '.join(arguments)})"
