"""Run under PyTorch: records ATen calls on OpInfo's sample inputs, with PyTorch's results.

oracle.py SYMBOLS.json OUT.pickle SAMPLES, where 0 samples means all of them.
"""

import itertools
import json
import pickle
import random
import re
import resource
import sys
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import torch
from torch.testing._internal import common_methods_invocations as opinfo
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from support.client import DTYPE_NUMBERS

# Each operator gets the first two that it supports.
DTYPES = (torch.float32, torch.int64, torch.complex64, torch.bool, torch.float64)
LARGEST = 20_000
MOST_DIMENSIONS = 32  # Of a NumPy array.
ENUMS = {torch.strided: 0, torch.contiguous_format: 0, torch.preserve_format: 1}
ENUMS |= {torch.channels_last: 2, torch.channels_last_3d: 3}
ENUMS |= {getattr(torch, name): number for name, number in DTYPE_NUMBERS.items()}
NUMBERS = (bool, int, float, complex)
KINDS = {"tensor": torch.Tensor, "optional_tensor": torch.Tensor | None, "string": str}
KINDS |= {"scalar": NUMBERS, "int": int, "double": (int, float), "bool": bool}
KINDS |= {"dtype": torch.dtype, "device": torch.device}
# What to give Torch.jl's symbols, which cannot say None, where the sample left it open.
STAND_INS = {"dtype": torch.float64, "device": torch.device("cpu"), "int": 2, "double": 0.25}
STAND_INS |= {"scalar": 0.5, "bool": False}


class UnfitError(Exception):
    """A value that the replay cannot hold."""


def plain(value):
    if isinstance(value, torch.Tensor):
        is_dense = value.layout == torch.strided and value.is_cpu and not value.is_nested
        is_small = is_dense and value.numel() <= LARGEST and value.dim() <= MOST_DIMENSIONS
        if not is_small or value.dtype not in ENUMS:
            raise UnfitError
        return fresh(value).numpy()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, torch.device):
        return str(value)
    if value is None or isinstance(value, (*NUMBERS, str)):
        return value
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format) and value in ENUMS:
        return ENUMS[value]
    raise UnfitError


def fresh(value):
    """A row-major copy, as the replay will make one."""
    if not isinstance(value, torch.Tensor):
        return value
    return torch.empty(value.shape, dtype=value.dtype).copy_(value.detach())


