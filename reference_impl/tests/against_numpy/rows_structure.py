"""Operators that move elements, choose among them or make them."""

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from draws import (
    FLOAT,
    INEXACT,
    NUMBERS,
    ORDERED,
    REAL,
    between,
    broadcastable,
    dim,
    dims,
    flag,
    mask,
    new_dim,
    one_of,
    other_than,
    row,
    shape,
    sized,
    tensor,
    tensors,
)

RANKED, MATRICES = (1, 4), (2, 4)


def permutation(draw):
    return draw.sample(range(draw.rank), draw.rank)


def regrouped(draw):
    return draw.choice([[draw.self.size], [1, -1], [*reversed(draw.trial), 1]])


def position(draw):
    return draw.randint(0, draw.trial[draw.dim])


def pieces(draw):
    first = position(draw)
    return [first, 0, draw.trial[draw.dim] - first]


def index_vector(draw):
    return draw.below(draw.trial[draw.dim], [draw.randint(0, 4)])


def distinct_indices(draw):
    return np.array(draw.sample(range(draw.trial[draw.dim]), position(draw)), int)


def index_along(draw):
    size = draw.trial[draw.dim]
    return draw.below(size, draw.along(draw.randint(1, 3) if size else 0))


def rows_for_index(draw):
    return draw.array(draw.along(draw.index.size))


def like_index(draw):
    return draw.array(draw.index.shape)


def at(axis, key, rank):
    return (slice(None),) * (axis % rank) + (key,)


def along(axis, index):
    grid = list(np.indices(index.shape))
    grid[axis] = index
    return tuple(grid)


def assigned(x, key, values, ufunc=None):
    x = x.copy()
    if ufunc:
        ufunc.at(x, key, values)
    else:
        x[key] = values
    return x


def cut(x, size, axis):
    return np.split(x, range(size, x.shape[axis], size), axis)


