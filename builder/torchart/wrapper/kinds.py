"""The kinds of C parameter and result. The runtime has a reader or a writer of the same name."""

from collections.abc import Mapping
from dataclasses import dataclass

HANDLES = (
    "tensor",
    "scalar",
    "optimizer",
    "module",
    "ivalue",
    "generator",
    "aot_model",
    "op_graph",
)


@dataclass(frozen=True)
class CParameter:
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.endswith('*') else ' '}{self.name}"


def prototype(symbol: str, parameters: tuple[CParameter, ...]) -> str:
    return f"int {symbol}({', '.join(map(str, parameters)) or 'void'})"


@dataclass(frozen=True)
class Kind:
    """One kind of parameter or result.

    `schema_type` is the type for which an aten_* function uses the kind, if any does.
    """

    c_type: str
    schema_type: str | None = None


# A list is followed by its length.
PARAMETER_KINDS: Mapping[str, Kind] = {
    "tensor": Kind("tensor", "Tensor"),
    "optional_tensor": Kind("tensor", "Tensor?"),
    "tensor_or_undefined": Kind("tensor"),
    "storage": Kind("tensor", "Storage"),
    "scalar": Kind("scalar", "Scalar"),
    "optional_scalar": Kind("scalar", "Scalar?"),
    "optional_generator": Kind("generator", "Generator?"),
    "int": Kind("int64_t", "int"),
    "optional_int": Kind("const int64_t *", "int?"),
    "double": Kind("double", "float"),
    "optional_double": Kind("const double *", "float?"),
    "bool": Kind("int", "bool"),
    "optional_bool": Kind("const int *", "bool?"),
    "dtype": Kind("int", "ScalarType"),
    "optional_dtype": Kind("const int *", "ScalarType?"),
    "layout": Kind("int", "Layout"),
    "optional_layout": Kind("const int *", "Layout?"),
    "memory_format": Kind("int", "MemoryFormat"),
    "optional_memory_format": Kind("const int *", "MemoryFormat?"),
    "device": Kind("int"),
    "device_name": Kind("const char *", "Device"),
    "optional_device_name": Kind("const char *", "Device?"),
    "string": Kind("const char *", "str"),
    "optional_string": Kind("const char *", "str?"),
    "dimname": Kind("const char *", "Dimname"),
    "int_list": Kind("const int64_t *", "int[]"),
    "int_list_or_none": Kind("const int64_t *", "int[]?"),
    "double_list": Kind("const double *", "float[]"),
    "double_list_or_none": Kind("const double *", "float[]?"),
    "bool_list": Kind("const int *", "bool[]"),
    "tensor_list": Kind("const tensor *", "Tensor[]"),
    "optional_tensor_list": Kind("const tensor *", "Tensor?[]"),
    "index_list": Kind("const tensor *"),
    "scalar_list": Kind("const scalar *", "Scalar[]"),
    "string_list": Kind("const char *const *", "str[]"),
    "dimname_list": Kind("const char *const *", "Dimname[]"),
    "dimname_list_or_none": Kind("const char *const *", "Dimname[]?"),
}
RESULT_KINDS: Mapping[str, Kind] = {
    "tensor": Kind("tensor *", "Tensor"),
    "scalar": Kind("scalar *", "Scalar"),
    "int": Kind("int64_t *", "int"),
    "double": Kind("double *", "float"),
    "bool": Kind("int *", "bool"),
    "dtype": Kind("int *", "ScalarType"),
    "qscheme": Kind("int *", "QScheme"),
    "tensor_list": Kind("tensor **", "Tensor[]"),
    "int_list": Kind("int64_t **", "int[]"),
    # Torch.jl's symbols put all their results into one buffer.
    "tensors": Kind("tensor *"),
    "out_tensors": Kind("tensor *"),
    "list": Kind("tensor *"),
    "chunks": Kind("tensor *"),
}

# For each kind in an interface: the schema types that it can stand for, and the kind to read then.
_SAME = ""
SCHEMA_TYPES: Mapping[str, Mapping[str, str]] = {
    "tensor": {"Tensor": _SAME, "Tensor?": _SAME},
    "optional_tensor": {"Tensor?": _SAME, "Tensor": "tensor_or_undefined"},
    "scalar": {"Scalar": _SAME, "Scalar?": _SAME},
    "int": {"int": _SAME, "int?": _SAME, "Scalar?": _SAME},
    "double": {"float": _SAME, "float?": _SAME},
    "bool": {"bool": _SAME, "bool?": _SAME},
    "dtype": {"ScalarType": _SAME, "ScalarType?": _SAME},
    "device": {"Device": _SAME, "Device?": _SAME},
    "string": {"str": _SAME, "str?": _SAME},
    "int_list": {"int[]": _SAME, "int[]?": _SAME},
    "tensor_list": {"Tensor[]": _SAME, "Tensor?[]": "index_list"},
    "optional_tensor_list": {"Tensor?[]": _SAME},
}

# Names that C, C++ or the header has taken.
_RESERVED = frozenset(
    {*HANDLES, "result", "results", "default", "signed", "unsigned", "new", "template", "operator"}
)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str

    @property
    def is_list(self) -> bool:
        return "_list" in self.kind

    @property
    def c_parameters(self) -> tuple[CParameter, ...]:
        name = f"{self.name}_" if self.name in _RESERVED else self.name
        value = CParameter(PARAMETER_KINDS[self.kind].c_type, name)
        return (value, CParameter("int", f"{self.name}_len")) if self.is_list else (value,)


@dataclass(frozen=True)
class Result:
    name: str
    kind: str

    @property
    def c_parameters(self) -> tuple[CParameter, ...]:
        place = CParameter(RESULT_KINDS[self.kind].c_type, self.name)
        length = CParameter("int64_t *", f"{self.name}_len")
        return (place, length) if self.kind.endswith("_list") else (place,)
