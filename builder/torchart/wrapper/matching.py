"""Finding the schema or the adapter that serves each symbol of an interface."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from torchart.core.resources import load_yaml
from torchart.wrapper.function import WrapperFunction
from torchart.wrapper.interface import DEFINITIONS, Interface, OperatorSymbol
from torchart.wrapper.kinds import SCHEMA_TYPES, Parameter, Result
from torchart.wrapper.schemas import Schema

# What `options` leaves unset beside the dtype and the device.
_OTHER_OPTIONS = frozenset({"layout", "pin_memory"})


@dataclass(frozen=True)
class Adapter:
    """An entry of adapters.yaml."""

    operator: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    function: str | None = None
    needs: Sequence[str] = ()
    always: bool = False


@cache
def load_adapters(interface: str) -> dict[str, Adapter]:
    sections = load_yaml(DEFINITIONS / "adapters.yaml")
    return {
        f"atg_{name}": Adapter(**entry)
        for names, entry in (sections["common"] | sections[interface]).items()
        for name in names.split()
    }


def match_interface(interface: Interface, schemas: Iterable[Schema]) -> tuple[WrapperFunction, ...]:
    overloads: dict[str, list[Schema]] = defaultdict(list)
    for schema in schemas:
        overloads[schema.name].append(schema)
    return tuple(
        replace(_bind(symbol, interface.name, overloads), tensor_count=symbol.tensor_count)
        for symbol in interface.operators
    )


def _bind(
    symbol: OperatorSymbol, interface: str, overloads: Mapping[str, list[Schema]]
) -> WrapperFunction:
    adapter = load_adapters(interface).get(symbol.symbol, Adapter())
    candidates = overloads.get(symbol.operator, [])
    if not adapter.always and (direct := _best_match(symbol, candidates)):
        return direct
    if adapter.function and all(overloads.get(name) for name in adapter.needs):
        result = Result("results", "out_tensors" if symbol.is_out else "tensors")
        return WrapperFunction(
            symbol.symbol, (result,), symbol.parameters, adapter=adapter.function
        )
    if adapter.operator or adapter.rename:
        names = adapter.rename
        parameters = tuple(replace(p, name=names.get(p.name, p.name)) for p in symbol.parameters)
        successors = overloads.get(adapter.operator or symbol.operator, [])
        if renamed := _best_match(replace(symbol, parameters=parameters), successors):
            return replace(renamed, is_renamed=True)
    reason = _why_unavailable(symbol, candidates)
    return WrapperFunction(symbol.symbol, (_result(symbol),), symbol.parameters, reason=reason)


def _best_match(symbol: OperatorSymbol, candidates: Iterable[Schema]) -> WrapperFunction | None:
    """Return the overload that fits and leaves the fewest arguments to their defaults."""
    for schema in sorted(candidates, key=lambda schema: len(schema.arguments)):
        if schema.is_out != symbol.is_out or not _results_fit(symbol, schema):
            continue
        if (parameters := _parameters_for(symbol, schema)) is not None:
            return WrapperFunction(symbol.symbol, (_result(symbol),), parameters, schema)
    return None


def _parameters_for(symbol: OperatorSymbol, schema: Schema) -> tuple[Parameter, ...] | None:
    # The interfaces spell some of the schemas' capitals small: `n` for `N`.
    unused = {argument.name.lower(): argument for argument in schema.arguments}
    if len(unused) != len(schema.arguments):
        return None
    parameters = []
    for parameter in symbol.parameters:
        argument = unused.pop(parameter.name.lower(), None)
        if argument is None or argument.type not in SCHEMA_TYPES[parameter.kind]:
            return None
        kind = SCHEMA_TYPES[parameter.kind][argument.type] or parameter.kind
        parameters.append(Parameter(argument.name, kind))
    if symbol.takes_options and not all(unused.pop(name, None) for name in _OTHER_OPTIONS):
        return None
    return None if any(left.default is None for left in unused.values()) else tuple(parameters)


def _results_fit(symbol: OperatorSymbol, schema: Schema) -> bool:
    wanted = ["Tensor"] * symbol.tensor_count if symbol.tensor_count else ["Tensor[]"]
    return [result.type for result in schema.results] == wanted


def _result(symbol: OperatorSymbol) -> Result:
    return Result("results", "tensors" if symbol.tensor_count else symbol.results)


def _why_unavailable(symbol: OperatorSymbol, candidates: Sequence[Schema]) -> str:
    if not candidates:
        return f"this libtorch has no operator {symbol.operator}"
    same_form = [schema.text for schema in candidates if schema.is_out == symbol.is_out]
    if not same_form:
        form = "writes into given tensors" if symbol.is_out else "returns new tensors"
        return f"this libtorch has no overload of {symbol.operator} that {form}"
    return f"the operator's signature has changed to {' or '.join(same_form)}"
