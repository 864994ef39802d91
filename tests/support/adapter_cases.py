"""For each adapted operator: arguments by name, and results worked out with NumPy alone."""

from collections import defaultdict
from dataclasses import dataclass
from math import erf

import numpy as np
from numpy.linalg import inv
from numpy.testing import assert_allclose

from support.client import INT64
from support.references import convolve, gradient, normalize

CASES = defaultdict(list)
normal = np.random.default_rng(1).normal


@dataclass
class Case:
    """An expected value may be a function that checks the results.

    `only_with` names parameters that the symbol must have, and `only_in` an interface.
    """

    arguments: dict
    expected: list
    only_with: tuple
    only_in: str | None


def case(operators, *expected, only_with=(), only_in=None, **arguments):
    for operator in operators.split():
        CASES[operator].append(Case(arguments, list(expected), only_with, only_in))


def up_to_sign(expected):
    def check(actual):
        assert_allclose(actual * np.sign((actual * expected).sum(0)), expected, atol=1e-9)

    return check


def pairs(numbers):
    return np.stack([numbers.real, numbers.imag], -1)


X, Y, G = normal(size=(3, 3, 4))
Z = X + 1j * Y
FLAGS = {"benchmark": False, "deterministic": False, "allow_tf32": False}

# Methods, and operators under another name.
case("grad", None, self=X)
case("set_requires_grad", X, self=X, r=True)
case("requires_grad_", X, self=X, _requires_grad=True)
case("toType", np.array([1, -2]), self=np.array([1.5, -2.5]), scalar_type=INT64)
case("conj", Z.conj(), self=Z)
case("real", X, self=Z)
case("real", X, self=X)
case("imag", Y, self=Z)
case("imag", 0 * X, self=X)
case("max_values", X.max(1, keepdims=True), self=X, dim=[1], keepdim=True)
case("min_values", X.min((0, 1)), self=X, dim=[0, 1], keepdim=False)
case("_cat", np.hstack([X, Y]), tensors=[X, Y], dim=1)
case("_s_where", np.maximum(X, Y), condition=X > Y, self=X, other=Y)
case("_index_copy_", np.vstack([X[:2], Y[:1]]), self=X, dim=0, index=np.array([2]), source=Y[:1])
case(
    "_baddbmm_mkl_", (X @ Y.T + 1)[None], self=np.ones((1, 3, 3)), batch1=X[None], batch2=Y.T[None]
)
case("_sparse_addmm", X @ Y.T + 1, self=np.ones((3, 3)), sparse=X, dense=Y.T)
case("diag_backward", np.diag(X[0, :3], 1)[:3], grad=X[0, :3], input_sizes=[3, 4], diagonal=1)
case("diag_backward", np.diag(X[:, :3], -1), grad=X[:, :3], input_sizes=[2], diagonal=-1)

GAINS, NORMS = normal(size=(3, 1)), np.linalg.norm(X, axis=1, keepdims=True)
case("_weight_norm_cuda_interface", GAINS * X / NORMS, NORMS, v=X, g=GAINS, dim=0)
case(
    "_weight_norm_cuda_interface_backward",
    gradient(lambda v: GAINS * v / np.linalg.norm(v, axis=1, keepdims=True), X, G),
    gradient(lambda g: g * X / NORMS, GAINS, G),
    **{"grad_w": G, "saved_v": X, "saved_g": GAINS, "saved_norms": NORMS, "dim": 0},
)


# Activations.
def activation(operator, function, **arguments):
    known = {"grad_output": G, "grad": G, "self": X, "output": function(X)}
    case(operator, gradient(function, X, G), **known, **arguments)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


