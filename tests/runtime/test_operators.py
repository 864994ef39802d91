"""The operators that Torch.jl's own code calls, and each kind of parameter, against NumPy."""

from ctypes import c_void_p

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.client import CPU, FLOAT32, FLOAT64, INT64, WrapperError
from support.references import convolve, gradient, normalize

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 2, 3))
IMAGE, KERNEL = RANDOM.normal(size=(2, 4, 6, 6)), RANDOM.normal(size=(6, 2, 3, 3))
BLOCKS = IMAGE.reshape(2, 4, 3, 2, 3, 2)
POOLED = RANDOM.normal(size=(2, 4, 3, 3))
WINDOW = ([2, 2], [2, 2], [0, 0])
SIGMOID = 1 / (1 + np.exp(-A))
SCALE, SHIFT = RANDOM.normal(size=(2, 4))


def spread(pooled):
    return pooled.repeat(2, 2).repeat(2, 3)


CASES = {
    "add": ((A, B), A + B),
    "add_": ((A, B), A + B),
    "sub": ((A, B), A - B),
    "mul": ((A, B), A * B),
    "div": ((A, B), A / B),
    "matmul": ((A, B.T), A @ B.T),
    "sqrt": ((A * A,), abs(A)),
    "relu": ((A,), A.clip(0)),
    "leaky_relu": ((A,), np.where(A > 0, A, A / 100)),
    "leaky_relu_backward": ((B, A, 0.2), np.where(A > 0, B, B / 5)),
    "sigmoid": ((A,), SIGMOID),
    "sigmoid_backward": ((B, SIGMOID), B * SIGMOID * (1 - SIGMOID)),
    "softmax": ((A, 1, FLOAT64), np.exp(A) / np.exp(A).sum(1, keepdims=True)),
    "max": ((A,), A.max()),
    "mean": ((A, FLOAT64), A.mean()),
    "mean1": ((A, [1], True, FLOAT64), A.mean(1, keepdims=True)),
    "sum": ((A, FLOAT32), A.sum(dtype="float32")),
    "sum1": ((A, [0], False, FLOAT64), A.sum(0)),
    "cat": (([A, B], 1), np.concatenate([A, B], 1)),
    "reshape": ((A, [3, -1]), A.reshape(3, 2)),
    "t": ((A,), A.T),
    "to": ((A, CPU), A),
    "zeros": (([2, 1], INT64, CPU), np.zeros((2, 1), "int64")),
    "zeros_like": ((A,), 0 * A),
    "conv2d": ((IMAGE, KERNEL, None, [2, 2], [1, 1], [1, 1], 2), convolve(IMAGE, KERNEL, 2, 1, 2)),
    "avg_pool2d": ((IMAGE, *WINDOW, False, True, 1), BLOCKS.sum((3, 5))),
    "avg_pool2d_backward": ((POOLED, IMAGE, *WINDOW, False, True, 4), spread(POOLED) / 4),
    "max_pool2d": ((IMAGE, *WINDOW, [1, 1], False), BLOCKS.max((3, 5))),
    "batch_norm": (
        (IMAGE, SCALE, SHIFT, None, None, True, 0.1, 1e-5, False),
        normalize(IMAGE, SCALE) + SHIFT[:, None, None],
    ),
    "add1": ((np.array([1, 2]), 2**60), np.array([1, 2]) + 2**60),
    "totype": ((np.array([1.5]), INT64), np.array([1])),
    "to1": ((A, FLOAT32, CPU, False, False), A.astype("float32")),
    "index": ((A, [np.array([1, 0]), np.array([2, 1])]), A[[1, 0], [2, 1]]),
    "arange2": ((1, 7, 2, FLOAT64, CPU), np.array([1.0, 3, 5])),
    "gelu_backward": ((np.ones(1), np.zeros(1)), np.array([0.5])),
}


@pytest.mark.parametrize("name", CASES)
def test_operator(doeye, name):
    arguments, expected = CASES[name]
    assert_allclose(doeye.compute(name, *arguments), expected, rtol=1e-6, strict=True)


def test_max_pooling_gives_indices_that_its_gradient_takes(doeye):
    pooled, indices = doeye.compute("max_pool2d_with_indices", IMAGE, *WINDOW, [1, 1], False)
    assert_array_equal(pooled, BLOCKS.max((3, 5)))
    arguments = (POOLED, IMAGE, *WINDOW, [1, 1], False, indices)
    back = doeye.compute("max_pool2d_with_indices_backward", *arguments)
    assert_array_equal(back, np.where(spread(pooled) == IMAGE, spread(POOLED), 0))


