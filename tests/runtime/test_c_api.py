"""The runtime functions that only torch_c_api has."""

import ctypes
from ctypes import c_byte, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np
import pytest

from support.client import WrapperError, array, handles


def text(client, symbol, *arguments):
    address = client.get(symbol, *arguments)
    value = ctypes.string_at(address).decode()
    ctypes.CDLL(None).free(c_void_p(address))
    return value


def items_of(client, symbol, value, count, slots=None):
    results = (c_void_p * (slots or count))()
    client.call(symbol, value, results, count)
    return list(results)


def test_the_artifact_has_its_own_name(c_api):
    assert "[[TorchCAPI]]" in (c_api.prefix.parent / "Artifacts.toml").read_text()
    assert (c_api.prefix / "share/licenses/TorchCAPI/LICENSE").exists()


def test_layout_and_device(c_api):
    transposed, strides = c_api.op("t", np.ones((2, 3))), (c_int * 2)()
    c_api.call("at_stride", transposed, strides)
    assert (list(strides), c_api.get("at_device", transposed)) == ([1, 3], -1)
    sparse = c_api.op("to_sparse", transposed)
    assert [c_api.get("at_is_sparse", handle) for handle in (transposed, sparse)] == [0, 1]


@pytest.mark.parametrize(("width", "is_wrapped"), [(200, False), (40, True), (-1, True)])
def test_to_string(c_api, width, is_wrapped):
    printed = text(c_api, "at_to_string", c_api.tensor(np.full((1, 20), 1234)), width)
    assert (printed.count("1234"), "Columns" in printed) == (20, is_wrapped)


def test_switches_report_the_state_before(c_api):
    assert [c_api.get("at_grad_set_enabled", flag) for flag in (0, 1)] == [1, 0]
    assert c_api.get("at_autocast_set_enabled", 1) == 0
    assert c_api.get("at_autocast_is_enabled") == c_api.get("at_autocast_set_enabled", 0) == 1
    steps = ("increment", "increment", "decrement", "decrement")
    assert [c_api.get(f"at_autocast_{step}_nesting") for step in steps] == [1, 2, 1, 0]
    c_api.call("at_autocast_clear_cache")


def test_threads(c_api):
    before = c_api.get("at_get_num_threads")
    c_api.call("at_set_num_threads", before + 1)
    assert c_api.get("at_get_num_threads") == before + 1
    c_api.call("at_set_num_threads", before)
    with pytest.raises(WrapperError, match="positive"):
        c_api.call("at_set_num_threads", 0)


@pytest.mark.parametrize(
    ("kind", "c_type", "values", "tag"),
    [("int", c_int64, [2**40, -1], 6), ("double", c_double, [0.5], 7), ("bool", c_byte, [1, 0], 8)],
)
def test_lists_of_numbers(c_api, kind, c_type, values, tag):
    value = c_api.get(f"ati_{kind}_list", array(c_type, values), len(values))
    assert (c_api.get("ati_tag", value), c_api.get("ati_length", value)) == (tag, len(values))
    buffer = (c_type * len(values))()
    c_api.call(f"ati_to_{kind}_list", value, buffer, len(values))
    assert list(buffer) == values
    with pytest.raises(WrapperError, match="the list's length is"):
        c_api.call(f"ati_to_{kind}_list", value, buffer, len(values) - 1)


def test_other_values(c_api):
    word, truth = c_api.get("ati_string", "é".encode()), c_api.get("ati_bool", 5)
    words = c_api.get("ati_string_list", array(c_char_p, [b"a", b"bc"]), 2)
    tensors = c_api.get("ati_tensor_list", handles([c_api.tensor(7)]), 1)
    values = (c_api.get("ati_none"), truth, word, tensors, words)
    assert [c_api.get("ati_tag", value) for value in values] == [0, 4, 9, 10, 12]
    assert (text(c_api, "ati_to_string", word), c_api.get("ati_length", word)) == ("é", 2)
    assert c_api.get("ati_to_bool", truth) == 1
    assert c_api.numpy(*items_of(c_api, "ati_to_tensor_list", tensors, 1)) == 7
    assert text(c_api, "ati_to_string", items_of(c_api, "ati_to_generic_list", words, 2)[1]) == "bc"
    with pytest.raises(WrapperError, match="has no length"):
        c_api.get("ati_length", truth)


def test_a_module_takes_and_gives_collections(c_api, modules):
    row = c_api.get("ati_int_list", array(c_int64, [2, 3]), 2)
    pair = [c_api.get("ati_string", b"k"), c_api.get("ati_tensor", c_api.tensor([1.5]))]
    inputs = [
        c_api.get("ati_generic_list", handles([row]), 1),
        c_api.get("ati_generic_dict", handles(pair), 1),
        c_api.get("ati_none"),
    ]
    module = c_api.get("atm_load", bytes(modules / "collections.pt"))
    result = c_api.get("atm_forward_", module, handles(inputs), 3)
    scaled, _ = items_of(c_api, "ati_to_tuple", result, 2)
    assert (c_api.get("ati_tag", scaled), c_api.get("ati_length", scaled)) == (13, 1)
    key, value = items_of(c_api, "ati_to_generic_dict", scaled, 1, slots=2)
    assert text(c_api, "ati_to_string", key) == "k"
    assert c_api.numpy(c_api.get("ati_to_tensor", value)).tolist() == [7.5]