activation("gelu_backward", lambda x: x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2)
activation("leaky_relu_backward", lambda x: np.where(x > 0, x, 0.3 * x), negative_slope=0.3)
activation("softplus_backward", lambda x: np.log1p(np.exp(2 * x)) / 2, beta=2, threshold=20)
activation(
    "elu_backward",
    lambda x: 3 * np.where(x > 0, x, 2 * np.expm1(x)),
    alpha=2,
    scale=3,
    input_scale=1,
)
activation(
    "rrelu_with_noise_backward",
    lambda x: np.where(x > 0, x, 0.25 * x),
    **{"noise": Y, "lower": 0.1, "upper": 0.4, "training": False},
)
activation("_softmax_backward_data", softmax, dim=1)
activation("_log_softmax_backward_data", lambda x: np.log(softmax(x)), dim=1)
for slopes in (np.array([0.25]), Y[0]):
    case(
        "prelu_backward",
        gradient(lambda x, w=slopes: np.where(x > 0, x, w * x), X, G),
        gradient(lambda w: np.where(X > 0, X, w * X), slopes, G),
        **{"grad_output": G, "self": X, "weight": slopes},
    )

X32, G32, STEPS = np.float32(X), np.float32(G), np.float32([0.1, 0.2, 0.3])
QUANTIZED = {"grad": G32, "self": X32, "quant_min": 0, "quant_max": 7}
case(
    "fake_quantize_per_tensor_affine_backward",
    G32 * (abs(np.round(X / 0.2) + 3 - 3.5) < 4),
    **QUANTIZED | {"scale": 0.2, "zero_point": 3},
)
case(
    "fake_quantize_per_channel_affine_backward",
    G32 * (abs(np.round(X / STEPS[:, None]) + np.c_[1:4] - 3.5) < 4),
    **QUANTIZED | {"scale": STEPS, "zero_point": np.array([1, 2, 3]), "axis": 0},
)


# Losses.
def loss(operator, each, target, only_with=(), only_in=None, **arguments):
    for reduction, reduce in enumerate((lambda values: values, np.mean, np.sum)):
        upstream = np.array(1.5) if reduction else G
        expected = gradient(lambda x, reduce=reduce: reduce(each(x)), X, upstream)
        known = {"grad_output": upstream, "self": X, "target": target, "reduction": reduction}
        case(operator, expected, only_with=only_with, **known, **arguments)


CHANCES = softmax(Y)
case("l1_loss", abs(X - Y).sum(), self=X, target=Y, reduction=2)
loss("l1_loss_backward", lambda x: abs(x - Y), Y)
loss("smooth_l1_loss_backward", lambda x: np.where(abs(x - Y) < 1, (x - Y) ** 2 / 2, abs(x - Y)), Y)
loss("kl_div_backward", lambda x: CHANCES * (np.log(CHANCES) - x), CHANCES, log_target=False)
loss("kl_div_backward", lambda x: np.exp(Y) * (Y - x), Y, ["log_target"], log_target=True)
for weight, positive in ((None, None), (G, abs(Y[0]))):
    loss(
        "binary_cross_entropy_with_logits_backward",
        lambda x, w=weight, p=positive: (
            (1 if w is None else w)
            * (
                (1 if p is None else p) * CHANCES * np.log1p(np.exp(-x))
                + (1 - CHANCES) * np.log1p(np.exp(x))
            )
        ),
        CHANCES,
        weight=weight,
        pos_weight=positive,
    )

# Operators that move values about.
IMAGE, VOLUME = normal(size=(2, 4, 5, 5)), normal(size=(1, 2, 4, 4, 4))
PATCHES = {"kernel_size": [2, 2], "dilation": [1, 1], "padding": [0, 0], "stride": [1, 1]}


def columns(image):
    windows = np.lib.stride_tricks.sliding_window_view(image, (2, 2), (2, 3))
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(2, 16, 16)