def test_convolution_gradients_work_on_the_cpu(doeye):
    upstream = RANDOM.normal(size=(2, 6, 3, 3))
    settings = ([1, 1], [2, 2], [1, 1], 2, False, False)
    assert_allclose(
        doeye.compute("cudnn_convolution_backward_input", IMAGE.shape, upstream, KERNEL, *settings),
        gradient(lambda x: convolve(x, KERNEL, 2, 1, 2), IMAGE, upstream),
        atol=1e-6,
    )
    assert_allclose(
        doeye.compute(
            "cudnn_convolution_backward_weight", KERNEL.shape, upstream, IMAGE, *settings
        ),
        gradient(lambda w: convolve(IMAGE, w, 2, 1, 2), KERNEL, upstream),
        atol=1e-6,
    )
    bias = doeye.compute("cudnn_convolution_backward_bias", upstream)
    assert_allclose(bias, upstream.sum((0, 2, 3)))


def test_batch_norm_gradient_in_two_steps(doeye):
    upstream, axes = RANDOM.normal(size=IMAGE.shape), (0, 2, 3)
    known = (upstream, IMAGE, IMAGE.mean(axes), 1 / np.sqrt(IMAGE.var(axes) + 1e-5), SCALE)
    *means, by_scale, by_shift = doeye.compute("batch_norm_backward_reduce", *known, 1, 1, 1)
    assert_allclose(means[0], upstream.mean(axes))
    assert_allclose(by_scale, gradient(lambda s: normalize(IMAGE, s), SCALE, upstream), atol=1e-6)
    assert_allclose(by_shift, upstream.sum(axes))
    assert_allclose(
        doeye.compute("batch_norm_backward_elemt", *known, *means),
        gradient(lambda x: normalize(x, SCALE), IMAGE, upstream),
        atol=1e-6,
    )
    assert doeye.compute("batch_norm_backward_reduce", *known, 0, 0, 1)[:3] == [None] * 3


def test_in_place_and_out_operators_give_new_handles_to_the_same_tensor(client):
    target = client.tensor(A)
    alias = client.op("add_", target, B)
    assert alias != target
    client.call("at_free", alias)
    assert_allclose(client.numpy(target), A + B)
    assert client.op("mul_out", target, A, B) != target
    assert_allclose(client.numpy(target), A * B)


@pytest.mark.parametrize(("length", "chunks", "given"), [(6, 3, 3), (2, 3, 2), (1, 1, 1)])
def test_chunk_never_writes_past_its_slots(client, length, chunks, given):
    untouched = 0xDEAD
    results = (c_void_p * 5)(*[untouched] * 5)
    client.call("atg_chunk", results, client.tensor(np.arange(length)), chunks, 0)
    pieces = [client.numpy(handle) for handle in results[:given]]
    assert_array_equal(np.concatenate(pieces), np.arange(length))
    closing = [None] if given < chunks else []
    assert results[given:] == closing + [untouched] * (5 - given - len(closing))


def test_other_lists_end_in_a_null(client):
    results = (c_void_p * 4)(*[0xDEAD] * 4)
    client.call("atg_unbind", results, client.tensor(A), 0)
    assert_array_equal(client.numpy(results[1]), A[1])
    assert results[2:] == [None, 0xDEAD]


def test_a_symbol_with_no_operator_names_itself_and_says_why(client):
    with pytest.raises(WrapperError) as failure:
        client.op("align_tensors", [A])
    assert str(failure.value) == "atg_align_tensors: this libtorch has no operator align_tensors"


def test_bad_lists_and_dtypes_fail_with_the_parameters_name(client):
    results = (c_void_p * 1)()
    with pytest.raises(WrapperError, match="atg_reshape: shape has the negative length -1"):
        client.call("atg_reshape", results, client.tensor(A), None, -1)
    with pytest.raises(WrapperError, match=r"atg_cat: tensors\[1\] is null"):
        client.op("cat", [A, None], 0)
    with pytest.raises(WrapperError, match="atg_zeros: unknown dtype number 200"):
        client.op("zeros", [1], 200, CPU)
    assert results[0] is None
