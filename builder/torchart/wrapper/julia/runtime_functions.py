"""Julia's signatures for the runtime's symbols, worked out from their C parameters."""

import re

from torchart.wrapper.interface import RuntimeFunction
from torchart.wrapper.julia.signature import JuliaSignature, usage
from torchart.wrapper.julia.traits import view_traits
from torchart.wrapper.kinds import HANDLES, CParameter

_KINDS = {name: name for name in (*HANDLES, "double", "char")}
_KINDS |= {"int": "int32", "int64_t": "int", "char *": "string", "void *": "pointer"}
# They only read or make something, so one that ran out of memory can be called again.
_REPEATABLE = re.compile(r"\w+_(of_data|vec|copy_data|load|load_multi|copy|(un)?pickle)")
# They may allocate much and cannot be called again, so the collector makes room before them.
_GREEDY = re.compile(r"\w+_(backward|gradients|step|forward_?|module_call|run)")


def runtime_signature(function: RuntimeFunction) -> JuliaSignature:
    slots: list[str] = []
    names, is_count_due = [], False
    for parameter in function.c_parameters:
        if parameter.name in ("result", "results"):
            slots.append(f">{_result_kind(parameter)}")
        elif is_count_due and parameter.type == "int":
            slots.append("#pairs" if parameter.name == "pair_count" else "#")
            is_count_due = False
        else:
            kind = _argument_kind(parameter)
            slots.append(f"{parameter.name}:{kind}:1")
            is_count_due |= kind.endswith("_list")
            # buffers.jl makes that flag itself.
            names += [parameter.name] * (parameter.name != "released")
    traits = ["repeatable"] if _REPEATABLE.fullmatch(function.symbol) else []
    traits += ["greedy"] if _GREEDY.fullmatch(function.symbol) else []
    traits += view_traits(function.symbol)
    doc = f"{usage(function.symbol, names)}\n\n{function.summary}"
    return JuliaSignature(function.symbol, traits, slots, doc)


def _pointee(c_type: str) -> str:
    return re.sub(r"const ?", "", c_type).removesuffix("*").strip()


def _argument_kind(parameter: CParameter) -> str:
    c_type, name = parameter.type, parameter.name
    if c_type == "const char *" and name != "items":
        return "string"
    if c_type.startswith("const ") and c_type != "const void *":
        return f"{_KINDS[_pointee(c_type)]}_list"
    if c_type.endswith(("*", "_callback")):
        return "buffer"
    return "dtype" if name == "dtype" else _KINDS[c_type]


def _result_kind(parameter: CParameter) -> str:
    kind = _KINDS[_pointee(parameter.type)]
    if parameter.name == "results":
        return f"handles:{kind}"
    if parameter.type.startswith("const "):
        return "borrowed_string"
    # An operator's Scalar comes back as a number, but the runtime's stays a handle.
    return "scalar_handle" if kind == "scalar" else kind