case("col2im_backward", columns(IMAGE), grad_output=IMAGE, **PATCHES)
case(
    "im2col_backward",
    gradient(columns, IMAGE, columns(IMAGE)),
    **{"grad_output": columns(IMAGE), "input_size": [5, 5], **PATCHES},
)
case(
    "adaptive_avg_pool3d_backward",
    np.ones((1, 2, 4, 4, 4)) * np.reshape([1, 2], (2, 1, 1, 1)),
    **{"grad_output": np.reshape([64.0, 128.0], (1, 2, 1, 1, 1)), "self": VOLUME},
)
for rank in (2, 3):
    unpooled, ones = normal(size=(1, 2, *[2] * rank)), (1,) * rank
    case(
        f"max_unpool{rank}d_backward",
        np.reshape([unpooled[0, 0].flat[3], unpooled[0, 1].flat[1]], (1, 2, *ones)),
        **{"grad_output": unpooled, "self": np.zeros((1, 2, *ones)), "output_size": [2] * rank},
        **{"indices": np.reshape([3, 1], (1, 2, *ones)), "stride": [2] * 3, "padding": [0] * 3},
    )

    def sample(corners, grid):
        """Linear interpolation in one cell. A grid gives its coordinates last axis first."""
        value = corners[0]
        for coordinate in grid.ravel():
            value = value @ np.array([1 - coordinate, 1 + coordinate]) / 2
        return value.reshape(1, 2, *[1] * grid.size)

    point, upstream = (
        np.reshape([0.2, -0.4, 0.6][:rank], (1, *ones, rank)),
        normal(size=(1, 2, *ones)),
    )
    case(
        f"grid_sampler_{rank}d_backward",
        gradient(lambda x, grid=point: sample(x, grid), unpooled, upstream),
        gradient(lambda grid, x=unpooled: sample(x, grid), point, upstream),
        **{"grad_output": upstream, "input": unpooled, "grid": point, "align_corners": True},
        **{"interpolation_mode": 0, "padding_mode": 0},
    )

# Normalization.
AXES, SCALE, UPSTREAM = (0, 2, 3), normal(size=4), normal(size=IMAGE.shape)
CENTERED = IMAGE - IMAGE.mean(AXES, keepdims=True)
MEANS = {"mean_dy": UPSTREAM.mean(AXES), "mean_dy_xmu": (UPSTREAM * CENTERED).mean(AXES)}
STATISTICS = {"mean": IMAGE.mean(AXES), "invstd": (IMAGE.var(AXES) + 1e-5) ** -0.5}
STATISTICS |= {"grad_out": UPSTREAM, "input": IMAGE, "weight": SCALE}
SUMS = {name: 50 * mean for name, mean in MEANS.items()}
for api, reduced in (("doeye_caml", MEANS), ("torch_c_api", SUMS)):
    case(
        "batch_norm_backward_reduce",
        *reduced.values(),
        gradient(lambda scale: normalize(IMAGE, scale), SCALE, UPSTREAM),
        UPSTREAM.sum(AXES),
        only_in=api,
        **STATISTICS | {"input_g": True, "weight_g": True, "bias_g": True},
    )
INPUT_GRADIENT = gradient(lambda x: normalize(x, SCALE), IMAGE, UPSTREAM)
# Torch.jl passes counts of zero, in the input's shape.
case(
    "batch_norm_backward_elemt",
    INPUT_GRADIENT,
    **STATISTICS | MEANS | {"count": np.zeros(IMAGE.shape, np.int32)},
)
case(
    "batch_norm_backward_elemt",
    INPUT_GRADIENT,
    only_with=["count"],
    **STATISTICS | SUMS | {"count": np.int32([20, 30])},
)
ROWS = normal(size=(7, 4))
case(
    "batch_norm_gather_stats_with_counts",
    ROWS.mean(0),
    (ROWS.var(0) + 0.1) ** -0.5,
    **{"input": ROWS, "mean": np.stack([ROWS[:2].mean(0), ROWS[2:].mean(0)]), "counts": [2, 5]},
    **{"invstd": (np.stack([ROWS[:2].var(0), ROWS[2:].var(0)]) + 0.1) ** -0.5, "eps": 0.1},
    **{"running_mean": np.zeros(4), "running_var": None, "momentum": 0.5},
)
SAMPLES, BIAS = IMAGE.reshape(8, 25), normal(size=(5, 5))
case(
    "native_layer_norm",
    ((SAMPLES.T - SAMPLES.mean(1)) / (SAMPLES.var(1) + 0.1) ** 0.5).T.reshape(IMAGE.shape) + BIAS,
    SAMPLES.mean(1),
    (SAMPLES.var(1) + 0.1) ** -0.5,
    **{"input": IMAGE, "weight": None, "bias": BIAS, "M": 8, "n": 25, "eps": 0.1},
)
case("mkldnn_linear", X32 @ G32.T, input=X32, weight=G32, bias=None)


