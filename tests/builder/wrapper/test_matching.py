"""Reading schemas, and finding the one behind each symbol."""

import pytest

from support.tools import REPOSITORY, reference_table
from torchart.core.errors import InputError
from torchart.wrapper.interface import artifact_names, load_interface
from torchart.wrapper.matching import match_interface
from torchart.wrapper.schemas import Value, parse_schema

pytestmark = pytest.mark.quick


def binding(symbol, *schemas, api="doeye_caml"):
    parsed = [parse_schema(f"aten::{text}") for text in schemas]
    return next(b for b in match_interface(load_interface(api), parsed) if b.symbol == symbol)


def test_schema_is_read_whole():
    schema = parse_schema(
        r"""aten::f.out(Tensor(a -> *) self, SymInt[2]? size=[1, 2], str s="\", )", *, """
        "Tensor(b!)[] out) -> (Tensor(b!) values, SymBool)"
    )
    assert (schema.full_name, schema.is_out) == ("f.out", True)
    assert schema.arguments == (
        Value("self", "Tensor"),
        Value("size", "int[]?", "[1, 2]", length=2),
        Value("s", "str", r'"\", )"'),
        Value("out", "Tensor[]", is_mutated=True, is_keyword=True),
    )
    assert [result.type for result in schema.results] == ["Tensor", "bool"]
    assert parse_schema("aten::g() -> ()").results == ()


@pytest.mark.parametrize(
    "text", ["aten::f(Tensor self)", "aten::f(Tensor) -> ()", "aten::f(int[ a) -> ()", "f() -> ()"]
)
def test_a_damaged_schema_is_refused(text):
    with pytest.raises(InputError, match="cannot read"):
        parse_schema(text)


def test_the_overload_goes_by_kinds_and_then_by_fewest_defaults():
    overloads = (
        "add.Wide(Tensor self, Tensor other, int extra=0, Scalar alpha=1) -> Tensor",
        "add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor",
        "add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
        "add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)",
    )
    chosen = [binding(f"atg_{s}", *overloads).schema.overload for s in ("add", "add1", "add_out")]
    assert chosen == ["Tensor", "Scalar", "out"]


@pytest.mark.parametrize(
    ("schemas", "reason"),
    [
        ([], "has no operator abs"),
        (["abs(Tensor self, bool fast) -> Tensor"], "changed to abs(Tensor self, bool fast)"),
        (["abs(Tensor self) -> (Tensor, Tensor)"], "changed to"),
        (["abs(Scalar self) -> Tensor"], "changed to"),
        (["abs.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"], "that returns new tensors"),
    ],
)
def test_what_does_not_fit_is_unavailable_with_the_reason(schemas, reason):
    assert reason in binding("atg_abs", *schemas).reason


def test_an_adapter_is_used_only_where_what_it_needs_exists():
    assert binding("atg_lstsq").status == "unavailable"
    assert binding("atg_lstsq", "linalg_solve_triangular() -> ()").status == "adapted"


@pytest.mark.parametrize("api", artifact_names())
def test_interface_agrees_with_the_reference(api):
    def theirs(row):
        outputs = "chunks" if row["symbol"] == "atg_chunk" else row["outputs"]
        parameters = row["parameters"].replace("options:options", "dtype:dtype device:device")
        return row["symbol"], row["operator"], outputs, parameters, row["called_by_torch_jl"]

    def ours(symbol):
        operator = symbol.operator + "_out" * symbol.is_out
        parameters = " ".join(f"{p.name}:{p.kind}" for p in symbol.parameters)
        called = "yes" if symbol.called_by_torch_jl else "no"
        return symbol.symbol, operator, symbol.results, parameters, called

    table = reference_table(f"abi/{api}-operators.tsv")
    assert [*map(ours, load_interface(api).operators)] == [*map(theirs, table)]


def test_artifacts_carry_the_projects_own_licence():
    shipped = REPOSITORY / "runtime/LICENSE"
    assert shipped.read_text() == (REPOSITORY / "LICENSE").read_text()
