"""A client of the C interface, through ctypes, with its signatures read from the shipped header."""

import ctypes
import re
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np

DTYPES = {0: "uint8", 1: "int8", 2: "int16", 3: "int32", 4: "int64", 5: "float16", 6: "float32"}
DTYPES |= {7: "float64", 9: "complex64", 10: "complex128", 11: "bool"}
DTYPE_NUMBERS = {name: number for number, name in DTYPES.items()}
INT64, FLOAT32, FLOAT64, CPU = 4, 6, 7, -1
_VALUE_TYPES = {"int": c_int, "int64_t": c_int64, "double": c_double}


class WrapperError(Exception):
    pass


def prototypes(header):
    """Each function's parameters, as (type, name), with `const` left out."""
    return {
        symbol: [
            (re.sub(r"const| ", "", c_type), name)
            for c_type, name in re.findall(r"([^,]+?[ *])(\w+)(?:, |$)", parameters)
        ]
        for symbol, parameters in re.findall(r"TORCHART_API int (\w+)\((.*)\);", header)
    }


def without_lengths(parameters):
    lists = {f"{name}_len" for c_type, name in parameters if c_type.endswith("*")}
    return [(c_type, name) for c_type, name in parameters if name not in lists]


def array(c_type, values):
    return (c_type * len(values))(*values)


def handles(values):
    return array(c_void_p, values)


class Client:
    def __init__(self, prefix, api):
        self.prefix, self.api = prefix, api
        self.path = prefix / "lib" / f"lib{api}.so"
        self.library = ctypes.CDLL(str(self.path))
        self.prototypes = prototypes((prefix / "include" / f"{api}.h").read_text())
        for symbol, parameters in self.prototypes.items():
            types = [_VALUE_TYPES.get(c_type, c_void_p) for c_type, _ in parameters]
            getattr(self.library, symbol).argtypes = types

    @property
    def myerr(self):
        return c_char_p.in_dll(self.library, "myerr").value.decode()

    def call(self, symbol, *arguments):
        status = getattr(self.library, symbol)(*arguments)
        if status != 0:
            assert status == 1
            message = self.myerr
            self.library.flush_error()
            raise WrapperError(message)

    def get(self, symbol, *arguments):
        """Call a function that has one parameter `result`, wherever that stands."""
        names = [name for _, name in self.prototypes[symbol]]
        position = names.index("result")
        result = _VALUE_TYPES.get(self.prototypes[symbol][position][0][:-1], c_void_p)()
        self.call(symbol, *arguments[:position], byref(result), *arguments[position:])
        return result.value

    def tensor(self, values, dtype=None, requires_grad=False):
        data = np.array(values, dtype, order="C")
        layout = (array(c_int64, data.shape), data.ndim, data.itemsize)
        handle = self.get(
            "at_tensor_of_data", data.ctypes.data, *layout, DTYPE_NUMBERS[data.dtype.name]
        )
        return self.op("set_requires_grad", handle, True) if requires_grad else handle

    def scalar(self, value):
        if isinstance(value, complex):
            return self.get("torchart_scalar_complex", value.real, value.imag)
        makers = {bool: "torchart_scalar_bool", int: "ats_int"}
        return self.get(makers.get(type(value), "ats_float"), value)

    def number(self, scalar):
        kind = np.dtype(DTYPES[self.get("torchart_scalar_type", scalar)]).kind
        if kind in "ib":
            return {"i": int, "b": bool}[kind](self.get("torchart_scalar_to_int", scalar))
        real = self.get("torchart_scalar_real", scalar)
        return real if kind == "f" else complex(real, self.get("torchart_scalar_imaginary", scalar))

    def shape(self, handle):
        sizes = (c_int * self.get("at_dim", handle))()
        self.call("at_shape", handle, sizes)
        return tuple(sizes)

    def numpy(self, handle):
        if not self.get("at_defined", handle):
            return None
        values = np.empty(self.shape(handle), DTYPES[self.get("at_scalar_type", handle)])
        self.call("at_copy_data", handle, values.ctypes.data, values.size, values.itemsize)
        return values

    def op(self, name, *values):
        """Call atg_<name>. Arrays become tensors and numbers scalars. Gives handles."""
        results = (c_void_p * 64)()
        parameters = without_lengths(self.prototypes[f"atg_{name}"][1:])
        arguments = [
            argument
            for (c_type, _), value in zip(parameters, values, strict=True)
            for argument in self._lower(c_type, value)
        ]
        self.call(f"atg_{name}", results, *arguments)
        given = list(results)[: list(results).index(None)]
        return given[0] if len(given) == 1 else given

    def compute(self, name, *values):
        """As `op`, but gives arrays."""
        given = self.op(name, *values)
        return [*map(self.numpy, given)] if isinstance(given, list) else self.numpy(given)

    def aten(self, name, *values):
        """Call aten_<name> with one Python value per schema argument. Gives a list of results."""
        declared = self.prototypes[f"aten_{name}"]
        outputs = [p for p in declared if re.fullmatch(r"result\d*(_len)?", p[1])]
        places = {n: _VALUE_TYPES.get(c_type[:-1], c_void_p)() for c_type, n in outputs}
        lists = {n.removesuffix("_len") for _, n in declared}
        arguments = [*map(byref, places.values())]
        inputs = without_lengths(declared[len(outputs) :])
        for (c_type, parameter), value in zip(inputs, values, strict=True):
            is_list = parameter in lists and ("int", f"{parameter}_len") in declared
            if value is None:
                arguments += [None, -1] if is_list else [None]
            elif c_type[:-1] in _VALUE_TYPES and not is_list:
                arguments.append(byref(_VALUE_TYPES[c_type[:-1]](value)))
            else:
                arguments += self._lower(c_type, value)
        self.call(f"aten_{name}", *arguments)
        return [self._raise(c_type, n, places) for c_type, n in without_lengths(outputs)]

    def _raise(self, c_type, name, places):
        value = places[name].value
        if c_type.endswith("**"):
            element = c_void_p if c_type == "tensor**" else c_int64
            items = list((element * places[f"{name}_len"].value).from_address(value))
            self.call("torchart_free", value)
            return [*map(self.numpy, items)] if c_type == "tensor**" else items
        return {"tensor*": self.numpy, "scalar*": self.number}.get(c_type, lambda same: same)(value)

    def _lower(self, c_type, value):
        if c_type == "tensor":
            return [self.tensor(value) if isinstance(value, np.ndarray) else value]
        if c_type == "scalar":
            return [self.scalar(value)]
        if c_type in ("tensor*", "scalar*"):
            return [handles([self._lower(c_type[:-1], item)[0] for item in value]), len(value)]
        if c_type == "char**":
            return [array(c_char_p, [item.encode() for item in value]), len(value)]
        if c_type[:-1] in _VALUE_TYPES:
            return [array(_VALUE_TYPES[c_type[:-1]], value), len(value)]
        return [value.encode() if isinstance(value, str) else value]


PARAMETER_CALLBACK = ctypes.CFUNCTYPE(None, c_char_p, c_void_p)
