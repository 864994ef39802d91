import ctypes
from ctypes import c_double, c_int, c_int64

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.client import CPU, DTYPES, FLOAT32, FLOAT64, INT64, WrapperError, array

MATRIX = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize(("number", "dtype"), DTYPES.items())
def test_data_makes_the_round_trip(client, number, dtype):
    handle = client.tensor(MATRIX, dtype)
    assert client.get("at_scalar_type", handle) == number
    assert_array_equal(client.numpy(handle), MATRIX.astype(dtype), strict=True)
    client.call("at_free", handle)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_shapes_with_one_element_or_none(client, shape):
    assert_array_equal(client.numpy(client.tensor(np.ones(shape))), np.ones(shape), strict=True)


def test_tensor_of_data_copies_and_from_blob_views(client):
    data = MATRIX.astype("float32")
    copy = client.get("at_tensor_of_data", data.ctypes.data, array(c_int64, [6]), 1, 4, FLOAT32)
    layout = (array(c_int64, [3, 2]), 2, array(c_int64, [1, 3]), 2)
    view = client.get("at_from_blob", data.ctypes.data, *layout, CPU)
    data += 10
    assert_array_equal(client.numpy(copy), MATRIX.ravel())
    assert_array_equal(client.numpy(view), MATRIX.T + 10)


def test_copy_data_gives_the_values_of_any_view(client):
    assert_array_equal(client.compute("t", MATRIX), MATRIX.T)
    assert_array_equal(client.compute("expand", np.array([7]), [2, 2], False), [[7, 7], [7, 7]])
    assert_array_equal(client.compute("conj", np.array([1 + 2j])), [1 - 2j])


def test_vectors_convert_to_the_dtype(client):
    floats = client.get("at_float_vec", array(c_double, [1.5, -2.5]), 2, FLOAT32)
    assert_array_equal(client.numpy(floats), np.float32([1.5, -2.5]), strict=True)
    values = array(c_int64, [2**62 + 1])
    ints = client.get("at_int_vec", values, 1, INT64)
    values[0] = 0
    assert client.numpy(ints).tolist() == [2**62 + 1]


def test_indexing_reads_and_writes(client):
    handle = client.tensor(MATRIX)
    assert_array_equal(client.numpy(client.get("at_get", handle, -1)), [3, 4, 5])
    assert client.get("at_double_value_at_indexes", handle, array(c_int, [1, 2]), 2) == 5.0
    client.call("at_set_double_value_at_indexes", handle, array(c_int, [0]), 1, 0.5)
    client.call("at_set_int64_value_at_indexes", handle, array(c_int, [1, 0]), 2, 9)
    assert_array_equal(client.numpy(handle), [[0.5, 0.5, 0.5], [9, 4, 5]])
    big = client.tensor([2**62 + 1])
    assert client.get("at_int64_value_at_indexes", big, array(c_int, [0]), 1) == 2**62 + 1


def test_fill_and_copy(client):
    floats, ints = client.tensor([0.0, 0.0]), client.tensor([0, 0])
    client.call("at_fill_double", floats, 2.5)
    client.call("at_fill_int64", ints, 2**62 + 1)
    assert client.numpy(floats).tolist() == [2.5, 2.5]
    assert client.numpy(ints).tolist() == [2**62 + 1] * 2
    client.call("at_copy_", floats, client.tensor([3, 4]))
    assert client.numpy(floats).tolist() == [3, 4]


def test_new_tensor_is_undefined(client):
    assert client.get("at_defined", client.get("at_new_tensor")) == 0
    assert client.get("at_defined", client.tensor(1)) == 1


def test_print(client, capfd):
    client.call("at_print", client.tensor([41, 42]))
    assert capfd.readouterr().out.split()[:2] == ["41", "42"]


def test_a_seed_repeats(client):
    def draw(seed):
        client.call("at_manual_seed", seed)
        return client.compute("rand", [4], FLOAT64, CPU).tolist()

    assert draw(1) == draw(1) != draw(2)


def test_without_a_gpu_there_is_none_and_nothing_to_wait_for(client):
    for question in ("cuda_device_count", "cuda_is_available", "cudnn_is_available"):
        assert client.get(f"atc_{question}") == 0
    client.call("at_sync")
    client.call("at_empty_cache")
    client.call("atc_set_benchmark_cudnn", 1)
    with pytest.raises(WrapperError, match=r"(?i)cuda|nvidia"):
        client.op("to", MATRIX, 0)


BUFFER = ctypes.create_string_buffer(64)
TWO = array(c_int64, [2])


@pytest.mark.parametrize(
    ("symbol", "arguments", "message"),
    [
        ("at_tensor_of_data", (BUFFER, TWO, 1, 4, FLOAT64), "element size is 8, not 4"),
        ("at_tensor_of_data", (BUFFER, TWO, 1, 4, 999), "unknown dtype number 999"),
        ("at_tensor_of_data", (BUFFER, TWO, 1, 4, -1), "unknown dtype number -1"),
        ("at_tensor_of_data", (BUFFER, TWO, -1, 8, FLOAT64), "negative length -1"),
        ("at_tensor_of_data", (BUFFER, array(c_int64, [-2]), 1, 8, FLOAT64), "negative size -2"),
        ("at_tensor_of_data", (None, TWO, 1, 8, FLOAT64), "data is null"),
        ("at_from_blob", (BUFFER, TWO, 1, TWO, 0, CPU), "strides for this rank is 1, not 0"),
        ("at_from_blob", (BUFFER, TWO, 1, TWO, 1, 256), "no device 256"),
        ("at_float_vec", (BUFFER, -3, FLOAT32), "negative length -3"),
    ],
)
def test_bad_arguments_fail_with_a_message(client, symbol, arguments, message):
    with pytest.raises(WrapperError, match=f"^{symbol}: .*{message}"):
        client.get(symbol, *arguments)


def test_copy_data_refuses_a_wrong_count_or_size(client):
    handle = client.tensor(MATRIX)
    with pytest.raises(WrapperError, match="count is 6, not 5"):
        client.call("at_copy_data", handle, BUFFER, 5, 8)
    with pytest.raises(WrapperError, match="size is 8, not 4"):
        client.call("at_copy_data", handle, BUFFER, 6, 4)


def test_shape_refuses_a_size_beyond_32_bits(client):
    wide = client.op("expand", np.ones((1, 1)), [3, 2**31], False)
    sizes = array(c_int, [-7, -7])
    with pytest.raises(WrapperError, match="2147483648 does not fit 32 bits"):
        client.call("at_shape", wide, sizes)
    assert list(sizes) == [-7, -7]
