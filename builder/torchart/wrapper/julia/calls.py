"""The parts of a generated Julia function. The helpers it calls are in julia/TorchBindings."""

from dataclasses import dataclass, field

HANDLE_TYPES = {
    "tensor": "Tensor",
    "scalar": "Scalar",
    "optimizer": "Optimizer",
    "module": "ScriptModule",
    "ivalue": "IValue",
    "generator": "Generator",
    "aot_model": "CompiledModel",
}
NUMBER_TYPES = {"int": "Cint", "int64_t": "Int64", "double": "Float64", "char": "UInt8"}

_KEYWORDS = frozenset({"begin", "end", "function", "global", "let", "local", "module", "quote"})


def julia_name(name: str) -> str:
    return f"{name}_" if name in _KEYWORDS else name


def pointee(c_type: str) -> str:
    """Return what a pointer type points at: `tensor` for `const tensor *`."""
    return c_type.replace("const ", "").removesuffix("*").strip()


@dataclass
class JuliaFunction:
    """A Julia function, built up parameter by parameter.

    With a `delegate`, that is its whole body.
    """

    name: str
    doc: str
    delegate: str | None = None
    positional: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    c_types: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    # The C function, if that is not of the same name.
    symbol: str | None = None

    @property
    def signature(self) -> str:
        keywords = f"; {', '.join(self.keywords)}" if self.keywords else ""
        return ", ".join(self.positional) + keywords

    @property
    def returned(self) -> str:
        return ", ".join(self.results) or "nothing"

    def give(self, c_type: str, expression: str) -> None:
        self.c_types.append(c_type)
        self.arguments.append(expression)

    def give_value(self, c_type: str, name: str) -> None:
        """Pass a handle, a string or a number."""
        if c_type in HANDLE_TYPES:
            self.give("_Pointer", f"_handle({HANDLE_TYPES[c_type]}, {name})")
        elif c_type == "const char *":
            self.give("Cstring", f"_text({name})")
        else:
            self.give(NUMBER_TYPES[c_type], name)

    def give_list(self, c_type: str, name: str, repeats: int | None = None) -> str:
        """Pass a list, and return the variable that holds it once it is converted."""
        element = (HANDLE_TYPES | NUMBER_TYPES | {"char *": "String"})[pointee(c_type)]
        extra = f", {repeats}" if repeats and element in NUMBER_TYPES.values() else ""
        self.before.append(f"_{name}_items = _list({element}, {name}{extra})")
        self.give("_Pointer", f"_{name}_items")
        return f"_{name}_items"

    def receive(self, name: str, held: str) -> str:
        """Pass a place for one C value, and return the expression that reads it."""
        self.before.append(f"_{name} = Ref{{{held}}}()")
        self.give(f"Ref{{{held}}}", f"_{name}")
        return f"_{name}[]"

    def receive_handles(self, count: str) -> str:
        self.before.append(f"_results = fill(C_NULL, {count})")
        self.give("Ptr{_Pointer}", "_results")
        return "_results"
