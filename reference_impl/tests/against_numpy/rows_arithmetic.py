"""Pointwise operators, reductions, scans, products, linear algebra and Fourier transforms."""

import numpy as np

from draws import (
    ALL,
    FLOAT,
    FLOATS,
    INEXACT,
    INTEGRAL,
    NUMBERS,
    ORDERED,
    REAL,
    between,
    broadcastable,
    dim,
    dims,
    flag,
    one_of,
    positive,
    row,
    sized,
    tensor,
)

RANKED = (1, 4)
WIDE = ("float32", "complex64", "int64")


def reducing(function):
    return lambda x, axes, keep: function(x, axis=tuple(np.atleast_1d(axes)), keepdims=keep)


def finding(function):
    return lambda x, axis, keep: function(x, axis, keepdims=keep)


def extreme(value, index):
    return lambda *arguments: (finding(value)(*arguments), finding(index)(*arguments))


def running(ufunc):
    """The running extreme, and the last place where it was met."""

    def scan(x, axis):
        best = ufunc.accumulate(x, axis)
        return best, np.maximum.accumulate(np.where(x == best, np.indices(x.shape)[axis], 0), axis)

    return scan


def spread(function):
    return lambda x, axes, ddof, keep: function(x, tuple(axes), ddof=ddof, keepdims=keep)


def log_sum_exp(x, axis, keepdims):
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


def well_conditioned(draw):
    a = sized("bnn")(draw)
    return a + np.eye(a.shape[-1], dtype=a.dtype) * 16


def positive_definite(draw):
    a = np.round(sized("bnn")(draw))
    return a @ a.mT.conj() + np.eye(a.shape[-1], dtype=a.dtype)


def edges(count):
    """Whole numbers that increase, from below most elements to above."""
    return lambda d: np.array(sorted(d.sample(range(-4, 5), count)), d.item)


def weights(draw):
    return np.abs(sized("N")(draw)).astype("float32") + 1


def least_squares(a, b, rcond, _):
    solution, residuals, rank, values = np.linalg.lstsq(a, b, rcond)
    return solution, residuals, np.int64(rank), values


