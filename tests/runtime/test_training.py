"""Gradients, optimizers, files and TorchScript."""

import ctypes
import os
from ctypes import c_char_p, c_void_p

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.client import FLOAT64, PARAMETER_CALLBACK, WrapperError, array, handles

START = np.array([1.0, -2.0])


def sum_of_squares(client, x):
    return client.op("sum", client.op("mul", x, x), FLOAT64)


def test_backward_accumulates_and_keeps_the_graph_if_asked(client):
    x = client.tensor(START, requires_grad=True)
    assert client.get("at_requires_grad", x) == 1
    assert client.compute("grad", x) is None
    loss = sum_of_squares(client, x)
    client.call("at_backward", loss, 1, 0)
    client.call("at_backward", loss, 0, 0)
    assert_array_equal(client.compute("grad", x), 4 * START)
    with pytest.raises(WrapperError, match="second time"):
        client.call("at_backward", loss, 0, 0)


def test_run_backward_seeds_with_ones_and_can_go_on(client):
    def gradients(root, inputs, create_graph):
        results = (c_void_p * len(inputs))()
        arguments = (handles([root]), 1, handles(inputs), len(inputs), results)
        client.call("at_run_backward", *arguments, 1, create_graph)
        return list(results)

    x, unused = (client.tensor(START, requires_grad=True) for _ in range(2))
    first, nothing = gradients(client.op("mul", x, client.op("mul", x, x)), [x, unused], 1)
    assert_array_equal(client.numpy(first), 3 * START**2)
    assert client.numpy(nothing) is None
    assert_array_equal(client.numpy(gradients(first, [x], 0)[0]), 6 * START)
    assert client.compute("grad", x) is None


@pytest.mark.parametrize("symbol", ["at_no_grad", "at_grad_set_enabled"])
def test_both_switches_set_gradient_mode_to_their_flag(doeye, symbol):
    x = doeye.tensor(START, requires_grad=True)
    for flag in (0, 1):
        doeye.call(symbol, flag)
        assert doeye.get("at_requires_grad", doeye.op("mul", x, x)) == flag


def adam(x, gradient, state, step, rate, momentum):
    gradient = gradient + 0.01 * x
    state["m"] = momentum * state.get("m", 0) + (1 - momentum) * gradient
    state["v"] = 0.99 * state.get("v", 0) + 0.01 * gradient**2
    scale = np.sqrt(state["v"] / (1 - 0.99**step)) + 1e-8
    return x - rate * state["m"] / (1 - momentum**step) / scale


def rmsprop(x, gradient, state, _step, rate, momentum):
    gradient = gradient + 0.01 * x
    state["v"] = 0.9 * state.get("v", 0) + 0.1 * gradient**2
    state["mean"] = 0.9 * state.get("mean", 0) + 0.1 * gradient
    update = gradient / (np.sqrt(state["v"] - state["mean"] ** 2) + 1e-3)
    if momentum:
        update = state["m"] = momentum * state.get("m", 0) + update
    return x - rate * update


def sgd(x, gradient, state, step, rate, momentum):
    gradient = gradient + 0.01 * x
    state["m"] = gradient if step == 1 else momentum * state["m"] + 0.75 * gradient
    return x - rate * state["m"]


def nesterov(x, gradient, state, _step, rate, momentum):
    state["m"] = momentum * state.get("m", 0) + gradient
    return x - rate * (gradient + momentum * state["m"])


@pytest.mark.parametrize(
    ("symbol", "settings", "momentum", "reference"),
    [
        ("ato_adam", (0.8, 0.99, 0.01), 0.8, adam),
        ("ato_rmsprop", (0.9, 1e-3, 0.01, 0.0, 1), 0.0, rmsprop),
        ("ato_sgd", (0.8, 0.25, 0.01, 0), 0.8, sgd),
        ("ato_sgd", (0.8, 0.0, 0.0, 1), 0.8, nesterov),
    ],
)
def test_optimizers_follow_their_formulas(client, symbol, settings, momentum, reference):
    takes_epsilon = len(client.prototypes[symbol]) - 2 - len(settings)
    optimizer = client.get(symbol, 0.1, *settings, *[1e-8] * takes_epsilon)
    x, expected, state, rate = client.tensor(START, requires_grad=True), START, {}, 0.1
    client.call("ato_add_parameters", optimizer, handles([x]), 1)
    for step in range(1, 7):
        if step == 4:
            rate, momentum = 0.05, 0.5
            client.call("ato_set_learning_rate", optimizer, rate)
            client.call("ato_set_momentum", optimizer, momentum)
        client.call("at_backward", sum_of_squares(client, x), 0, 0)
        client.call("ato_step", optimizer)
        client.call("ato_zero_grad", optimizer)
        expected = reference(expected, 2 * expected, state, step, rate, momentum)
        assert_allclose(client.numpy(x), expected, rtol=1e-9)
    assert_array_equal(client.compute("grad", x), [0, 0])
    client.call("ato_free", optimizer)