class Recorder(TorchDispatchMode):
    """In inference mode it also sees composite operators, and then what they decompose into."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func.namespace == "aten":
            names = [argument.name for argument in func._schema.arguments]
            with suppress(UnfitError):
                plain([*args, *kwargs.values()])
                named = dict(zip(names, args, strict=False)) | kwargs
                self.calls.append((func.overloadpacket.__name__, tree_map(fresh, named)))
        if torch.is_inference_mode_enabled() and func._can_decompose():
            with self:
                return func.decompose(*args, **kwargs)
        return func(*args, **kwargs)


def record(operator, sample):
    recorder = Recorder()
    with suppress(Exception), recorder:
        result = operator(sample.input, *sample.args, **sample.kwargs)
        outputs = [
            t for t in tree_leaves(result) if isinstance(t, torch.Tensor) and t.requires_grad
        ]
        torch.autograd.backward(outputs, [torch.ones_like(output) for output in outputs])
    with suppress(Exception), torch.inference_mode(), recorder:
        operator(*tree_map(fresh, (sample.input, *sample.args)), **sample.kwargs)
    return recorder.calls


def samples_of(operator, limit):
    supported = operator.supported_dtypes("cpu")
    dtypes = [dtype for dtype in DTYPES if dtype in supported][:2]
    for dtype in dtypes:
        torch.manual_seed(0)
        wants_gradient = operator.supports_autograd and dtype.is_floating_point
        with suppress(Exception):
            samples = list(operator.sample_inputs("cpu", dtype, requires_grad=wants_gradient))
            random.Random(0).shuffle(samples)
            yield from samples[: limit or None]
    with suppress(Exception):
        errors = operator.error_inputs("cpu") if operator.error_inputs_func else ()
        yield from (error.sample_input for error in itertools.islice(errors, limit or None))


def outcome(function, arguments):
    torch.manual_seed(0)
    try:
        return function(**tree_map(fresh, arguments)), None
    except Exception as error:
        return None, str(error)


def fits(kind, value):
    if kind.endswith("_list"):
        element = kind.removesuffix("_list")
        return isinstance(value, list | tuple) and all(fits(element, item) for item in value)
    return isinstance(value, KINDS[kind]) and (kind != "int" or not isinstance(value, bool))


def accepts(argument, value):
    """Leaves out numbers given for tensors: PyTorch wraps them in a way that C cannot."""
    spelled = str(argument.real_type)
    if value is None:
        return spelled.startswith("Optional")
    leaves = [leaf for leaf in tree_leaves(value) if leaf is not None]
    if any(isinstance(leaf, torch.Tensor) != ("Tensor" in spelled) for leaf in leaves):
        return False
    if "int" in spelled.lower() and not all(type(leaf) is int for leaf in leaves):
        return False
    return isinstance(value, list | tuple) == ("List" in spelled)


class Oracle:
    def __init__(self, symbols, limit, stream):
        self.aten, self.limit, self.stream = set(symbols["aten"]), limit, stream
        self.successes, self.failures = Counter(), Counter()
        self.atg, self.seen = defaultdict(list), set()
        for symbol in symbols["atg"]:
            self.atg[symbol["operator"]].append(symbol)

    def wants(self, key):
        return not self.limit or self.successes[key] < self.limit

    def write(self, key, arguments, result, error):
        # Such a call never got past Python's argument parsing, or past the limit on memory.
        if re.search("Declaration:|match any schema|can't allocate", error or ""):
            return
        counts = self.successes if error is None else self.failures
        if self.limit and counts[key] >= self.limit:
            return
        with suppress(UnfitError):
            results = list(result) if isinstance(result, tuple) else [result]
            pickle.dump((*key, plain(arguments), plain(results), error), self.stream)
            counts[key] += 1

    def take(self, name, named):
        """One recorded call also serves the operator's other overloads, and its in-place twin.

        A call that differs from an earlier one only in its tensors' values is left out.
        """
        likeness = (name, repr(tree_map(outline, named)))
        if likeness in self.seen:
            return
        self.seen.add(likeness)
        base = name if name.endswith("__") else name.removesuffix("_")
        for relative in (base, f"{base}_", f"{base}_copy"):
            packet = getattr(torch.ops.aten, relative, None)
            if packet is None:
                continue
            overloads = [getattr(packet, overload) for overload in packet.overloads()]
            self.through_aten(overloads, named)
            for symbol in self.atg[relative]:
                self.through_atg(packet, overloads, symbol, named)

    def through_aten(self, overloads, named):
        results = None
        for overload in sorted(overloads, key=lambda o: any(a.is_out for a in o._schema.arguments)):
            schema = overload._schema
            symbol = "_".join(filter(None, ("aten", schema.name[6:], schema.overload_name)))
            inputs = [argument for argument in schema.arguments if not argument.is_out]
            given = {a.name: named.get(a.name, a.default_value) for a in inputs}
            is_known = symbol in self.aten and named.keys() <= {a.name for a in schema.arguments}
            if not is_known or not all(a.name in named or a.has_default_value() for a in inputs):
                continue
            if not all(a.name not in named or accepts(a, named[a.name]) for a in inputs):
                continue
            outs = [argument.name for argument in schema.arguments if argument.is_out]
            if not self.wants((None, symbol)) or (outs and len(outs) != len(results or ())):
                continue
            targets = dict(
                zip(outs, tree_map(torch.zeros_like, results if outs else ()), strict=True)
            )
            passed = {name: named[name] for name in given if name in named} | targets
            result, error = outcome(overload, passed)
            self.write((None, symbol), [*(given | targets).values()], result, error)
            if not outs and error is None and results is None:
                results = as_tensors(result)

    def through_atg(self, packet, overloads, symbol, named):
        """PyTorch chooses the overload from the names, independently of torchart's choice."""
        key, outs = (symbol["api"], symbol["symbol"]), symbol["outs"]
        if not self.wants(key):
            return
        arguments = [argument for overload in overloads for argument in overload._schema.arguments]
        spelling = {argument.name.lower(): argument.name for argument in arguments}
        defaults = {a.name: a.default_value for a in arguments if a.has_default_value()}
        integers = {a.name for a in arguments if isinstance(a.type, torch.IntType)}
        given = {}
        for name, kind in symbol["parameters"][outs:]:
            name = spelling[name.lower()]
            value = named.get(name, defaults.get(name))
            if value is None and (name in named or name in defaults):
                value = STAND_INS.get(kind)
            # Python would make an int of such a tensor, and call another overload.
            is_flag = isinstance(value, torch.Tensor) and outline(value) == (torch.bool, ())
            if not fits(kind, value) or (is_flag and name in integers):
                return
            given[name] = value
        extra = {"layout": None, "pin_memory": None} if symbol["options"] else {}
        result, error = outcome(packet, given | extra)
        if outs and (results := as_tensors(result)) and len(results) == outs:
            names = [spelling[name.lower()] for name, _ in symbol["parameters"][:outs]]
            given = dict(zip(names, map(torch.zeros_like, results), strict=True)) | given
            result, error = outcome(packet, given)
        elif outs:
            return
        values = [-1 if isinstance(value, torch.device) else value for value in given.values()]
        self.write(key, values, tuple(result) if isinstance(result, list) else result, error)


def outline(value):
    return (value.dtype, value.shape) if isinstance(value, torch.Tensor) else value


def as_tensors(result):
    results = result if isinstance(result, tuple) else (result,)
    leaves = tree_leaves(results)
    with suppress(UnfitError):
        plain(leaves)
        return results if all(isinstance(leaf, torch.Tensor) for leaf in leaves) else None
    return None


def main(symbols, out, limit):
    warnings.simplefilter("ignore")
    # An overload that ignores one argument, such as arange's start, can ask for gigabytes.
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    foreach = [name for name in dir(opinfo) if re.fullmatch(r"foreach_\w+_op_db", name)]
    operators = itertools.chain(opinfo.op_db, *(getattr(opinfo, name) for name in foreach))
    with Path(out).open("wb") as stream:
        oracle = Oracle(json.loads(Path(symbols).read_text()), int(limit), stream)
        for operator in operators:
            for sample in samples_of(operator, oracle.limit):
                for name, named in record(operator, sample):
                    oracle.take(name, named)


if __name__ == "__main__":
    main(*sys.argv[1:])
