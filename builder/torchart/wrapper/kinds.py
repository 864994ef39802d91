"""The kinds of C parameter and result. The runtime has a reader or a writer of the same name."""

from collections.abc import Mapping
from dataclasses import dataclass

HANDLES = ("tensor", "scalar", "optimizer", "module", "ivalue")


@dataclass(frozen=True)
class CParameter:
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.endswith('*') else ' '}{self.name}"


def prototype(symbol: str, parameters: tuple[CParameter, ...]) -> str:
    return f"int {symbol}({', '.join(map(str, parameters)) or 'void'})"


# The C type of each kind. A list is followed by its length.
PARAMETER_TYPES: Mapping[str, str] = {
    "tensor": "tensor",
    "optional_tensor": "tensor",
    "tensor_or_undefined": "tensor",
    "scalar": "scalar",
    "int": "int64_t",
    "double": "double",
    "bool": "int",
    "dtype": "int",
    "device": "int",
    "string": "const char *",
    "int_list": "const int64_t *",
    "tensor_list": "const tensor *",
    "optional_tensor_list": "const tensor *",
    "index_list": "const tensor *",
}
RESULT_TYPES: Mapping[str, str] = {
    "tensors": "tensor *",
    "out_tensors": "tensor *",
    "list": "tensor *",
    "chunks": "tensor *",
}

# For each kind in an interface: the schema types that it can stand for, and the kind to read then.
_SAME = ""
SCHEMA_TYPES: Mapping[str, Mapping[str, str]] = {
    "tensor": {"Tensor": _SAME, "Tensor?": _SAME},
    "optional_tensor": {"Tensor?": _SAME, "Tensor": "tensor_or_undefined"},
    "scalar": {"Scalar": _SAME, "Scalar?": _SAME},
    "int": {"int": _SAME, "int?": _SAME},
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
_RESERVED = frozenset(HANDLES) | {"default", "signed", "unsigned", "new", "template", "operator"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str

    @property
    def c_parameters(self) -> tuple[CParameter, ...]:
        name = f"{self.name}_" if self.name in _RESERVED else self.name
        value = CParameter(PARAMETER_TYPES[self.kind], name)
        if self.kind.endswith("_list"):
            return value, CParameter("int", f"{self.name}_len")
        return (value,)


@dataclass(frozen=True)
class Result:
    name: str
    kind: str

    @property
    def c_parameters(self) -> tuple[CParameter, ...]:
        return (CParameter(RESULT_TYPES[self.kind], self.name),)
