"""The one evaluator of sizes and conditions, with Python as the judge."""

import math
import random

import pytest

from support.client import WrapperError, handles

KNOWN = {"a": 7, "b": -3, "zero": 0}
SIGNS = ["+", "-", "*", "//", "%", "/", "&", "|", "and", "or"]
FUNCTIONS = ["-", "abs", "int", "round", "math.floor", "math.ceil", "float"]


@pytest.fixture
def value_of(doeye):
    def value_of(formula):
        items = []
        for name, number in KNOWN.items():
            items.append(doeye.get("torchart_value_text", name.encode(), len(name)))
            items.append(doeye.get("ati_int", number))
        known = doeye.get("torchart_value_dict", handles(items), len(KNOWN))
        value = doeye.get("torchart_formula_value", formula.encode(), known)
        readers = {2: "ati_to_double", 3: "ati_to_int", 4: "torchart_value_to_bool"}
        kind = doeye.get("torchart_value_kind", value)
        return doeye.get(readers[kind], value) if kind else None

    return value_of


def drawn(choose, depth):
    if depth == 0:
        return choose.choice([*KNOWN, "1", "2", "12", "0.5", "True"])
    left, right = drawn(choose, depth - 1), drawn(choose, choose.randrange(depth))
    forms = [
        *[f"{left} {choose.choice(SIGNS)} {right}"] * 4,
        f"(({left}) {choose.choice(['<', '<=', '==', '!=', '>', '>='])} ({right}))",
        f"{choose.choice(FUNCTIONS)}({left})",
        f"{choose.choice(['max', 'min'])}({left}, {right}, 2)",
        f"-({left}) ** 2",
        f"(not {left})",
    ]
    return choose.choice(forms)


def test_python_agrees(value_of):
    choose, agreed = random.Random(0), 0
    for formula in (drawn(choose, 3) for _ in range(2000)):
        try:
            wanted = eval(formula, KNOWN | {"math": math})
        except ZeroDivisionError:
            with pytest.raises(WrapperError, match="divides a number by zero"):
                value_of(formula)
        except TypeError:
            assert "&" in formula or "|" in formula
        else:
            assert value_of(formula) == pytest.approx(wanted + 0), formula
            agreed += 1
    assert agreed > 1500


def test_the_spellings_of_sympy_and_of_packages(value_of):
    assert value_of("Add(Mul(Integer(2), a), Integer(-1), FloorDiv(a, 2), CeilDiv(a, 2))") == 20
    assert value_of("(-1L) + 2L*a") == 13
    assert value_of("2 ** a ** 2 < 9223372036854775808") == 1
    assert value_of("a + unknown") is None


@pytest.mark.parametrize("formula", ["", "a b", "1 < a < 3", "open(a)", "abs(a, b)", "(" * 300])
def test_other_text_is_refused(value_of, formula):
    with pytest.raises(WrapperError, match="the formula"):
        value_of(formula)
