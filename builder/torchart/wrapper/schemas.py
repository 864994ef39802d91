"""Reading operator schemas, such as `aten::add.Tensor(Tensor self, Tensor other) -> Tensor`."""

import json
import re
from dataclasses import dataclass

from torchart.core.errors import InputError

OLDEST_RELEASE = (1, 10)
SCHEMA_HEADER = "include/ATen/RegistrationDeclarations.h"

_SCHEMA = re.compile(
    r"aten::(?P<name>\w+)(?:\.(?P<overload>\w+))?\((?P<arguments>.*)\) -> (?P<results>.+)", re.ASCII
)
_VALUE = re.compile(
    r"(?P<base>\w+)(?P<alias>\([^()]*\))?(?P<shape>(?:\?|\[\d*\])*)"
    r"(?: (?P<name>[A-Za-z_]\w*))?(?:=(?P<default>.+))?",
    re.ASCII,
)
# Up to the next comma that is outside brackets and quotes.
_ITEM = re.compile(
    r"""(?:[^,()\[\]"']|\([^()]*\)|\[[^\[\]]*\]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')+"""
)
# A symbolic value is, for an eager call, the plain one.
_PLAIN_TYPES = {"SymInt": "int", "SymBool": "bool", "SymFloat": "float", "DeviceIndex": "int"}


@dataclass(frozen=True)
class Value:
    """An argument or a result. `type` has no alias mark or list length: `Tensor`, `int[]?`."""

    name: str
    type: str
    default: str | None = None
    is_mutated: bool = False
    is_keyword: bool = False
    # Of a list such as int[2], where one number may stand for all.
    length: int | None = None

    @property
    def is_out(self) -> bool:
        return self.is_mutated and self.is_keyword


@dataclass(frozen=True)
class Schema:
    text: str
    name: str
    overload: str
    arguments: tuple[Value, ...]
    results: tuple[Value, ...]

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def is_out(self) -> bool:
        return any(argument.is_out for argument in self.arguments)


def parse_schema(text: str) -> Schema:
    match = _SCHEMA.fullmatch(text)
    if match is None:
        raise _unreadable(text)
    arguments = []
    is_keyword = False
    for item in _items(match["arguments"], text):
        if item == "*":
            is_keyword = True
        else:
            arguments.append(_value(item, text, is_keyword))
    if not all(argument.name for argument in arguments):
        raise _unreadable(text)
    results = match["results"]
    items = _items(results[1:-1] if results[0] + results[-1] == "()" else results, text)
    return Schema(
        text=text.removeprefix("aten::"),
        name=match["name"],
        overload=match["overload"] or "",
        arguments=tuple(arguments),
        results=tuple(_value(item, text) for item in items),
    )


def read_schemas(header: str) -> tuple[Schema, ...]:
    """Read the schemas from RegistrationDeclarations.h, where each line ends in a JSON comment."""
    schemas = []
    for comment in re.findall(r'// (\{"schema".*)', header):
        try:
            text = str(json.loads(comment)["schema"])
        except ValueError as error:
            raise _unreadable(comment) from error
        schemas.append(parse_schema(text))
    return tuple(schemas)


def _items(text: str, schema: str) -> list[str]:
    items = _ITEM.findall(text)
    if ",".join(items) != text:
        raise _unreadable(schema)
    return [item.strip() for item in items]


def _value(item: str, schema: str, is_keyword: bool = False) -> Value:
    match = _VALUE.fullmatch(item)
    if match is None:
        raise _unreadable(schema)
    length = re.search(r"\d+", match["shape"])
    return Value(
        name=match["name"] or "",
        type=_PLAIN_TYPES.get(match["base"], match["base"]) + re.sub(r"\d", "", match["shape"]),
        default=match["default"],
        is_mutated="!" in (match["alias"] or ""),
        is_keyword=is_keyword,
        length=int(length[0]) if length else None,
    )


def _unreadable(text: str) -> InputError:
    return InputError(
        f"{SCHEMA_HEADER} holds a schema that torchart cannot read: {text[:300]}",
        "If this libtorch is whole, it needs a newer torchart.",
    )


def require_schemas_in(version: tuple[int, ...]) -> None:
    if version < OLDEST_RELEASE:
        raise InputError(
            f"No wrapper can be generated for libtorch {'.'.join(map(str, version))}: it is made "
            "from the operator schemas that libtorch ships from 1.10 on.",
            "Use libtorch 1.10 or later, or build wrapper sources of your own with --wrapper DIR.",
        )
