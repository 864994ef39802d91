"""The C interfaces that Torch.jl calls, read from interfaces/."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from torchart.core.resources import load_yaml
from torchart.wrapper.kinds import CParameter, Parameter, prototype

DEFINITIONS = Path(__file__).with_name("interfaces")

_OPERATOR_LINE = re.compile(
    r"(?P<symbol>\w+)(?: = (?P<operator>\w+))?\((?P<parameters>.*)\)"
    r"(?: -> (?P<results>\w+))?(?P<called> !)?"
)


@dataclass(frozen=True)
class RuntimeFunction:
    symbol: str
    c_parameters: tuple[CParameter, ...]
    summary: str
    # Every interface has it, with this signature and meaning.
    is_common: bool = True

    @property
    def prototype(self) -> str:
        return prototype(self.symbol, self.c_parameters)


@dataclass(frozen=True)
class OperatorSymbol:
    """One operator symbol of an interface. `results` is a number of tensors, `list` or `chunks`."""

    symbol: str
    operator: str
    is_out: bool
    parameters: tuple[Parameter, ...]
    results: str
    takes_options: bool
    called_by_torch_jl: bool

    @property
    def tensor_count(self) -> int | None:
        return int(self.results) if self.results.isdigit() else None


@dataclass(frozen=True)
class Interface:
    name: str
    artifact: str
    runtime: tuple[RuntimeFunction, ...]
    operators: tuple[OperatorSymbol, ...]
    bindings_uuid: str = ""

    @property
    def symbols_of_torch_jl(self) -> frozenset[str]:
        """What any wrapper with this interface exports, whoever wrote it."""
        runtime = (f.symbol for f in self.runtime if not f.symbol.startswith("torchart_"))
        return frozenset({"myerr", *runtime, *(operator.symbol for operator in self.operators)})


@cache
def artifact_names() -> dict[str, str]:
    """Return the artifact that each interface goes into."""
    interfaces = load_yaml(DEFINITIONS / "interfaces.yaml")["interfaces"]
    return {name: interface["artifact"] for name, interface in interfaces.items()}


@cache
def load_interface(name: str) -> Interface:
    data = load_yaml(DEFINITIONS / "interfaces.yaml")
    own = data["interfaces"][name]
    lines = (DEFINITIONS / f"{name}.operators").read_text("utf-8").splitlines()
    return Interface(
        name=name,
        artifact=own["artifact"],
        runtime=(
            *(_function(name, text, True) for name, text in data["common"].items()),
            *(_function(name, text, False) for name, text in own["runtime"].items()),
        ),
        operators=tuple(_operator(line) for line in lines if not line.startswith("#")),
        bindings_uuid=own["bindings_uuid"],
    )


def _function(signature: str, summary: str, is_common: bool) -> RuntimeFunction:
    symbol, parameters = signature.removesuffix(")").split("(")
    declared = re.findall(r"([^,]+?)(\w+)(?:, |$)", parameters)
    return RuntimeFunction(
        symbol,
        tuple(CParameter(c_type.strip(), name) for c_type, name in declared),
        summary,
        is_common,
    )


def _operator(line: str) -> OperatorSymbol:
    match = _OPERATOR_LINE.fullmatch(line)
    if match is None:
        raise ValueError(f"not an operator line: {line}")
    declared = re.findall(r"(\w+)(?:: (\w+))?", match["parameters"])
    parameters = []
    for name, kind in declared:
        if kind == "options":
            parameters += [Parameter("dtype", "dtype"), Parameter("device", "device")]
        else:
            parameters.append(Parameter(name, kind or "tensor"))
    operator = match["operator"] or match["symbol"]
    return OperatorSymbol(
        symbol=f"atg_{match['symbol']}",
        operator=operator.removesuffix("_out"),
        is_out=operator.endswith("_out"),
        parameters=tuple(parameters),
        results=match["results"] or "1",
        takes_options=any(kind == "options" for _, kind in declared),
        called_by_torch_jl=bool(match["called"]),
    )
