"""PyTorch as the oracle, on the sample inputs of its OpInfo database."""

import json
import os
import sys

import pytest

from support.exports import exported
from support.libtorch import SHARED_CACHE, run_pytorch, wheel
from support.tools import REPOSITORY, run
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.pipeline.symbols import symbol_table_for

SUPPORT = REPOSITORY / "tests/support"
# One thread sums in one order. glibc fills new memory with one byte, so that the parts of a
# result that an operator leaves unwritten are the same in both processes.
REPEATABLE = {
    "OMP_NUM_THREADS": "1",
    "MALLOC_PERTURB_": "255",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
}


def symbols_to_compare():
    """Adapted symbols have no counterpart in PyTorch; test_adapters.py covers them."""
    context = Context(Cache(SHARED_CACHE))
    plans = [
        symbol_table_for(api, None, str(wheel()), context)[1]
        for api in ("doeye_caml", "torch_c_api")
    ]
    atg = [
        {
            "api": plan.interface.name,
            "symbol": symbol.symbol,
            "operator": symbol.operator,
            "outs": symbol.tensor_count if symbol.is_out else 0,
            "options": symbol.takes_options,
            "parameters": [(parameter.name, parameter.kind) for parameter in symbol.parameters],
        }
        for plan in plans
        for symbol, function in zip(plan.interface.operators, plan.interface_operators, strict=True)
        if function.status == "direct"
    ]
    return {"aten": [function.symbol for function in plans[0].aten_operators], "atg": atg}


@pytest.mark.parametrize("samples", [3, pytest.param(0, marks=pytest.mark.sweep, id="all")])
def test_the_c_interfaces_agree_with_pytorch(doeye, c_api, tmp_path, monkeypatch, capsys, samples):
    symbols = json.dumps(symbols_to_compare())
    (tmp_path / "symbols.json").write_text(symbols)
    for name, value in REPEATABLE.items():
        monkeypatch.setenv(name, value)

    def record(folder):
        run_pytorch(SUPPORT / "oracle.py", "symbols.json", folder / "calls.pickle", samples)

    exported(f"oracle{samples}", record, tmp_path, symbols, str(REPEATABLE))
    output = run(
        *(sys.executable, SUPPORT / "replay.py", "calls.pickle", doeye.prefix, c_api.prefix),
        env=os.environ | {"PYTHONPATH": str(SUPPORT.parent)},
    )
    report = json.loads(output.splitlines()[-1])
    with capsys.disabled():
        print(f"\ncalls compared: {report['calls']}; distinct symbols: {report['symbols']}")
    assert report["mismatches"] == {}
    assert report["calls"]["failures"] > 100
    for api in ("doeye_caml", "torch_c_api"):
        assert report["symbols"][f"{api} aten"] >= 1200
        assert report["symbols"][f"{api} atg"] >= 600