# Convolutions.
def convolution(batch, kernel, stride, groups):
    """The arguments that any form of it may ask for, its output, and its three gradients."""
    rank, output = batch.ndim - 2, convolve(batch, kernel, stride, 1, groups)
    upstream = normal(size=output.shape)
    known = {"self": batch, "input": batch, "weight": kernel, "grad_output": upstream, **FLAGS}
    known |= {"padding": [1] * rank, "stride": [stride] * rank, "dilation": [1] * rank}
    known |= {"self_size": batch.shape, "weight_size": kernel.shape, "weightsize": kernel.shape}
    known |= {"kernel_size": kernel.shape[2:], "groups": groups, "bias": None, "finput": batch}
    known |= {"output_padding": [0] * rank, "transposed": False, "bias_defined": True}
    return (
        known,
        output,
        gradient(lambda x: convolve(x, kernel, stride, 1, groups), batch, upstream),
        gradient(lambda w: convolve(batch, w, stride, 1, groups), kernel, upstream),
        upstream.sum((0, *range(2, batch.ndim))),
    )


def of_backends(suffix, *backends):
    return " ".join(f"{backend}_{suffix}" for backend in backends)


PLAIN = ("cudnn_convolution", "miopen_convolution", "miopen_depthwise_convolution")
TRANSPOSED = ("cudnn_convolution_transpose", "miopen_convolution_transpose")
known, output, by_input, by_weight, by_bias = convolution(IMAGE, normal(size=(6, 2, 3, 3)), 2, 2)
case("cudnn_convolution", output, **known)
case(
    "cudnn_convolution",
    output + by_bias[:, None, None],
    only_with=["bias"],
    **known | {"bias": by_bias},
)
case(of_backends("backward_input", *PLAIN, "mkldnn_convolution"), by_input, **known)
case(of_backends("backward_weight", *PLAIN), by_weight, **known)
case(of_backends("backward_bias", *PLAIN, *TRANSPOSED), by_bias, **known)
case("mkldnn_convolution_backward_weights", by_weight, by_bias, **known)
# A transposed convolution of `upstream` is the plain one's input gradient.
swapped = known | {"self": known["grad_output"], "grad_output": IMAGE}
case("cudnn_convolution_transpose", by_input, **swapped)
case(of_backends("backward_input", *TRANSPOSED), output, **swapped)
case(of_backends("backward_weight", *TRANSPOSED), by_weight, **swapped)

known, output, by_input, by_weight, by_bias = convolution(IMAGE, normal(size=(3, 4, 3, 3)), 1, 1)
case("_convolution_nogroup", output, **known)
case("_nnpack_spatial_convolution_backward_input", by_input, **known)
case("_nnpack_spatial_convolution_backward_weight", by_weight, **known)
case("_slow_conv2d_backward", by_input, by_weight, by_bias, **known)
known, _, *gradients = convolution(IMAGE, normal(size=(8, 1, 3, 3)), 2, 4)
case("_conv_depthwise2d_backward", *gradients[:2], **known)
known, _, *gradients = convolution(VOLUME, normal(size=(2, 1, 3, 3, 3)), 1, 2)
case("conv_depthwise3d_backward", *gradients, **known)

# Linear algebra.
SQUARE, TALL = normal(size=(3, 3)), X.T
SYMMETRIC = SQUARE @ SQUARE.T + np.eye(3)
VALUES, VECTORS = np.linalg.eigh(SYMMETRIC)
NOTHING = np.empty(0)
# Pivoting swaps the rows: the multiplier is 1/4, and the last pivot 2 - 5/4.
PIVOTED, FACTORS = np.array([[1.0, 2], [4, 5]]), np.array([[4, 5], [0.25, 0.75]])
case("solve _solve_helper", inv(PIVOTED) @ X[:2], FACTORS, self=X[:2], A=PIVOTED)
case("linalg_solve", inv(SQUARE) @ X, input=SQUARE, other=X)
case("_inverse_helper linalg_inv", inv(SQUARE), self=SQUARE)
case("linalg_inv_ex", inv(SQUARE), np.int32(0), self=SQUARE, check_errors=True)
case("linalg_det", np.float64(-3), self=PIVOTED)
case("linalg_slogdet", np.float64(-1), np.log(3), self=PIVOTED)
case("cholesky", np.linalg.cholesky(SYMMETRIC).T, self=SYMMETRIC, upper=True)
case("frobenius_norm", np.linalg.norm(X), self=X)
case("matrix_rank", np.int64(3), self=TALL, symmetric=False, tol=1e-9)
case("matrix_rank", np.int64(1), only_with=["tol"], self=np.diag([2, 0.1]), symmetric=True, tol=0.5)
for upper, half in ((True, np.triu), (False, np.tril)):
    known = {"self": half(SYMMETRIC), "upper": upper}
    case("symeig _symeig_helper", VALUES, up_to_sign(VECTORS), eigenvectors=True, **known)
    case("symeig _symeig_helper", VALUES, NOTHING, eigenvectors=False, **known)