def test_one_tensor_is_saved_and_loaded(client, tmp_path):
    path = bytes(tmp_path / "é one.pt")
    client.call("at_save", client.op("t", np.arange(6).reshape(2, 3)), path)
    assert_array_equal(client.numpy(client.get("at_load", path)), np.arange(6).reshape(2, 3).T)


def test_named_tensors_are_saved_and_loaded(client, tmp_path):
    def names(*words):
        return array(c_char_p, words), len(words), bytes(tmp_path / "many.pt")

    saved = handles([client.tensor(START), client.tensor([7, 8, 9])])
    client.call("at_save_multi", saved, *names(b"layer.weight", b"steps"))
    loaded = (c_void_p * 2)()
    client.call("at_load_multi", loaded, *names(b"steps", b"layer.weight"))
    assert [client.numpy(handle).tolist() for handle in loaded] == [[7, 8, 9], [1, -2]]

    target = client.tensor([0.0, 0.0], requires_grad=True)
    with pytest.raises(WrapperError, match=r"steps was saved with the shape \[3\], not \[2\]"):
        client.call("at_load_multi_", handles([target] * 2), *names(b"layer.weight", b"steps"))
    assert_array_equal(client.numpy(target), [0, 0])
    client.call("at_load_multi_", handles([target]), *names(b"layer.weight"))
    assert_array_equal(client.numpy(target), START)
    with pytest.raises(WrapperError, match="absent"):
        client.call("at_load_multi", loaded, *names(b"absent"))


@pytest.mark.parametrize("path", ["no/such/folder.pt", "/dev/full"])
def test_a_failed_save_is_reported(client, path):
    with pytest.raises(WrapperError, match=f"cannot write {path}"):
        client.call("at_save", client.tensor(np.ones(100_000)), os.fsencode(path))


def test_loading_what_is_no_archive_fails(client, tmp_path):
    (tmp_path / "text.pt").write_text("not an archive")
    for symbol in ("at_load", "atm_load"):
        for name in (b"text.pt", b"absent.pt"):
            with pytest.raises(WrapperError, match=f"^{symbol}: "):
                client.get(symbol, name)


def test_a_module_runs_on_tensors(client, modules):
    module = client.get("atm_load", bytes(modules / "affine.pt"))
    result = client.get("atm_forward", module, handles([client.tensor([1.0, 1.0])]), 1)
    assert_array_equal(client.numpy(result), [13, 27])
    client.call("atm_free", module)
    pair = client.get("atm_load", bytes(modules / "pair.pt"))
    with pytest.raises(WrapperError, match="returned Tuple, not a tensor"):
        client.get("atm_forward", pair, handles([result]), 1)


def test_a_module_runs_on_ivalues(client, modules):
    def forward(count):
        pair = handles([client.get("ati_int", count), client.get("ati_double", 3.0)])
        inputs = [client.get("ati_tensor", client.tensor(START)), client.get("ati_tuple", pair, 2)]
        module = client.get("atm_load", bytes(modules / "mixed.pt"))
        return client.get("atm_forward_", module, handles(inputs), 2)

    result = forward(41)
    assert client.get("ati_tuple_length", result) == 3
    items = (c_void_p * 3)()
    with pytest.raises(WrapperError, match="length is 3, not 2"):
        client.call("ati_to_tuple", result, items, 2)
    client.call("ati_to_tuple", result, items, 3)
    assert_array_equal(client.numpy(client.get("ati_to_tensor", items[0])), 3 * START)
    assert client.get("ati_to_int", items[1]) == 42
    assert client.get("ati_to_double", items[2]) == 1.5
    tags = {"doeye_caml": [0, 1, 2, 3], "torch_c_api": [1, 3, 2, 5]}[client.api]
    assert [client.get("ati_tag", value) for value in (*items, result)] == tags
    with pytest.raises(WrapperError, match="holds Double, not an int"):
        client.get("ati_to_int", items[2])
    client.call("ati_free", result)
    with pytest.raises(WrapperError, match="count is negative"):
        forward(-1)


def test_load_callback_sees_each_parameter(client, modules):
    seen = {}
    callback = PARAMETER_CALLBACK(lambda name, handle: seen.update({name: handle}))
    client.call("at_load_callback", bytes(modules / "affine.pt"), ctypes.cast(callback, c_void_p))
    assert {name: client.numpy(handle).tolist() for name, handle in seen.items()} == {
        b"layer.weight": [[1, 2], [3, 4]],
        b"layer.bias": [10, 20],
    }
