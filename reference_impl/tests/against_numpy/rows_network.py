"""The layers of neural networks, from sliding windows and their formulas."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from draws import FLOAT, FLOATS, between, dim, one_of, row, sized, tensor

RANKED = (1, 4)
EPS = 1e-3
REDUCTIONS = (np.asarray, np.mean, np.sum)


def windows(x, kernel, stride, padding, dilation=None, fill=0):
    """The window at each output position, in as many more last dimensions as the kernel has."""
    rank = len(kernel)
    dilation = dilation or [1] * rank
    x = np.pad(x, [(0, 0)] * (x.ndim - rank) + [(p, p) for p in padding], constant_values=fill)
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    views = sliding_window_view(x, spans, tuple(range(-rank, 0)))
    return views[(..., *(slice(None, None, step) for step in (*stride, *dilation)))]


def last(rank):
    return tuple(range(-rank, 0))


def convolve(x, weight, bias, stride, padding, dilation, groups):
    rank = weight.ndim - 2
    patches = windows(x, weight.shape[2:], stride, padding, dilation)
    axes = ((1, *last(rank)), (1, *last(rank)))
    parts = zip(np.split(patches, groups, 1), np.split(weight, groups), strict=True)
    return np.moveaxis(np.concatenate([np.tensordot(*p, axes) for p in parts], -1) + bias, -1, 1)


def convolve_transposed(x, weight, bias, stride, padding, dilation, *_):
    """A convolution of the input, spread out with zeros, by the flipped kernel."""
    rank = len(stride)
    spread = np.zeros((*x.shape[:2], *(np.subtract(x.shape[2:], 1) * stride + 1)))
    spread[(..., *(slice(None, None, step) for step in stride))] = x
    margin = np.subtract(weight.shape[2:], 1) * dilation - padding
    kernel = np.flip(weight, last(rank)).swapaxes(0, 1)
    return convolve(spread, kernel, bias, [1] * rank, margin, dilation, 1)


def max_pool(x, kernel, *geometry):
    rank = len(kernel)
    places = np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
    values, indices = (
        views.reshape(*views.shape[:-rank], np.prod(kernel))
        for views in (
            windows(x, kernel, *geometry, fill=-np.inf),
            windows(np.broadcast_to(places, x.shape), kernel, *geometry),
        )
    )
    first = values.argmax(-1, keepdims=True)
    return values.max(-1), np.take_along_axis(indices, first, -1)[..., 0]


def avg_pool(x, kernel, stride, padding, count_padding):
    views = windows(x, kernel, stride, padding, fill=0 if count_padding else np.nan)
    return np.nanmean(views, last(len(kernel)))


def adaptive_avg_pool(x, size):
    for axis, count in zip(last(len(size)), size, strict=True):
        n = x.shape[axis]
        bins = [np.arange(i * n // count, -(-(i + 1) * n // count)) for i in range(count)]
        x = np.stack([x.take(each, axis).mean(axis) for each in bins], axis)
    return x


def im2col(x, kernel, dilation, padding, stride):
    views = windows(x, kernel, stride, padding, dilation).transpose(0, 1, 4, 5, 2, 3)
    return views.reshape(len(x), np.prod(views.shape[1:4]), np.prod(views.shape[4:]))


def pixel_shuffle(x, r):
    n, c, h, w = x.shape
    blocks = x.reshape(n, c // r**2, r, r, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c // r**2, h * r, w * r)


def upsample_nearest(x, size):
    for axis, count in zip(last(len(size)), size, strict=True):
        x = x.take(np.arange(count) * x.shape[axis] // count, axis)
    return x


def upsample_linear(x, size, corners):
    for axis, count in zip(last(len(size)), size, strict=True):
        n = x.shape[axis]
        at = np.linspace(0, n - 1, count) if corners else (np.arange(count) + 0.5) * n / count - 0.5
        weights = np.array([np.interp(at, np.arange(n), unit) for unit in np.eye(n)])
        x = np.moveaxis(np.tensordot(x, weights, (axis, 0)), -1, axis)
    return x


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + EPS)


def per_channel(x, weight, bias):
    return x * weight[:, None] + bias[:, None]


def group_norm(x, groups, weight, bias, _):
    grouped = x.reshape(len(x), groups, np.prod(x.shape[1:]) // groups)
    return per_channel(standardized(grouped, -1).reshape(x.shape), weight, bias)


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def loss(formula):
    return lambda x, y, how, *rest: REDUCTIONS[how](formula(x - y, *rest))


def huber(error, delta):
    return np.where(abs(error) < delta, error**2 / 2, delta * (abs(error) - delta / 2))


def image(rank):
    return sized("nC" + "DHW"[-rank:])


def convolution_row(op, rank, formula, groups, **more):
    return row(
        op,
        formula,
        FLOAT,
        input=lambda d: d.array([*d.sizes("n"), 4, *d.sizes("DHW"[-rank:])]),
        weight=lambda d: d.array([4, 4 // groups, *between(2, 3, rank)(d)]),
        bias=lambda d: d.array([4]),
        stride=between(1, 3, rank),
        padding=between(0, 1, rank),
        dilation=between(1, 2, rank),
        groups=groups,
        **more,
    )


def pooling(rank):
    geometry = {"kernel_size": (2, 3), "stride": (1, 3), "padding": (0, 1)}
    return {"self": image(rank)} | {name: between(*ends, rank) for name, ends in geometry.items()}


RANKS = (1, 2, 3)
LOSS = {"self": tensor, "target": tensor, "reduction": between(0, 2)}

# fmt: off
ROWS = [
    *[convolution_row(f"conv{n}d", n, convolve, 2) for n in RANKS],
    *[convolution_row(f"conv_transpose{n}d", n, convolve_transposed, 1, output_padding=[0] * n) for n in RANKS],
    *[row(f"max_pool{n}d_with_indices", max_pool, FLOAT, **pooling(n), dilation=between(1, 2, n)) for n in RANKS],
    *[row(f"avg_pool{n}d", avg_pool, FLOAT, **pooling(n), count_include_pad=one_of(False, True)) for n in RANKS],
    *[row(f"adaptive_avg_pool{n}d", adaptive_avg_pool, FLOAT, self=image(n), output_size=between(1, 7, n)) for n in RANKS],
    *[row(f"upsample_nearest{n}d", upsample_nearest, FLOAT, self=image(n), output_size=between(1, 9, n)) for n in RANKS],
    *[row(f"upsample_{name}{n}d", upsample_linear, FLOAT, self=image(n), output_size=between(1, 9, n), align_corners=one_of(False, True)) for n, name in enumerate(["linear", "bilinear", "trilinear"], 1)],
    row("im2col", im2col, FLOAT, self=image(2), kernel_size=between(1, 3, 2), dilation=between(1, 2, 2), padding=between(0, 2, 2), stride=between(1, 3, 2)),
    row("pixel_shuffle", pixel_shuffle, self=lambda d: d.array([*d.sizes("n"), 8, *d.sizes("hw")]), upscale_factor=between(1, 2)),
    row("channel_shuffle", lambda x, g: x.reshape(len(x), g, 6 // g, 3).swapaxes(1, 2).reshape(x.shape), self=lambda d: d.array([*d.sizes("n"), 6, 3]), groups=between(1, 3)),
    row("softmax", lambda x, d: np.exp(log_softmax(x, d)), FLOATS, RANKED, self=tensor, dim=dim),
    row("scaled_dot_product_attention", lambda q, k, v, _, scale: np.exp(log_softmax(q @ k.mT * scale, -1)) @ v, FLOAT, query=sized("nLE"), key=sized("nSE"), value=sized("nSV"), dropout_p=0.0, scale=0.3),
    row("log_softmax", log_softmax, FLOATS, RANKED, self=tensor, dim=dim),
    row("layer_norm", lambda x, _, w, b, __: standardized(x, (1, 2)) * w + b, FLOAT, input=sized("nCW"), normalized_shape=lambda d: d.sizes("CW"), weight=sized("CW"), bias=sized("CW"), eps=EPS),
    row("rms_norm", lambda x, _, w, __: x / np.sqrt((x * x).mean(-1, keepdims=True) + EPS) * w, FLOAT, input=sized("nCW"), normalized_shape=lambda d: d.sizes("W"), weight=sized("W"), eps=EPS),
    row("batch_norm", lambda x, w, b, *_: per_channel(standardized(x, (0, 2)), w, b), FLOAT, input=sized("NCW"), weight=sized("C"), bias=sized("C"), training=True, momentum=0.1, eps=EPS),
    row("group_norm", group_norm, FLOAT, input=lambda d: d.array([*d.sizes("n"), 6, 5]), num_groups=one_of(1, 2, 6), weight=lambda d: d.array([6]), bias=lambda d: d.array([6]), eps=EPS),
    row("relu", lambda x: np.maximum(x, 0), FLOATS, self=tensor),
    row("elu", lambda x, a, *_: np.where(x > 0, x, a * np.expm1(x)), FLOATS, self=tensor, alpha=1.5, scale=1, input_scale=1),
    row("glu", lambda x, _: x[..., :2] * sigmoid(x[..., 2:]), FLOATS, self=lambda d: d.array([*d.trial, 4]), dim=-1),
    row("log_sigmoid", lambda x: np.log(sigmoid(x)), FLOATS, self=tensor),
    row("sigmoid", sigmoid, FLOATS, self=tensor),
    row("silu", lambda x: x * sigmoid(x), FLOATS, self=tensor),
    row("mish", lambda x: x * np.tanh(np.log1p(np.exp(x))), FLOATS, self=tensor),
    row("hardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6, FLOATS, self=tensor),
    row("hardtanh", np.clip, FLOATS, self=tensor, min_val=-1, max_val=2),
    row("leaky_relu", lambda x, a: np.where(x > 0, x, a * x), FLOATS, self=tensor, negative_slope=0.1),
    row("softplus", lambda x, b, _: np.logaddexp(0, b * x) / b, FLOATS, self=tensor, beta=2, threshold=20),
    row("mse_loss", loss(np.square), FLOAT, **LOSS),
    row("l1_loss", loss(np.abs), FLOAT, **LOSS),
    row("huber_loss", loss(huber), FLOAT, **LOSS, delta=1.5),
    row("nll_loss", lambda x, t, how, _: REDUCTIONS[how](-x[np.arange(len(t)), t]), FLOAT, self=sized("NC"), target=lambda d: d.below(d.self.shape[1], d.sizes("N")), reduction=between(0, 2), ignore_index=-100),
    row("smooth_l1_loss", loss(lambda error, beta: huber(error, beta) / beta), FLOAT, **LOSS, beta=1.5),
]
# fmt: on