def short_time(x, size, hop, window, center, mode, *_):
    padded = np.pad(
        x, size // 2 * center, {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    )
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[::hop]
    return np.fft.fft(frames * window).T


def distances(a, b, p):
    return np.linalg.norm(a[..., :, None, :] - b[..., None, :, :], p, axis=-1)


def operands(equation):
    return lambda draw: [sized(letters)(draw) for letters in equation.split("->")[0].split(",")]


def named(names):
    """NumPy's function for each name, which is its own unless another follows a colon."""
    return [(name.split(":")[0], getattr(np, name.split(":")[-1])) for name in names.split()]


POLYNOMIALS = {
    "chebyshev_polynomial_t": np.polynomial.Chebyshev,
    "hermite_polynomial_h": np.polynomial.Hermite,
    "hermite_polynomial_he": np.polynomial.HermiteE,
    "laguerre_polynomial_l": np.polynomial.Laguerre,
    "legendre_polynomial_p": np.polynomial.Legendre,
}
NORM = one_of("backward", "forward", "ortho")

# fmt: off
POINTWISE = [
    *[row(op, f, (*FLOATS, "complex64"), self=tensor) for op, f in named("sin cos tan sinh cosh tanh asinh atan exp exp2 expm1 sinc reciprocal")],
    *[row(op, f, FLOATS, self=tensor) for op, f in named("asin acos acosh atanh log log2 log10 log1p sqrt deg2rad rad2deg i0 angle")],
    *[row(op, f, REAL, self=tensor) for op, f in named("ceil floor trunc round sign signbit isposinf isneginf")],
    *[row(op, f, NUMBERS, self=tensor) for op, f in named("abs neg:negative square conj_physical:conj sgn:sign real isnan isinf isfinite isreal logical_not")],
    *[row(op, f, NUMBERS, self=tensor, other=broadcastable) for op, f in named("mul:multiply eq:equal ne:not_equal logical_and logical_or logical_xor")],
    *[row(op, f, REAL, self=tensor, other=broadcastable) for op, f in named("lt:less le:less_equal gt:greater ge:greater_equal maximum minimum fmax fmin")],
    *[row(op, f, FLOATS, self=tensor, other=broadcastable) for op, f in named("div:divide atan2 hypot copysign logaddexp logaddexp2")],
    *[row(op, f, REAL, self=broadcastable, other=positive) for op, f in named("remainder fmod floor_divide")],
    *[row(op, f, INTEGRAL, self=tensor, other=broadcastable) for op, f in named("bitwise_and bitwise_or bitwise_xor gcd lcm")],
    *[row(op, f, INTEGRAL, self=broadcastable, other=positive) for op, f in named("bitwise_left_shift bitwise_right_shift")],
    row("add", lambda x, y, a: x + a * y, NUMBERS, self=tensor, other=broadcastable, alpha=between(-2, 3)),
    row("sub", lambda x, y, a: x - a * y, NUMBERS, self=tensor, other=broadcastable, alpha=between(-2, 3)),
    row("pow", np.power, FLOATS, self=positive, exponent=broadcastable),
    row("heaviside", np.heaviside, FLOATS, self=tensor, values=broadcastable),
    row("clamp", np.clip, REAL, self=tensor, min=broadcastable, max=broadcastable),
    row("isclose", np.isclose, FLOAT, self=tensor, other=broadcastable, rtol=0.3, atol=0.7),
    row("allclose", np.allclose, FLOAT, self=tensor, other=broadcastable, rtol=0.3, atol=2.7),
    row("equal", np.array_equal, self=tensor, other=lambda d: d.choice([d.self, broadcastable(d)])),
    row("bitwise_not", np.invert, (*INTEGRAL, "bool"), self=tensor),
    row("imag", np.imag, ("complex64",), self=tensor),
    row("rsqrt", lambda x: x**-0.5, FLOATS, self=positive),
    row("frac", lambda x: np.modf(x)[0], FLOATS, self=tensor),
    row("frexp", np.frexp, FLOATS, self=tensor),
    row("xlogy", lambda x, y: x * np.log(y), FLOATS, self=broadcastable, other=positive),
    row("complex", lambda x, y: x + 1j * y, FLOAT, real=tensor, imag=broadcastable),
    row("polar", lambda r, angle: r * np.exp(1j * angle), FLOAT, abs=positive, angle=broadcastable),
    row("lerp", lambda x, y, w: x + w * (y - x), INEXACT, self=tensor, end=broadcastable, weight=broadcastable),
    row("addcmul", lambda x, y, z, v: x + v * y * z, NUMBERS, self=tensor, tensor1=broadcastable, tensor2=broadcastable, value=3),
    row("addcdiv", lambda x, y, z, v: x + v * y / z, FLOATS, self=tensor, tensor1=broadcastable, tensor2=positive, value=3),
    *[row(f"special_{name}", lambda x, n, kind=kind: kind.basis(n)(x), FLOAT, x=tensor, n=between(0, 7)) for name, kind in POLYNOMIALS.items()],
]

REDUCTIONS = [
    *[row(op, f, types, self=tensor) for types, names in [(ALL, "sum all any count_nonzero"), (WIDE, "prod"), (INEXACT, "mean"), (ORDERED, "max min")] for op, f in named(names)],
    *[row(op, reducing(f), types, RANKED, self=tensor, dim=dims, keepdim=flag) for types, names in [(ALL, "sum all any"), (INEXACT, "mean"), (FLOATS, "nansum nanmean"), (ORDERED, "amax amin")] for op, f in named(names)],
    *[row(op, finding(f), types, RANKED, self=tensor, dim=dim, keepdim=flag) for types, names in [(WIDE, "prod"), (REAL, "argmax argmin")] for op, f in named(names)],
    *[row(op, spread(f), INEXACT, RANKED, self=tensor, dim=dims, correction=between(0, 1), keepdim=flag) for op, f in named("var std")],
    row("max", extreme(np.max, np.argmax), ORDERED, RANKED, self=tensor, dim=dim, keepdim=flag),
    row("min", extreme(np.min, np.argmin), ORDERED, RANKED, self=tensor, dim=dim, keepdim=flag),
    row("aminmax", extreme(np.min, np.max), ORDERED, RANKED, self=tensor, dim=dim, keepdim=flag),
    row("logsumexp", reducing(log_sum_exp), FLOATS, RANKED, self=tensor, dim=dims, keepdim=flag),
    row("linalg_vector_norm", lambda x, p, axes, keep: np.linalg.vector_norm(x, ord=p, axis=tuple(axes), keepdims=keep), INEXACT, RANKED, self=tensor, ord=one_of(0, 1, 2, 3.5), dim=dims, keepdim=flag),
    row("trace", np.trace, WIDE, 2, self=tensor),
    row("var_mean", lambda x, d, c, keep: (spread(np.var)(x, d, c, keep), reducing(np.mean)(x, d, keep)), INEXACT, RANKED, self=tensor, dim=dims, correction=between(0, 1), keepdim=flag),
    row("linalg_matrix_norm", lambda x, p, *_: np.linalg.matrix_norm(x, ord=p), INEXACT, self=sized("bMN"), ord=one_of("fro", 1, -1), dim=[-2, -1]),
    row("dist", lambda x, y, p: np.linalg.vector_norm(x - y, ord=p), FLOAT, self=tensor, other=broadcastable, p=one_of(1, 2, 3)),
    row("sum_to_size", lambda x, _: x.sum(0, keepdims=True), INEXACT, RANKED, self=tensor, size=lambda d: [1, *d.trial[1:]]),
    row("trapezoid", lambda y, dx, d: np.trapezoid(y, dx=dx, axis=d), INEXACT, RANKED, y=tensor, dx=one_of(1, 0.3), dim=dim),
    row("cumsum", np.cumsum, ALL, RANKED, self=tensor, dim=dim),
    row("cumprod", np.cumprod, WIDE, RANKED, self=tensor, dim=dim),
    row("cummax", running(np.maximum), ORDERED, RANKED, self=tensor, dim=dim),
    row("cummin", running(np.minimum), ORDERED, RANKED, self=tensor, dim=dim),
    row("logcumsumexp", np.logaddexp.accumulate, FLOATS, RANKED, self=tensor, dim=dim),
    row("diff", np.diff, ALL, RANKED, self=tensor, n=between(0, 3), dim=dim),
]

PRODUCTS = [
    *[row("matmul", np.matmul, NUMBERS, self=sized(a), other=sized(b)) for a, b in [("k", "k"), ("k", "bkn"), ("abmk", "k"), ("amk", "kn"), ("bmk", "abkn")]],
    row("mm", np.matmul, NUMBERS, self=sized("mk"), mat2=sized("kn")),
    row("bmm", np.matmul, NUMBERS, self=sized("bmk"), mat2=sized("bkn")),
    row("mv", np.matmul, NUMBERS, self=sized("mk"), vec=sized("k")),
    row("dot", np.dot, NUMBERS, self=sized("k"), tensor=sized("k")),
    row("vdot", np.vdot, NUMBERS, self=sized("k"), other=sized("k")),
    row("inner", np.inner, NUMBERS, self=sized("abk"), other=sized("ck")),
    row("outer", np.outer, NUMBERS, self=sized("m"), vec2=sized("n")),
    row("kron", np.kron, NUMBERS, self=tensor, other=sized("mn")),
    *[row("einsum", lambda text, xs: np.einsum(text, *xs), WIDE, equation=text, tensors=operands(text)) for text in ["ij,jk", "ii", "iij->ji", "bij,bjk,k->ib", "i,j->"]],
    row("vander", lambda x, n, up: np.vander(x, n, increasing=up), WIDE, x=sized("m"), N=between(0, 4), increasing=flag),
    row("tensordot", lambda a, b, *axes: np.tensordot(a, b, axes), WIDE, self=sized("kam"), other=sized("mbk"), dims_self=[0, -1], dims_other=[2, 0]),
    row("linalg_vecdot", lambda a, b, d: np.vecdot(a, b, axis=d), INEXACT, RANKED, x=tensor, y=tensor, dim=dim),
    row("linalg_cross", lambda a, b, d: np.cross(a, b, axis=d), WIDE, self=lambda d: d.array([*d.trial, 3]), other=lambda d: d.array([*d.trial, 3]), dim=-1),
    row("linalg_multi_dot", np.linalg.multi_dot, INEXACT, tensors=lambda d: [sized(each)(d) for each in ("ab", "bc", "cd")]),
    row("addmm", lambda c, a, b, beta, alpha: beta * c + alpha * (a @ b), NUMBERS, self=sized("n"), mat1=sized("mk"), mat2=sized("kn"), beta=2, alpha=-3),
    row("addmv", lambda c, a, b, beta, alpha: beta * c + alpha * (a @ b), NUMBERS, self=sized("m"), mat=sized("mk"), vec=sized("k"), beta=2, alpha=-3),
    row("addr", lambda c, a, b, beta, alpha: beta * c + alpha * np.outer(a, b), NUMBERS, self=sized("n"), vec1=sized("m"), vec2=sized("n"), beta=2, alpha=-3),
    row("baddbmm", lambda c, a, b, beta, alpha: beta * c + alpha * (a @ b), NUMBERS, self=sized("mn"), batch1=sized("bmk"), batch2=sized("bkn"), beta=2, alpha=-3),
    row("addbmm", lambda c, a, b, beta, alpha: beta * c + alpha * (a @ b).sum(0), WIDE, self=sized("mn"), batch1=sized("bmk"), batch2=sized("bkn"), beta=2, alpha=-3),
    row("linear", lambda x, w, b: x @ w.T + b, INEXACT, input=sized("abk"), weight=sized("nk"), bias=sized("n")),
    row("bilinear", lambda x, y, w, b: np.einsum("bi,nij,bj->bn", x, w, y) + b, FLOAT, input1=sized("bI"), input2=sized("bJ"), weight=sized("NIJ"), bias=sized("N")),
    row("_cdist_forward", distances, FLOAT, x1=sized("bmk"), x2=sized("bnk"), p=one_of(0.0, 1.0, 2.0, 3.0)),
    row("_pdist_forward", lambda x, p: distances(x, x, p)[np.triu_indices(len(x), 1)], FLOAT, self=sized("nK"), p=one_of(0.0, 1.0, 2.0, 3.0)),
]

LINEAR_ALGEBRA = [
    row("linalg_qr", np.linalg.qr, INEXACT, A=sized("bmn"), mode=one_of("reduced", "complete")),
    row("linalg_svd", np.linalg.svd, INEXACT, A=sized("bmn"), full_matrices=flag),
    row("linalg_eigh", np.linalg.eigh, INEXACT, self=positive_definite, UPLO=one_of("L", "U")),
    row("linalg_cholesky", np.linalg.cholesky, INEXACT, self=positive_definite),
    row("linalg_inv", np.linalg.inv, INEXACT, A=well_conditioned),
    row("linalg_det", np.linalg.det, INEXACT, A=well_conditioned),
    row("linalg_slogdet", np.linalg.slogdet, INEXACT, A=well_conditioned),
    row("linalg_solve", lambda a, b, _: np.linalg.solve(a, b), INEXACT, A=well_conditioned, B=sized("bnk"), left=True),
    row("linalg_svdvals", np.linalg.svdvals, INEXACT, A=sized("bmn")),
    row("linalg_eigvalsh", np.linalg.eigvalsh, INEXACT, self=positive_definite, UPLO=one_of("L", "U")),
    row("linalg_eig", lambda a: [each + 0j for each in np.linalg.eig(a)], INEXACT, self=sized("bnn")),
    row("linalg_pinv", np.linalg.pinv, INEXACT, self=well_conditioned),
    row("linalg_matrix_rank", np.linalg.matrix_rank, INEXACT, self=well_conditioned),
    row("linalg_solve_triangular", lambda a, b, *_: np.linalg.solve(np.triu(a), b), INEXACT, self=well_conditioned, B=sized("bnk"), upper=True, left=True),
    row("linalg_matrix_power", np.linalg.matrix_power, INEXACT, self=sized("bnn"), n=between(0, 3)),
    row("linalg_norm", lambda a, p, d, keep: np.linalg.norm(a, p, tuple(d), keep), INEXACT, self=sized("bMN"), ord=one_of(None, 1.0, -1.0, 2.0, -2.0), dim=one_of([1], [2, 1]), keepdim=flag),
    row("linalg_cond", np.linalg.cond, INEXACT, empty=False, self=well_conditioned, p=one_of(None, 1.0, -1.0, -2.0, "fro", "nuc")),
    row("linalg_lstsq", least_squares, INEXACT, self=sized("MN"), b=sized("MK"), rcond=0.05, driver="gelsd"),
    row("linalg_tensorsolve", lambda a, b, moved: np.linalg.tensorsolve(a, b, moved), INEXACT, self=lambda d: d.array([2, 4, 2]), other=lambda d: d.array([4]), dims=[2, 0]),
    row("linalg_tensorinv", np.linalg.tensorinv, INEXACT, self=lambda d: d.array([6, 2, 3]), ind=1),
    row("geqrf", lambda a: [(raw := np.linalg.qr(a, "raw"))[0].mT, raw[1]], INEXACT, empty=False, self=sized("bmn")),
]

STATISTICS = [
    row("cov", lambda x, ddof, f, a: np.cov(x, ddof=ddof, fweights=f, aweights=a), INEXACT, self=sized("MN"), correction=between(0, 1), fweights=lambda d: d.below(3, d.sizes("N")) + 1, aweights=weights),
    row("corrcoef", np.corrcoef, INEXACT, self=sized("MW")),
    row("gradient", lambda x, h, d, order: np.gradient(x, h, axis=tuple(d), edge_order=order), WIDE, self=sized("HW"), spacing=one_of(0.5, -3.0), dim=one_of([0], [1, 0]), edge_order=between(1, 2)),
    row("gradient", lambda x, at, d, order: np.gradient(x, *at, axis=d[0], edge_order=order), FLOAT, self=sized("mW"), spacing=lambda d: [edges(d.letters["W"])(d)], dim=[1], edge_order=between(1, 2)),
    row("histogram", lambda x, bins, w, density: np.histogram(x, bins, None, density, w), FLOAT, self=tensor, bins=edges(4), weight=positive, density=flag),
    row("histogramdd", lambda x, bins: [(found := np.histogramdd(x, bins))[0], *found[1]], FLOAT, self=lambda d: d.array([*d.sizes("m"), 2]), bins=between(1, 4, 2)),
]

FOURIER = [
    *[row(f"fft_{name}", getattr(np.fft, name), types, RANKED, False, self=tensor, n=one_of(None, 1, 4, 7), dim=dim, norm=NORM) for types, names in [(INEXACT, "fft ifft irfft hfft"), (FLOAT, "rfft ihfft")] for name in names.split()],
    *[row(f"fft_{name}{suffix}", getattr(np.fft, name + suffix), FLOAT if name == "rfft" else INEXACT, self=sized("bMN"), s=between(2, 5, 2), dim=one_of([1, 2], [-1, 1]), norm=NORM) for name in ["fft", "ifft", "rfft", "irfft"] for suffix in "2n"],
    row("stft", short_time, INEXACT, self=sized("W"), n_fft=between(2, 5), hop_length=between(1, 3), window=lambda d: d.array([d.n_fft]), center=flag, pad_mode=one_of("constant", "reflect", "replicate", "circular"), onesided=False, return_complex=True),
]
# fmt: on

ROWS = POINTWISE + REDUCTIONS + PRODUCTS + LINEAR_ALGEBRA + STATISTICS + FOURIER
