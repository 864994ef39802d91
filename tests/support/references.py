"""Plain NumPy definitions to hold libtorch's results against."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def gradient(function, x, upstream, step=1e-5):
    """Of sum(function(x) * upstream), by central differences."""
    result = np.empty_like(x)
    for index in np.ndindex(x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = step
        result[index] = ((function(x + nudge) - function(x - nudge)) * upstream).sum() / (2 * step)
    return result


def convolve(batch, kernel, stride=1, padding=0, groups=1):
    rank = batch.ndim - 2
    spatial = tuple(range(2, batch.ndim))
    padded = np.pad(batch, [(0, 0)] * 2 + [(padding, padding)] * rank)
    windows = sliding_window_view(padded, kernel.shape[2:], spatial)
    windows = windows[(slice(None),) * 2 + (slice(None, None, stride),) * rank]
    where, offset = "xyz"[:rank], "ijk"[:rank]
    pairs = zip(np.split(windows, groups, 1), np.split(kernel, groups), strict=True)
    formula = f"nc{where}{offset},oc{offset}->no{where}"
    return np.concatenate([np.einsum(formula, *pair) for pair in pairs], 1)


def normalize(batch, scale, epsilon=1e-5):
    axes = (0, 2, 3)
    deviation = np.sqrt(batch.var(axes, keepdims=True) + epsilon)
    return (batch - batch.mean(axes, keepdims=True)) / deviation * scale[:, None, None]
