import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.adapter_cases import CASES
from torchart.wrapper.interface import load_interface
from torchart.wrapper.matching import load_adapters

FIXTURES = {"doeye_caml": "doeye", "torch_c_api": "c_api"}
ADAPTED = [
    pytest.param(fixture, symbol, id=f"{fixture}-{symbol.symbol}")
    for api, fixture in FIXTURES.items()
    for symbol in load_interface(api).operators
    if symbol.symbol in load_adapters(api)
]


def test_every_adapter_belongs_to_a_symbol():
    assert len(ADAPTED) == sum(len(load_adapters(api)) for api in FIXTURES)


def check(client, symbol, case):
    outs = symbol.tensor_count if symbol.is_out else 0
    dtypes = [getattr(expected, "dtype", "float64") for expected in case.expected[:outs]]
    targets = [client.tensor([], dtype) for dtype in dtypes]
    arguments = [case.arguments[parameter.name] for parameter in symbol.parameters[outs:]]
    name = symbol.symbol.removeprefix("atg_")
    if name == "mkldnn_linear":
        arguments[:2] = [client.op("to_mkldnn", operand) for operand in arguments[:2]]
        results = [client.op("to_dense", client.op(name, *arguments))]
    else:
        results = client.op(name, *targets, *arguments)
        results = results if isinstance(results, list) else [results]
    for handles in filter(None, (results, targets)):
        for actual, expected in zip(map(client.numpy, handles), case.expected, strict=True):
            if callable(expected):
                expected(actual)
            elif expected is None:
                assert actual is None
            else:
                assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize(("fixture", "symbol"), ADAPTED)
def test_adapter(request, fixture, symbol):
    client = request.getfixturevalue(fixture)
    names = {parameter.name for parameter in symbol.parameters}
    cases = [case for case in CASES[symbol.operator] if names >= set(case.only_with)]
    cases = [case for case in cases if case.only_in is None or FIXTURES[case.only_in] == fixture]
    assert cases
    for case in cases:
        check(client, symbol, case)


def test_gathering_statistics_updates_the_running_ones(doeye):
    rows = np.array([[1.0], [3.0], [5.0], [11.0]])
    running = [doeye.tensor([0.0]), doeye.tensor([0.0])]
    known = (rows, np.array([[2.0], [8.0]]), np.array([[1.0], [1 / 3]]))
    doeye.op("batch_norm_gather_stats_with_counts", *known, *running, 0.5, 0.0, [2, 2])
    assert_allclose([*map(doeye.numpy, running)], [[rows.mean() / 2], [rows.var(ddof=1) / 2]])