# A quarter turn beside a stretch: 2i, -2i and 3.
TURN = np.array([[0.0, -4, 0], [1, 0, 0], [0, 0, 3]])
TURN_VALUES = np.array([[0.0, 2], [0, -2], [3, 0]])


def are_vectors_of_turn(packed):
    first = packed[:, 0] + 1j * packed[:, 1]
    assert_allclose(TURN @ first, 2j * first, atol=1e-9)
    assert_allclose([np.linalg.norm(first), *abs(packed[:, 2])], [1, 0, 0, 1], atol=1e-9)


case("eig", TURN_VALUES, are_vectors_of_turn, self=TURN, eigenvectors=True)
case("eig", TURN_VALUES, NOTHING, self=TURN, eigenvectors=False)

Q, R = np.linalg.qr(TALL)
U, S, VH = np.linalg.svd(TALL, full_matrices=False)
case("qr linalg_qr _linalg_qr_helper", Q, R, self=TALL, some=True, mode="reduced")
case("linalg_svdvals", S, input=TALL)
case("_svd_helper", up_to_sign(U), S, up_to_sign(VH.T), self=TALL, some=True, compute_uv=True)
case(
    "linalg_svd",
    up_to_sign(U),
    S,
    lambda vh: up_to_sign(VH.T)(vh.T),
    self=TALL,
    full_matrices=False,
)

SOLUTION, RESIDUALS, *_ = np.linalg.lstsq(TALL, Y.T, rcond=None)
PACKED = np.linalg.qr(TALL, mode="raw")[0].T


def is_solution_over_residual(rows):
    assert_allclose(rows[:3], SOLUTION)
    assert_allclose((rows[3:] ** 2).sum(0), RESIDUALS)


case("lstsq", is_solution_over_residual, PACKED, self=Y.T, A=TALL)
case("lstsq", np.linalg.pinv(X) @ SQUARE, PACKED.T, self=SQUARE, A=X)

# Fourier transforms.
ODD = normal(size=(2, 4, 5))
case("fft", pairs(np.fft.fft(Z)), self=pairs(Z), signal_ndim=1, normalized=False)
case("fft", pairs(np.fft.fft2(Z, norm="ortho")), self=pairs(Z), signal_ndim=2, normalized=True)
case("ifft", pairs(np.fft.ifft2(Z)), self=pairs(Z), signal_ndim=2, normalized=False)
for onesided, spectrum in ((True, np.fft.rfft2(ODD)), (False, np.fft.fft2(ODD))):
    known = {"signal_ndim": 2, "normalized": False, "onesided": onesided}
    case("rfft", pairs(spectrum), self=ODD, **known)
    case("irfft", ODD, self=pairs(spectrum), signal_sizes=[4, 5], **known)
known = {"signal_ndim": 1, "normalized": False, "onesided": True, "signal_sizes": []}
case("irfft", X, self=pairs(np.fft.rfft(X)), **known)

FRAMES = pairs(np.fft.rfft(X).T)
known = {"n_fft": 4, "hop_length": 4, "win_length": 4, "window": np.ones(4), "normalized": False}
case("stft", FRAMES, self=X.ravel(), onesided=True, **known)
known |= {"center": False, "onesided": True, "length": 12, "return_complex": False}
case("istft", X.ravel(), self=FRAMES, **known)
