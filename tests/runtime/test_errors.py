import ctypes
import re
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_void_p

import numpy as np
import pytest

from support.client import FLOAT64, WrapperError

HANDLES = {"tensor", "scalar", "optimizer", "module", "ivalue", "generator"}


def fail_with_dtype(client, number):
    return client.library.at_float_vec(byref(c_void_p()), None, 0, number)


def test_myerr_holds_the_message_until_it_is_flushed(client):
    assert client.myerr == ""
    assert fail_with_dtype(client, 777) == 1
    client.tensor(1.0)
    assert client.myerr == "at_float_vec: unknown dtype number 777"
    buffer = ctypes.create_string_buffer(4096)
    client.call("get_last_error", buffer)
    assert buffer.value.decode() == client.myerr
    client.call("flush_error")
    assert client.myerr == ""


def test_libtorchs_message_comes_without_its_backtrace(client):
    with pytest.raises(WrapperError) as failure:
        client.op("matmul", np.ones((2, 3)), np.ones((2, 3)))
    assert str(failure.value) == (
        "atg_matmul: mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)"
    )


def test_a_long_message_keeps_both_ends_and_whole_characters(client):
    with pytest.raises(WrapperError) as failure:
        client.call("at_save", client.tensor(1), ("é" * 5000).encode())
    assert re.fullmatch(r"at_save: cannot write é+\n\[\.\.\.\]\né+: .+", str(failure.value))
    assert len(str(failure.value).encode()) < 4096


def test_eight_threads_fail_at_once_and_each_reads_its_own_message(client):
    fail_with_dtype(client, 777)
    held = c_void_p.in_dll(client.library, "myerr").value

    def fail_often(number):
        messages, own = set(), c_char_p()
        for _ in range(3000):
            fail_with_dtype(client, number)
            client.call("torchart_thread_error", byref(own))
            messages.add(own.value)
        return messages

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(fail_often, range(100, 108)))
    assert seen == [{b"at_float_vec: unknown dtype number %d" % n} for n in range(100, 108)]
    assert ctypes.string_at(held) == b"at_float_vec: unknown dtype number 777"
    client.call("flush_error")


def test_handles_are_freed_on_any_thread(client):
    tensor = client.tensor([1.0, 2.0])
    views = [client.op("view", tensor, [2]) for _ in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(client.library.at_free, views)) == {0}
    assert client.compute("sum", tensor, FLOAT64) == 3


def test_every_symbol_survives_null_handles(client):
    """A symbol reads its parameters only once it has found its operator and their names in it."""
    room = ctypes.create_string_buffer(4096)
    header = (client.prefix / "include" / f"{client.api}.h").read_text()
    needs_a_handle = set(
        re.findall(r"(?:Tensor|Scalar)(?:\([^)]*\))? \w+[,)=].*\n.* int (aten_\w+)", header)
    )
    unexpected = {}
    for symbol, parameters in client.prototypes.items():
        has_handle = bool(HANDLES & {c_type for c_type, _ in parameters})
        if not has_handle or (symbol.startswith("aten_") and symbol not in needs_a_handle):
            continue
        arguments = [
            (b"cpu" if c_type == "char*" else room) if c_type.endswith("*") else 0
            for c_type, _ in parameters
        ]
        status = getattr(client.library, symbol)(*arguments)
        if symbol.endswith("_free"):
            assert status == 0
        elif status != 1 or not re.match(
            rf"{symbol}: (\S+ is (null|empty)|this libtorch has no|the operator's signature)",
            client.myerr,
        ):
            unexpected[symbol] = client.myerr
        client.call("flush_error")
    assert unexpected == {}
    assert len(needs_a_handle) > 2500


def test_every_other_operator_survives_nothing_but_zeros(client):
    """Null is None for these, and lists are empty: they may work, but must find their operator."""
    room = ctypes.create_string_buffer(4096)
    for symbol, parameters in client.prototypes.items():
        if symbol.startswith(("aten_", "atg_")):
            arguments = [
                room if re.fullmatch(r"result(s|\d*(_len)?)", n) else 0 for _, n in parameters
            ]
            assert getattr(client.library, symbol)(*arguments) in (0, 1)
            assert not re.search(
                "Could not find schema|no argument|unknown \\w+ kind", client.myerr
            )
            client.call("flush_error")


def test_every_symbol_survives_a_null_for_its_result(client):
    survivors = [
        symbol
        for symbol, parameters in client.prototypes.items()
        if any(name.startswith("result") for _, name in parameters)
        and getattr(client.library, symbol)(*[0] * len(parameters)) != 1
    ]
    client.call("flush_error")
    assert survivors == ["torchart_gradients", "at_run_backward"]  # No inputs, so no results.
