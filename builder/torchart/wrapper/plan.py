"""Every symbol that the wrapper for one libtorch exports."""

from collections.abc import Mapping
from dataclasses import dataclass

from torchart.errors import InputError
from torchart.libtorch.probe import Libtorch
from torchart.wrapper.aten import bind_schemas
from torchart.wrapper.bindings import Binding
from torchart.wrapper.interface import Interface
from torchart.wrapper.matching import bind_interface
from torchart.wrapper.schemas import SCHEMA_HEADER, Schema, read_schemas, require_schemas_in


@dataclass(frozen=True)
class Plan:
    """`unexported` gives, for each schema that has no aten_* function, the reason."""

    interface: Interface
    schemas: tuple[Schema, ...]
    interface_bindings: tuple[Binding, ...]
    aten_bindings: tuple[Binding, ...]
    unexported: Mapping[str, str]

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self.interface_bindings + self.aten_bindings

    @property
    def symbols(self) -> list[str]:
        runtime = [function.symbol for function in self.interface.runtime]
        return ["myerr", *runtime, *(binding.symbol for binding in self.bindings)]


def plan_wrapper(interface: Interface, libtorch: Libtorch) -> Plan:
    require_schemas_in(libtorch.version.release)
    schemas = read_schemas(libtorch.tree.text(SCHEMA_HEADER))
    if not schemas:
        raise InputError(
            f"{libtorch.source.path} has no operator schemas in {SCHEMA_HEADER}.",
            "Get a whole copy of libtorch.",
        )
    return Plan(interface, schemas, bind_interface(interface, schemas), *bind_schemas(schemas))
