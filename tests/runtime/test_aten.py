"""Each part of the aten_* convention."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.client import FLOAT32, FLOAT64, INT64, WrapperError

M = np.arange(6.0).reshape(2, 3)
CHANNELS_LAST, SPARSE = 2, 1


@pytest.mark.parametrize(
    ("name", "arguments", "results"),
    [
        ("add_Tensor", (M, M, 2), [3 * M]),
        ("add__Tensor", (M, M, -1), [0 * M]),
        ("mul_Scalar", (M, 1j), [M * 1j]),
        ("clamp", (M, None, 2.5), [M.clip(max=2.5)]),
        ("sum_dim_IntList", (M, None, False, None), [np.float64(15)]),
        ("sum_dim_IntList", (M, [1], True, FLOAT32), [np.float32([[3], [12]])]),
        ("argmax", (M, 0, False), [np.array([1, 1, 1])]),
        ("argmax", (M, None, False), [np.int64(5)]),
        ("logit", (np.array([0.0]), 0.5), [np.array([0.0])]),
        ("div_Tensor_mode", (M, M * 0 + 2, "floor"), [M // 2]),
        ("div_Tensor_mode", (M, M * 0 + 2, None), [M / 2]),
        ("ones", ([2], INT64, 0, "cpu", False), [np.ones(2, "int64")]),
        ("index_Tensor", (M, [None, np.array([2])]), [M[:, [2]]]),
        ("upsample_nearest1d_vec", (M[None], None, [2.0]), [M[None].repeat(2, 2)]),
        ("_foreach_mul_ScalarList", ([M, M], [2, 0.5]), [[2 * M, M / 2]]),
        ("max_dim", (M, 1, False), [M[:, 2], np.array([2, 2])]),
        ("size_int", (M, -1), [3]),
        ("equal", (M, M + 1), [0]),
        ("result_type_Scalar", (np.int64([1]), 0.5), [FLOAT32]),
        ("item", (np.array(2**62 + 1),), [2**62 + 1]),
        ("item", (np.array(1 - 2j),), [1 - 2j]),
        ("_assert_async", (np.array(True),), []),
    ],
)
def test_convention(client, name, arguments, results):
    for actual, expected in zip(client.aten(name, *arguments), results, strict=True):
        assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("length", [0, 1, 5000])
def test_a_list_result_may_have_any_length(client, length):
    assert client.aten("unbind_int", np.arange(length), 0) == [list(range(length))]


def test_bool_lists(client):
    statistics = (np.zeros((2, 1)), np.ones((2, 1)), np.ones(3), np.zeros(3))
    gradients = client.aten("native_layer_norm_backward", M, M, [3], *statistics, [0, 0, 1])
    assert gradients[:2] == [None, None]
    assert_array_equal(gradients[2], M.sum(0))


def test_generators_are_independent_of_the_global_one(client):
    def draw(seed, global_seed):
        client.call("at_manual_seed", global_seed)
        generator = client.get("torchart_generator_new", b"cpu", seed)
        (drawn,) = client.aten("rand_generator", [3], generator, FLOAT64, None, None, None)
        client.call("torchart_generator_free", generator)
        return drawn.tolist()

    assert draw(1, 10) == draw(1, 20) != draw(2, 20)


def test_memory_formats_layouts_devices_and_storage(client):
    image = client.get("aten_contiguous", client.tensor(np.ones((1, 4, 2, 2))), CHANNELS_LAST)
    assert client.aten("stride_int", image, 3) == [4]
    with pytest.raises(WrapperError, match="Sparse"):
        client.aten("zeros", [2], None, SPARSE, None, None)
    with pytest.raises(WrapperError, match="meta"):
        client.aten("zeros", [2], None, None, "meta", None)
    assert_array_equal(*client.aten("set__source_Storage", np.empty(0), M), M.ravel())


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("contiguous", (M, 9), "memory_format has the unknown number 9"),
        ("zeros", ([1], None, -1, None, None), "layout has the unknown number -1"),
        ("zeros", ([1], 99, None, None, None), "unknown dtype number 99"),
        ("zeros", ([1], None, None, "abacus", None), "abacus"),
        ("zeros", (None, None, None, None, None), "size has the negative length -1"),
    ],
)
def test_values_that_mean_nothing_are_refused(client, name, arguments, message):
    with pytest.raises(WrapperError, match=f"^aten_{name}: .*{message}"):
        client.aten(name, *arguments)