def padded(mode):
    def pad(x, widths, *value):
        pairs = [(0, 0)] * (x.ndim - len(widths) // 2) + [*np.reshape(widths, (-1, 2))[::-1]]
        return np.pad(x, pairs, mode, **({"constant_values": value[0]} if value else {}))

    return pad


def ordered(x, axis, descending=False):
    indices = np.argsort(-x.astype(float) if descending else x, axis, stable=True)
    return np.take_along_axis(x, indices, axis), indices


def rank_of(x, k, axis):
    return [each.take(k, axis) for each in ordered(x, axis)]


def ascending(draw):
    return np.sort(sized("n")(draw))


def triangle(name):
    return lambda rows, columns, k: np.array(getattr(np, f"{name}_indices")(rows, k, columns))


def side(right):
    return "right" if right else "left"


# fmt: off
VIEWS = [
    row("alias", np.copy, self=tensor),
    row("clone", np.copy, self=tensor),
    row("contiguous", np.copy, self=tensor),
    row("detach", np.copy, self=tensor),
    row("reshape", np.reshape, self=tensor, shape=regrouped),
    row("view", np.reshape, self=tensor, size=regrouped),
    row("ravel", np.ravel, self=tensor),
    row("flatten", lambda x, *_: x.ravel(), self=tensor, start_dim=0, end_dim=-1),
    row("unflatten", lambda x, d, _: np.expand_dims(x, d % x.ndim), rank=RANKED, self=tensor, dim=dim, sizes=lambda d: [1, d.trial[d.dim]]),
    row("squeeze", np.squeeze, self=tensor),
    row("unsqueeze", np.expand_dims, self=tensor, dim=new_dim),
    row("expand", np.broadcast_to, self=broadcastable, size=shape),
    row("permute", np.transpose, self=tensor, dims=permutation),
    row("transpose", np.swapaxes, rank=RANKED, self=tensor, dim0=dim, dim1=dim),
    row("t", np.transpose, rank=(0, 2), self=tensor),
    row("mT", np.matrix_transpose, rank=MATRICES, self=tensor),
    row("adjoint", lambda x: x.mT.conj(), NUMBERS, MATRICES, self=tensor),
    row("movedim", np.moveaxis, rank=RANKED, self=tensor, source=dim, destination=dim),
    row("atleast_1d", np.atleast_1d, self=tensor),
    row("atleast_2d", np.atleast_2d, self=tensor),
    row("atleast_3d", np.atleast_3d, self=tensor),
    row("broadcast_tensors", lambda xs: np.broadcast_arrays(*xs), tensors=lambda d: [broadcastable(d), broadcastable(d)]),
    row("select", lambda x, d, i: x[at(d, i, x.ndim)], rank=RANKED, self=tensor, dim=dim, index=between(-2, 2)),
    row("slice", lambda x, d, *s: x[at(d, slice(*s), x.ndim)], rank=RANKED, self=tensor, dim=dim, start=between(-5, 3), end=between(-3, 7), step=between(1, 3)),
    row("narrow", lambda x, d, s, n: x[at(d, slice(s, s + n), x.ndim)], rank=RANKED, self=tensor, dim=dim, start=position, length=lambda d: d.randint(0, d.trial[d.dim] - d.start)),
    row("diagonal", np.diagonal, rank=MATRICES, self=tensor, offset=between(-4, 4), dim1=dim, dim2=other_than("dim1")),
    row("unfold", lambda x, d, n, step: sliding_window_view(x, n, d)[at(d, slice(None, None, step), x.ndim)], rank=RANKED, self=tensor, dimension=dim, size=between(0, 3), step=between(1, 3)),
    row("view_as_real", lambda x: np.stack([x.real, x.imag], -1), ("complex64",), self=tensor),
    row("view_as_complex", lambda x: x[..., 0] + 1j * x[..., 1], FLOAT, self=lambda d: d.array([*d.trial, 2])),
    row("as_strided", lambda x, size, steps: as_strided(x, size, np.multiply(steps, x.itemsize)), rank=1, self=lambda d: d.array([13]), size=between(0, 3, 2), stride=between(0, 3, 2)),
    row("expand_as", lambda x, y: np.broadcast_to(x, y.shape), self=broadcastable, other=tensor),
    *[row(name, lambda x, y: x.reshape(y.shape), self=tensor, other=lambda d: d.self.T) for name in ["view_as", "reshape_as"]],
    row("numpy_T", np.transpose, rank=(1, 2), self=tensor),
    row("matrix_H", lambda x: x.T.conj(), NUMBERS, 2, self=tensor),
    row("numel", np.size, self=tensor),
    row("dim", np.ndim, self=tensor),
    row("size", np.size, rank=RANKED, self=tensor, dim=dim),
]

COPIES = [
    row("flip", np.flip, rank=RANKED, self=tensor, dims=dims),
    row("fliplr", np.fliplr, self=tensor),
    row("flipud", np.flipud, self=tensor),
    row("roll", np.roll, rank=RANKED, self=tensor, shifts=between(-7, 7, 2), dims=lambda d: [dim(d), dim(d)]),
    row("rot90", np.rot90, rank=MATRICES, self=tensor, k=between(-5, 5), dims=lambda d: permutation(d)[:2]),
    row("repeat", np.tile, self=tensor, repeats=lambda d: between(0, 2, d.rank + 1)(d)),
    row("tile", np.tile, self=tensor, dims=between(0, 2, 2)),
    row("repeat_interleave", np.repeat, rank=RANKED, self=tensor, repeats=between(0, 3), dim=dim),
    row("tril", np.tril, rank=MATRICES, self=tensor, diagonal=between(-4, 4)),
    row("triu", np.triu, rank=MATRICES, self=tensor, diagonal=between(-4, 4)),
    row("diag", np.diag, self=tensor, rank=(1, 2), diagonal=between(-2, 2)),
    row("diagflat", np.diagflat, rank=(0, 2), self=tensor, offset=between(-2, 2)),
    row("fft_fftshift", np.fft.fftshift, rank=RANKED, self=tensor, dim=dims),
    row("fft_ifftshift", np.fft.ifftshift, rank=RANKED, self=tensor, dim=dims),
    row("constant_pad_nd", padded("constant"), rank=MATRICES, self=tensor, pad=between(0, 2, 4), value=1),
    *[
        row(f"{name}_pad{rank}d", padded(mode), INEXACT, self=sized("nC" + "DHW"[-rank:]), padding=between(0, 3, 2 * rank))
        for name, mode in [("reflection", "reflect"), ("replication", "edge")] for rank in (1, 2, 3)
    ],
    row("pad", lambda x, widths, _: padded("wrap")(x, widths), self=sized("nCHW"), pad=between(0, 3, 4), mode="circular"),
    row("diag_embed", lambda x, k, *_: np.diag(x, k), rank=1, self=tensor, offset=between(-2, 2), dim1=-2, dim2=-1),
    row("to", lambda x, dtype: x.astype(dtype), ORDERED, self=tensor, dtype=one_of(np.dtype("int64"), np.dtype("bool"))),
    row("copy", lambda x, y: np.broadcast_to(y, x.shape), self=tensor, src=broadcastable),
]

JOINS = [
    row("cat", np.concatenate, rank=RANKED, tensors=tensors, dim=dim),
    row("stack", np.stack, tensors=tensors, dim=new_dim),
    *[row(name, getattr(np, name), tensors=tensors) for name in ["hstack", "vstack", "dstack", "column_stack"]],
    row("meshgrid", lambda xs, order: np.meshgrid(*xs, indexing=order), tensors=lambda d: [sized(letter)(d) for letter in "abc"], indexing=one_of("ij", "xy")),
    row("cartesian_prod", lambda xs: np.stack(np.meshgrid(*xs, indexing="ij"), -1).reshape(-1, 2), tensors=lambda d: [sized(letter)(d) for letter in "ab"]),
    row("block_diag", lambda xs: np.block([[xs[0], 0 * xs[0]], [0 * xs[1], xs[1]]]), NUMBERS, tensors=lambda d: [sized(each)(d) for each in ("an", "bn")]),
    row("unbind", lambda x, d: np.unstack(x, axis=d), rank=RANKED, self=tensor, dim=dim),
    row("split", cut, rank=RANKED, self=tensor, split_size=between(1, 4), dim=dim),
    row("chunk", lambda x, n, d: cut(x, -(-x.shape[d] // n), d), rank=RANKED, empty=False, self=tensor, chunks=between(1, 4), dim=dim),
    row("split_with_sizes", lambda x, d, sizes: np.split(x, np.cumsum(sizes[:-1]), d), rank=RANKED, self=tensor, dim=dim, split_sizes=pieces),
    row("tensor_split", np.array_split, rank=RANKED, self=tensor, sections=between(1, 5), dim=dim),
    row("tensor_split", np.array_split, rank=RANKED, self=tensor, indices=between(-3, 7, 2), dim=dim),
    *[row(name, getattr(np, name), rank=(2, 4), self=tensor, sections=between(1, 2)) for name in ["hsplit", "vsplit", "dsplit"]],
]

INDEXING = [
    row("where", np.where, condition=mask, self=tensor, other=broadcastable),
    row("masked_fill", lambda x, m, v: np.where(m, x.dtype.type(v), x), self=tensor, mask=mask, value=1),
    row("masked_select", lambda x, m: x[np.broadcast_to(m, x.shape)], self=tensor, mask=mask),
    row("masked_scatter", lambda x, m, s: assigned(x, m, s.ravel()[: m.sum()]), self=tensor, mask=lambda d: d.array(d.trial, "bool"), source=tensor),
    row("nonzero", np.argwhere, self=tensor),
    row("nonzero_numpy", np.nonzero, rank=RANKED, self=tensor),
    row("put", lambda x, i, s, _: assigned(x.ravel(), i, s, np.add).reshape(x.shape), self=tensor, index=lambda d: d.below(d.self.size, [4]), source=like_index, accumulate=True),
    row("index_reduce", lambda x, d, i, s, *_: assigned(x, at(d, i, x.ndim), s, np.minimum), REAL, RANKED, self=tensor, dim=dim, index=index_vector, source=rows_for_index, reduce="amin", include_self=True),
    row("diagonal_scatter", lambda x, s, *_: assigned(x, np.diag_indices(s.size), s), rank=2, self=tensor, src=lambda d: d.array([min(d.trial)]), offset=0, dim1=0, dim2=1),
    row("take", np.take, self=tensor, index=lambda d: d.below(d.self.size, [2, 3])),
    row("index_select", lambda x, d, i: np.take(x, i, d), rank=RANKED, self=tensor, dim=dim, index=index_vector),
    row("gather", lambda x, d, i: np.take_along_axis(x, i, d), rank=RANKED, self=tensor, dim=dim, index=index_along),
    row("take_along_dim", lambda x, d, i: np.take_along_axis(x, i, d), rank=RANKED, self=tensor, dim=dim, indices=index_along),
    row("scatter", lambda x, d, i, s: assigned(x, along(d, i), s), rank=RANKED, self=tensor, dim=dim, index=index_along, src=like_index),
    row("scatter_add", lambda x, d, i, s: assigned(x, along(d, i), s, np.add), rank=RANKED, self=tensor, dim=dim, index=index_along, src=like_index),
    row("scatter_reduce", lambda x, d, i, s, how, _: assigned(x, along(d, i), s, {"prod": np.multiply, "amax": np.maximum}[how]), REAL, RANKED, self=tensor, dim=dim, index=index_along, src=like_index, reduce=one_of("prod", "amax"), include_self=True),
    row("index_add", lambda x, d, i, s, a: assigned(x, at(d, i, x.ndim), a * s, np.add), NUMBERS, RANKED, self=tensor, dim=dim, index=index_vector, source=rows_for_index, alpha=2),
    row("index_copy", lambda x, d, i, s: assigned(x, at(d, i, x.ndim), s), rank=RANKED, self=tensor, dim=dim, index=distinct_indices, source=rows_for_index),
    row("index_fill", lambda x, d, i, v: assigned(x, at(d, i, x.ndim), v), rank=RANKED, self=tensor, dim=dim, index=index_vector, value=1),
    row("index", lambda x, keys: x[tuple(slice(None) if k is None else k for k in keys)], rank=RANKED, empty=False, self=tensor, indices=lambda d: [d.choice([None, d.below(n, [3]), d.below(n, [2, 1])]) for n in d.trial[:-1]] + [d.below(d.trial[-1], [3])]),
    row("index_put", lambda x, keys, v, _: assigned(x, tuple(keys), v, np.add), rank=RANKED, self=tensor, indices=lambda d: [d.below(d.trial[0], [4])], values=lambda d: d.array(d.trial[1:]), accumulate=True),
    row("select_scatter", lambda x, d, s, i: assigned(x, at(d, i, x.ndim), s), rank=RANKED, empty=False, self=tensor, dim=dim, src=lambda d: np.asarray(tensor(d).take(0, d.dim)), index=between(-1, 0)),
    row("slice_scatter", lambda x, d, s, *cut: assigned(x, at(d, slice(*cut), x.ndim), s), rank=RANKED, self=tensor, dim=dim, src=lambda d: d.array(d.along(d.trial[d.dim] // 2)), start=1, end=9, step=2),
    row("embedding", lambda w, i, _: w[i], FLOAT, weight=sized("Nm"), indices=lambda d: d.below(len(d.weight), d.trial), padding_idx=-1),
    row("one_hot", lambda i, n: np.eye(n, dtype=int)[i], self=lambda d: d.below(3, d.trial), num_classes=4),
]

SORTING = [
    row("sort", lambda x, _, d, down: ordered(x, d, down), ORDERED, RANKED, self=tensor, stable=flag, dim=dim, descending=flag),
    row("argsort", lambda x, _, d, down: ordered(x, d, down)[1], ORDERED, RANKED, self=tensor, stable=flag, dim=dim, descending=flag),
    row("msort", lambda x: np.sort(x, 0), ORDERED, RANKED, self=tensor),
    row("topk", lambda x, k, d, down, _: [each.take(np.arange(k), d) for each in ordered(x, d, down)], REAL, RANKED, False, self=tensor, k=between(0, 3), dim=dim, largest=flag, sorted=True),
    row("kthvalue", lambda x, k, d: rank_of(x, k - 1, d), REAL, RANKED, False, self=tensor, k=between(1, 3), dim=dim),
    row("median", lambda x, d: rank_of(x, (x.shape[d] - 1) // 2, d), REAL, RANKED, False, self=tensor, dim=dim),
    row("quantile", lambda x, q, d, how: np.quantile(x, q, d, method=how), FLOAT, RANKED, False, self=tensor, q=one_of(0.0, 0.3, 0.5, 1.0), dim=dim, interpolation=one_of("linear", "lower", "higher", "midpoint")),
    row("_unique2", lambda x, *_: np.unique(x, return_inverse=True, return_counts=True), ORDERED, self=tensor, sorted=True, return_inverse=True, return_counts=True),
    row("unique_dim", lambda x, d, *_: np.unique(x, False, True, True, d), ORDERED, RANKED, False, self=tensor, dim=dim, sorted=True, return_inverse=True, return_counts=True),
    row("searchsorted", lambda a, x, right: np.searchsorted(a, x, side(right)), REAL, sorted_sequence=ascending, self=tensor, right=flag),
    row("bucketize", lambda x, a, right: np.searchsorted(a, x, side(right)), REAL, self=tensor, boundaries=ascending, right=flag),
    row("isin", lambda x, y, invert: np.isin(x, y, invert=invert), REAL, elements=tensor, test_elements=sized("nm"), invert=flag),
    row("bincount", lambda x, n: np.bincount(x, minlength=n), self=lambda d: d.below(5, d.sizes("n")), minlength=between(0, 7)),
    row("histc", lambda x, n, *ends: np.histogram(x, n, ends)[0].astype(float), FLOAT, self=tensor, bins=one_of(1, 4), min=-2, max=2),
]

FACTORIES = [
    row("zeros", np.zeros, FLOAT, size=shape),
    row("ones", np.ones, size=shape, dtype=lambda d: np.dtype(d.item)),
    row("full", np.full, FLOAT, size=shape, fill_value=one_of(True, 3, 0.1)),
    *[row(name, getattr(np, name), self=tensor) for name in ["zeros_like", "ones_like"]],
    row("full_like", np.full_like, self=tensor, fill_value=2),
    row("fill", np.full_like, self=tensor, value=2),
    row("new_full", lambda x, size, v: np.full(size, v, x.dtype), self=tensor, size=between(0, 3, 2), fill_value=2),
    row("kaiser_window", lambda n, _, beta: np.kaiser(n, beta), FLOAT, window_length=between(0, 9), periodic=False, beta=one_of(0.0, 12.0)),
    row("eye", np.eye, FLOAT, n=between(0, 4), m=between(0, 4)),
    row("arange", np.arange, FLOAT, start=between(-3, 0), end=one_of(1, 5, 2.5), step=one_of(1, 2, 0.3)),
    row("linspace", np.linspace, FLOAT, start=between(-3, 3), end=one_of(5, -2.5), steps=between(0, 7)),
    row("logspace", lambda a, b, n, base: np.logspace(a, b, n, base=base), FLOAT, start=between(-3, 3), end=one_of(5, -2.5), steps=between(0, 7), base=one_of(2.0, 10.0)),
    *[row(f"{name}_indices", triangle(name), row=between(0, 4), col=between(0, 4), offset=between(-3, 3)) for name in ["tril", "triu"]],
    *[row(f"{name}_window", window, FLOAT, window_length=between(0, 9), periodic=False) for name, window in [("hann", lambda n, _: np.hanning(n)), ("hamming", lambda n, _: np.hamming(n)), ("blackman", lambda n, _: np.blackman(n)), ("bartlett", lambda n, _: np.bartlett(n))]],
    *[row(f"fft_{name}", getattr(np.fft, name), FLOAT, n=between(1, 8), d=one_of(1.0, 0.3)) for name in ["fftfreq", "rfftfreq"]],
]
# fmt: on

ROWS = VIEWS + COPIES + JOINS + INDEXING + SORTING + FACTORIES
