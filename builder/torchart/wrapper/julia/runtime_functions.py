"""Julia functions for the runtime's symbols, worked out from their C parameters."""

from torchart.wrapper.interface import RuntimeFunction
from torchart.wrapper.julia.calls import HANDLE_TYPES, NUMBER_TYPES, JuliaFunction, pointee
from torchart.wrapper.kinds import CParameter

# For each function that takes the caller's memory, the check of buffers.jl that it goes through.
_CHECKED = {
    "get_last_error": "_room(UInt8, buffer, 4096)",
    "at_tensor_of_data": "_values(data, dtype, _element_count(_sizes_items.items), element_size)",
    "at_copy_data": "_values(buffer, at_scalar_type(self), count, element_size)",
    "at_shape": "_room(Cint, buffer, at_dim(self))",
    "at_stride": "_room(Cint, buffer, at_dim(self))",
    "ati_to_bool_list": "_room(eltype(buffer) === Bool ? Bool : UInt8, buffer, count)",
    "ati_to_int_list": "_room(Int64, buffer, count)",
    "ati_to_double_list": "_room(Float64, buffer, count)",
    "torchart_free": "_address(memory)",
    "torchart_from_dlpack": "_address(managed)",
}
# Those that are written by hand, with their Julia parameters.
_BY_HAND = {
    "at_load_callback": ("path, callback", "foreach(pair -> callback(pair...), _parameters(path))"),
    "at_from_blob": ("data, sizes, strides, device", "_blob(data, sizes, strides, device)"),
    "torchart_tensor_over": ("data, sizes, strides, dtype", "_view(data, sizes, strides, dtype)"),
}


def runtime_function(function: RuntimeFunction) -> JuliaFunction:
    julia = JuliaFunction(function.symbol, function.summary)
    parameters = function.c_parameters
    if function.symbol.endswith("_free") and parameters[0].type in HANDLE_TYPES:
        julia.positional.append(f"self::{HANDLE_TYPES[parameters[0].type]}")
        julia.delegate = "_free(self)"
    elif function.symbol in _BY_HAND:
        signature, julia.delegate = _BY_HAND[function.symbol]
        julia.positional.append(signature)
    else:
        _translate(julia, parameters)
    return julia


def _translate(julia: JuliaFunction, parameters: tuple[CParameter, ...]) -> None:
    """Give the Julia function the C function's parameters.

    A count that follows input lists is taken from them, and `results` gets that many slots.
    """
    uncounted: list[str] = []
    checks: list[str] = []
    count = ""
    for parameter in parameters:
        c_type, name = parameter.type, parameter.name
        if name == "result":
            _result(julia, c_type)
        elif name == "results":
            julia.give("Ptr{_Pointer}", "_results")
            julia.results.append(f"map({HANDLE_TYPES[pointee(c_type)]}, _results)")
        elif uncounted and c_type == "int":
            count = f"{'_pairs' if name == 'pair_count' else '_count'}({', '.join(uncounted)})"
            julia.give("Cint", count)
            uncounted = []
        else:
            julia.positional.append(name)
            if _is_input_list(parameter):
                uncounted.append(julia.give_list(c_type, name))
            elif c_type.endswith("*") and c_type != "const char *":
                checks.append(_CHECKED[julia.name])
                julia.give("_Pointer", name)
            else:
                julia.give_value(c_type, f"_dtype({name})" if name == "dtype" else name)
                count = {"count": name, "pair_count": f"2 * {name}"}.get(name, count)
    julia.before += checks
    if any(parameter.name == "results" for parameter in parameters):
        julia.before.append(f"_results = fill(C_NULL, {count})")


def _is_input_list(parameter: CParameter) -> bool:
    if parameter.type == "const char *":
        return parameter.name == "items"
    return parameter.type.startswith("const ") and parameter.type != "const void *"


def _result(julia: JuliaFunction, c_type: str) -> None:
    held = pointee(c_type)
    if held in NUMBER_TYPES:
        julia.results.append(julia.receive("result", NUMBER_TYPES[held]))
    elif held in HANDLE_TYPES:
        julia.results.append(f"{HANDLE_TYPES[held]}({julia.receive('result', '_Pointer')})")
    elif c_type == "void **":
        julia.results.append(julia.receive("result", "_Pointer"))
    elif c_type.startswith("const "):
        julia.results.append(f"unsafe_string({julia.receive('result', 'Cstring')})")
    else:
        julia.results.append(f"_take_string({julia.receive('result', '_Pointer')})")
