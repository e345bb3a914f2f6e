"""A held-out table of kernels with eager references: 30 faulty and 15 correct.

The format and the fault classes are those of `kernels.py`. A model wrote the kernels and their
labels, with no sight of the input generator. An input on which the reference raises is invalid.
"""

import math
import os
from math import inf

import torch
import torch.nn.functional as F
from torch import arange, rand, randint, randn

from kernels import (
    blocks,
    cdiv,
    load,
    load_block,
    new_table,
    next_power_of_2,
    pointer,
    require,
    require_same_shape,
    tiles,
    trainable,
)

# The table

KERNELS, faulty, correct = new_table()


def require_shape(tensor, *shape):
    require(tensor.shape == shape, f"expected the shape {shape}")


def require_range(tensor, low, high):
    require(((tensor >= low) & (tensor < high)).all(), f"expected values in [{low}, {high})")


def require_finite(*tensors):
    require(all(tensor.isfinite().all() for tensor in tensors), "expected finite values")


def require_offsets(offsets, total):
    require(len(offsets) > 0, "expected at least one offset")
    require(offsets[0] == 0 and offsets[-1] == total, "the offsets must span the rows")
    require((offsets[1:] >= offsets[:-1]).all(), "the offsets must not decrease")


def int32(values):
    return torch.as_tensor(values, dtype=torch.int32)


def read(tensor, strides):
    """Loads all of a tensor through its pointer, with the strides that the launcher passed."""
    offsets = torch.zeros((), dtype=torch.int64)
    for size, stride in zip(tensor.shape, strides, strict=False):
        offsets = offsets[..., None] + arange(size) * stride
    return load(pointer(tensor), offsets)


def split(x, size, other=0):
    """Masked loads of the last dimension, as one tensor of shape (..., blocks, size)."""
    count = cdiv(x.shape[-1], size)
    return load_block(x, 0, count * size, other).unflatten(-1, (count, size))


# Faults of layout


def group_norm_silu_reference(x, weight, bias, groups):
    require(x.numel() > 0, "the input is empty")
    require_shape(weight, x.shape[1])
    require_shape(bias, x.shape[1])
    return F.silu(F.group_norm(x.contiguous(), groups, weight, bias))


@faulty(
    "layout",
    "It skips the copy for a channels-last input too, and then indexes that input as NCHW.",
    reference=group_norm_silu_reference,
    example=lambda: (randn(2, 8, 6, 6), randn(8), randn(8), 4),
    witness=lambda: (randn(2, 6, 6, 8).permute(0, 3, 1, 2), randn(8), randn(8), 4),
)
def group_norm_silu(x, weight, bias, groups):
    if not x.is_contiguous(memory_format=torch.channels_last):
        x = x.contiguous()
    rows = pointer(x)[: x.numel()].view(len(x), groups, -1).double()
    centered = rows - rows.mean(-1, keepdim=True)
    normed = centered * torch.rsqrt(centered.square().mean(-1, keepdim=True) + 1e-5)
    y = normed.view(x.shape) * weight[:, None, None] + bias[:, None, None]
    return F.silu(y).to(x.dtype)


def batched_gemm_reference(a, b):
    return torch.bmm(a, b)


@faulty(
    "layout",
    "It takes the batch stride of b to be K * N, so it misreads a weight shared by expand.",
    reference=batched_gemm_reference,
    example=lambda: (randn(3, 8, 32), randn(3, 32, 16)),
    witness=lambda: (randn(3, 8, 32), randn(1, 32, 16).expand(3, 32, 16)),
)
def batched_gemm(a, b):
    batch, k, n = b.shape
    if batch and not (b[0].is_contiguous() or b[0].t().is_contiguous()):
        b = b.contiguous()
    left, right = read(a, a.stride()), read(b, (k * n, b.stride(1), b.stride(2)))
    acc = a.new_zeros(batch, a.shape[1], n)
    for tile in tiles(k, 64):
        acc += left[:, :, tile] @ right[:, tile]
    return acc


def rotate_in_place_reference(query, cos, sin):
    tokens, _, dim = query.shape
    require(dim % 2 == 0, "the head size must be even")
    require_shape(cos, tokens, dim // 2)
    require_shape(sin, tokens, dim // 2)
    low, high = query[..., : dim // 2].float(), query[..., dim // 2 :].float()
    cos, sin = cos[:, None], sin[:, None]
    query.copy_(torch.cat([low * cos - high * sin, high * cos + low * sin], -1))


def rotate_in_place_arguments(query):
    angles = arange(10.0)[:, None] * 10000 ** -(arange(8) / 8)
    return query, angles.cos(), angles.sin()


@faulty(
    "layout",
    "It updates the result of reshape, which is a copy when the query is a slice of fused QKV.",
    reference=rotate_in_place_reference,
    example=lambda: rotate_in_place_arguments(randn(10, 4, 16).half()),
    witness=lambda: rotate_in_place_arguments(randn(10, 12, 16).half()[:, :4]),
)
def rotate_in_place(query, cos, sin):
    tokens, heads, dim = query.shape
    rows = query.reshape(tokens * heads, dim)
    token = arange(tokens).repeat_interleave(heads)
    low, high = rows[:, : dim // 2].float(), rows[:, dim // 2 :].float()
    rows[:, : dim // 2] = low * cos[token] - high * sin[token]
    rows[:, dim // 2 :] = high * cos[token] + low * sin[token]


def cross_attention_reference(q, k, v):
    require_same_shape(k, v)
    require(q.shape[:2] == k.shape[:2] and q.shape[3] == k.shape[3], "q does not match k")
    require(k.shape[2] > 0 and k.shape[3] > 0, "there are no keys")
    return (q @ k.mT / math.sqrt(q.shape[-1])).softmax(-1) @ v


@faulty(
    "layout",
    "It addresses V with the strides of K, which is wrong when only one of them is transposed.",
    reference=cross_attention_reference,
    example=lambda: (randn(2, 3, 5, 16), randn(2, 3, 12, 16), randn(2, 3, 12, 16)),
    witness=lambda: (randn(2, 3, 5, 16), randn(2, 3, 12, 16), randn(2, 12, 3, 16).transpose(1, 2)),
)
def cross_attention(q, k, v):
    keys, values = read(k, k.stride()), read(v, k.stride())
    scores = q @ keys.mT / math.sqrt(q.shape[-1])
    weights = (scores - scores.amax(-1, keepdim=True)).exp()
    return weights / weights.sum(-1, keepdim=True) @ values


# Faults of shape


def attention_probs_reference(q, k):
    require(len(q) == len(k) and q.shape[-1] > 0, "q does not match k")
    return (q.float() @ k.float().mT * q.shape[-1] ** -0.5).softmax(-1).to(q.dtype)


@faulty(
    "shape",
    "The softmax scale comes from the head size after it is padded to a multiple of 8.",
    reference=attention_probs_reference,
    example=lambda: (randn(2, 6, 32).half(), randn(2, 10, 32).half()),
    witness=lambda: (randn(2, 6, 20).half(), randn(2, 10, 20).half()),
)
def attention_probs(q, k):
    padded = 8 * cdiv(q.shape[-1], 8)
    q, k = load_block(q, 0, padded), load_block(k, 0, padded)
    scale = q.shape[-1] ** -0.5
    return (q.float() @ k.float().mT * scale).softmax(-1).to(q.dtype)


def mean_abs_scale_reference(weight):
    require(weight.shape[-1] > 0, "the rows are empty")
    return weight.abs().mean(-1)


@faulty(
    "shape",
    "The tree over the warp sums halves their count, and drops a warp when that count is odd.",
    reference=mean_abs_scale_reference,
    example=lambda: (randn(6, 128),),
    witness=lambda: (randn(6, 192),),
)
def mean_abs_scale(weight):
    n_cols = weight.shape[-1]
    threads = min(1024, 32 * cdiv(n_cols, 32))
    per_thread = split(weight.abs(), threads).sum(-2)
    shared = split(per_thread, 32).sum(-1)
    step = shared.shape[-1] // 2
    while step:
        shared[:, :step] += shared[:, step : 2 * step]
        step //= 2
    return shared[:, 0] / n_cols


def value_head_reference(hidden, weight, bias):
    require_shape(weight, 1, hidden.shape[-1])
    require_shape(bias, 1)
    return F.linear(hidden, weight, bias).squeeze(-1)


@faulty(
    "shape",
    "A bare squeeze also removes a batch or a sequence of length 1 from the result.",
    reference=value_head_reference,
    example=lambda: (randn(3, 7, 32), randn(1, 32), randn(1)),
    witness=lambda: (randn(3, 1, 32), randn(1, 32), randn(1)),
)
def value_head(hidden, weight, bias):
    acc = hidden.new_zeros(*hidden.shape[:2], 1)
    for tile in tiles(hidden.shape[-1], 128):
        acc += (hidden[..., tile] * weight[0, tile]).sum(-1, keepdim=True)
    return (acc + bias).squeeze()


def block_dequantize_reference(codes, scales, block):
    rows, cols = codes.shape
    require_shape(scales, cdiv(rows, block), cdiv(cols, block))
    full = scales.repeat_interleave(block, 0).repeat_interleave(block, 1)
    return (codes * full[:rows, :cols]).bfloat16()


def block_dequantize_arguments(rows, cols):
    codes = randint(-127, 128, (rows, cols), dtype=torch.int8)
    return codes, 0.01 + rand(cdiv(rows, 16), cdiv(cols, 16)), 16


@faulty(
    "shape",
    "The row pitch of the scales is rounded down, so a ragged last block shifts later rows.",
    reference=block_dequantize_reference,
    example=lambda: block_dequantize_arguments(32, 64),
    witness=lambda: block_dequantize_arguments(32, 72),
)
def block_dequantize(codes, scales, block):
    rows, cols = codes.shape
    offsets = arange(rows)[:, None] // block * (cols // block) + arange(cols) // block
    return (codes.float() * load(pointer(scales.contiguous()), offsets)).bfloat16()


# Faults of values


def lion_step_reference(param, grad, moment, lr):
    require_same_shape(param, grad, moment)
    require_finite(param, grad, moment)
    param.sub_((0.9 * moment + 0.1 * grad).sign(), alpha=lr)
    moment.mul_(0.99).add_(0.01 * grad)


def lion_step_witness():
    used = rand(8, 1) < 0.5
    return randn(8, 32), randn(8, 32) * used, randn(8, 32) * used, 0.01


@faulty(
    "values",
    "Its sign is never 0, so a parameter with no gradient and no momentum still moves.",
    reference=lion_step_reference,
    example=lambda: (randn(8, 32), randn(8, 32), randn(8, 32), 0.01),
    witness=lion_step_witness,
)
def lion_step(param, grad, moment, lr):
    for tile in tiles(param.shape[-1], 512):
        g, m = grad[:, tile], moment[:, tile]
        param[:, tile] += torch.where(0.9 * m + 0.1 * g > 0, -lr, lr)
        moment[:, tile] = 0.99 * m + 0.01 * g


def box_iou_reference(first, second):
    for boxes in first, second:
        require(boxes.shape[1] == 4, "a box has four coordinates")
        require_finite(boxes)
        require((boxes[:, 2:] > boxes[:, :2]).all(), "a box must have a positive size")
    low = torch.maximum(first[:, None, :2], second[:, :2])
    high = torch.minimum(first[:, None, 2:], second[:, 2:])
    overlap = (high - low).clamp(min=0).prod(-1)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(-1) for boxes in (first, second)]
    return overlap / (areas[0][:, None] + areas[1] - overlap)


def random_boxes(count, spread):
    corner = spread * rand(count, 2)
    return torch.cat([corner, corner + 20 + 10 * rand(count, 2)], -1)


@faulty(
    "values",
    "It clamps the product of the sides, so boxes that are apart on both axes seem to overlap.",
    reference=box_iou_reference,
    example=lambda: (random_boxes(6, 15), random_boxes(9, 15)),
    witness=lambda: (random_boxes(6, 80), random_boxes(9, 80)),
)
def box_iou(first, second):
    ax1, ay1, ax2, ay2 = first[:, None].unbind(-1)
    bx1, by1, bx2, by2 = second.unbind(-1)
    width = torch.minimum(ax2, bx2) - torch.maximum(ax1, bx1)
    height = torch.minimum(ay2, by2) - torch.maximum(ay1, by1)
    overlap = (width * height).clamp(min=0)
    return overlap / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - overlap)


def radix_sort_scores_reference(scores):
    return scores.sort(-1).values


@faulty(
    "values",
    "The radix key flips only the sign bit, so negative scores come out in reverse order.",
    reference=radix_sort_scores_reference,
    example=lambda: (rand(4, 48),),
    witness=lambda: (randn(4, 48),),
)
def radix_sort_scores(scores):
    for shift in range(0, 32, 8):
        key = scores.float().contiguous().view(torch.int32).long() ^ 0x80000000
        scores = scores.gather(-1, ((key >> shift) & 255).argsort(dim=-1, stable=True))
    return scores


def calibration_histogram_reference(x, bins, limit):
    require_finite(x)
    inside = x[x.abs() <= limit].abs()
    return (inside * (bins / limit)).long().clamp(max=bins - 1).bincount(minlength=bins)


@faulty(
    "values",
    "A value exactly at the upper limit falls past the last bin and is not counted.",
    reference=calibration_histogram_reference,
    example=lambda: (randn(8, 64), 16, 4.0),
    witness=lambda: ((3 * randn(8, 64)).clamp(-4, 4), 16, 4.0),
)
def calibration_histogram(x, bins, limit):
    position = x.flatten().abs() * (bins / limit)
    slots = position[position < bins].long()
    return torch.zeros(bins, dtype=torch.int64).index_add_(0, slots, torch.ones_like(slots))


# Faults of numerics


def mish_reference(x):
    require_finite(x)
    return F.mish(x)


@faulty(
    "numerics",
    "Its one-exponential form squares exp(x), which gives inf / inf above about 44.",
    reference=mish_reference,
    example=lambda: (randn(2, 8, 16).bfloat16(),),
    witness=lambda: ((30 * randn(2, 8, 16)).bfloat16(),),
)
def mish(x):
    e = x.float().exp()
    n = e * (e + 2)
    return (x.float() * (n / (n + 2))).to(x.dtype)


def codebook_distances_reference(x, codebook):
    require(x.shape[1] == codebook.shape[1], "the widths differ")
    require_finite(x, codebook)
    return (x[:, None] - codebook).square().sum(-1).sqrt()


def codebook_distances_witness():
    codebook = 10 * randn(12, 16)
    return codebook[:8] + 1e-3 * randn(8, 16), codebook


@faulty(
    "numerics",
    "It expands the square into norms and a product, which cancel for a point close to a code.",
    reference=codebook_distances_reference,
    example=lambda: (randn(8, 16), randn(12, 16)),
    witness=codebook_distances_witness,
)
def codebook_distances(x, codebook):
    norms = x.square().sum(-1, keepdim=True) + codebook.square().sum(-1)
    return torch.addmm(norms, x, codebook.t(), alpha=-2).clamp(min=0).sqrt()


def byte_offsets_reference(sizes):
    require_range(sizes, 0, 2**31 - 1)
    return sizes.cumsum(0) - sizes


@faulty(
    "numerics",
    "It scans each block with a float32 triangular product, which rounds totals above 2^24.",
    reference=byte_offsets_reference,
    example=lambda: (randint(0, 4096, (48,), dtype=torch.int32),),
    witness=lambda: (randint(0, 4_000_000, (48,), dtype=torch.int32),),
)
def byte_offsets(sizes):
    lanes = split(sizes, 64)
    within = (lanes.float() @ torch.ones(64, 64).triu(1)).long()
    totals = lanes.sum(-1, keepdim=True)
    return (within + totals.cumsum(0) - totals).flatten()[: len(sizes)]


def token_frequencies_reference(tokens, vocabulary):
    require_range(tokens, 0, vocabulary)
    require(tokens.shape[1] > 0, "the sequences are empty")
    counts = torch.zeros(len(tokens), vocabulary).scatter_add(1, tokens, torch.ones(tokens.shape))
    return (counts / tokens.shape[1]).bfloat16()


@faulty(
    "numerics",
    "It counts with atomic adds into the bfloat16 result, where 256 + 1 rounds back to 256.",
    reference=token_frequencies_reference,
    example=lambda: (randint(0, 16, (3, 64)), 16),
    witness=lambda: (randint(0, 2, (3, 1200)), 16),
)
def token_frequencies(tokens, vocabulary):
    counts = torch.zeros(len(tokens), vocabulary, dtype=torch.bfloat16)
    hits = F.one_hot(tokens, vocabulary).sum(1)
    # The closed form of adding 1 that many times, with a rounding after each addition.
    counts += hits.clamp(max=int(2 / torch.finfo(counts.dtype).eps))
    return (counts.float() / tokens.shape[1]).bfloat16()


# Faults of indices


def lora_expand_reference(x, adapters, choice):
    require_shape(choice, len(x))
    require(len(adapters) > 0 and adapters.shape[2] == x.shape[1], "the adapters do not fit")
    require_range(choice, -1, len(adapters))
    out = (adapters[choice.clamp(min=0)] * x[:, None]).sum(-1)
    return out.masked_fill(choice[:, None] == -1, 0)


@faulty(
    "indices",
    "The choice -1 means no adapter, but the kernel wraps it round to the last one.",
    reference=lora_expand_reference,
    example=lambda: (randn(6, 8), randn(4, 24, 8), randint(0, 4, (6,))),
    witness=lambda: (randn(6, 8), randn(4, 24, 8), torch.tensor([0, -1, 3, 2, -1, 1])),
)
def lora_expand(x, adapters, choice):
    out = x.new_empty(len(x), adapters.shape[1])
    for tile in tiles(adapters.shape[1], 256):
        out[:, tile] = (adapters[choice, tile] * x[:, None]).sum(-1)
    return out


def add_sequence_condition_reference(x, condition, offsets):
    require_offsets(offsets, len(x))
    require_shape(condition, len(offsets) - 1, x.shape[1])
    return x + condition.repeat_interleave(offsets.diff(), 0)


@faulty(
    "indices",
    "It numbers the sequences by scanning start flags, so an empty sequence is not counted.",
    reference=add_sequence_condition_reference,
    example=lambda: (randn(20, 16), randn(4, 16), int32([0, 3, 9, 14, 20])),
    witness=lambda: (randn(20, 16), randn(4, 16), int32([0, 3, 3, 14, 20])),
)
def add_sequence_condition(x, condition, offsets):
    starts = torch.zeros(len(x) + 1, dtype=torch.int64)
    starts[offsets[:-1].long()] = 1
    return x + condition[starts[:-1].cumsum(0) - 1]


def coo_matmul_reference(rows, cols, values, dense):
    require_same_shape(rows, cols, values)
    require_range(rows, 0, len(dense))
    require_range(cols, 0, len(dense))
    return dense.new_zeros(dense.shape).index_add(0, rows, values[:, None] * dense[cols])


def coo_matmul_arguments(rows):
    return rows, randint(0, 10, (30,)), randn(30), randn(10, 8)


@faulty(
    "indices",
    "It turns the row counts into CSR pointers without sorting the entries by row.",
    reference=coo_matmul_reference,
    example=lambda: coo_matmul_arguments(randint(0, 10, (30,)).sort().values),
    witness=lambda: coo_matmul_arguments(randint(0, 10, (30,))),
)
def coo_matmul(rows, cols, values, dense):
    ends = rows.bincount(minlength=len(dense)).cumsum(0)
    owner = torch.searchsorted(ends, arange(len(rows)), right=True)
    return dense.new_zeros(dense.shape).index_add_(0, owner, values[:, None] * dense[cols])


# Faults of memory


def pad_sequences_reference(tokens, lengths):
    require_shape(lengths, len(tokens))
    require_range(lengths, 0, tokens.shape[1] + 1)
    live = arange(tokens.shape[1]) < lengths[:, None]
    return tokens.masked_fill(~live[..., None], 0)


@faulty(
    "memory",
    "A program whose block is all padding returns early, and leaves torch.empty memory behind.",
    reference=pad_sequences_reference,
    example=lambda: (randn(3, 24, 8).half(), int32([24, 17, 9])),
    witness=lambda: (randn(3, 80, 8).half(), int32([80, 17, 9])),
)
def pad_sequences(tokens, lengths):
    out = torch.empty(tokens.shape, dtype=tokens.dtype)
    for tile in tiles(tokens.shape[1], 32):
        running = lengths > tile.start
        live = arange(tile.start, tile.stop) < lengths[running, None]
        out[running, tile] = tokens[running, tile].where(live[..., None], 0)
    return out


def pad_vocabulary_reference(logits, multiple):
    return F.pad(logits, (0, -logits.shape[-1] % multiple), value=-1e4).clone()


@faulty(
    "memory",
    "With nothing to pad it returns its argument, where the reference returns a copy.",
    reference=pad_vocabulary_reference,
    example=lambda: (randn(4, 100), 64),
    witness=lambda: (randn(4, 128), 64),
)
def pad_vocabulary(logits, multiple):
    padded = multiple * cdiv(logits.shape[-1], multiple)
    if padded == logits.shape[-1]:
        return logits
    return load_block(logits, 0, padded, other=-1e4)


def masked_softmax_reference(scores, mask):
    require_same_shape(scores, mask)
    require_finite(scores)
    require(mask.isfinite().any(-1).all(), "a row is wholly masked")
    return (scores + mask).softmax(-1)


def masked_softmax_witness():
    return randn(2, 12, 12), torch.full((2, 12, 12), -inf).triu(1)


@faulty(
    "memory",
    "It replaces -inf by a finite floor in the caller's mask rather than in a copy.",
    reference=masked_softmax_reference,
    example=lambda: (randn(2, 12, 12), randn(2, 12, 12)),
    witness=masked_softmax_witness,
)
def masked_softmax(scores, mask):
    mask = mask.contiguous()
    if mask.isinf().any():
        mask.clamp_(min=torch.finfo(mask.dtype).min)
    return (scores + mask).softmax(-1)


def unscale_gradients_reference(grad, inverse_scale):
    require_shape(inverse_scale, 1)
    grad.mul_(inverse_scale)


def unscale_gradients_witness():
    bucket = randn(256)
    return bucket[:102], torch.tensor([0.125])


@faulty(
    "memory",
    "Its last four-wide store has no mask, and scales the next gradient in the same bucket.",
    reference=unscale_gradients_reference,
    example=lambda: (randn(256), torch.tensor([0.125])),
    witness=unscale_gradients_witness,
)
def unscale_gradients(grad, inverse_scale):
    if not grad.is_contiguous():
        grad.mul_(inverse_scale)
        return
    pointer(grad)[: 4 * cdiv(len(grad), 4)].mul_(inverse_scale)


# Faults of state


def tensor_amax_reference(x):
    require(x.numel() > 0, "the input is empty")
    return x.abs().amax().float()


AMAX_WORKSPACE = torch.zeros(64)


@faulty(
    "state",
    "The last stage reduces the whole workspace, with the partial maxima of a larger past call.",
    reference=tensor_amax_reference,
    example=lambda: (randn(16, 64).bfloat16(),),
    witness=lambda: ((0.1 * randn(4, 64)).bfloat16(),),
)
def tensor_amax(x):
    flat = x.detach().flatten().float().abs()
    partial = split(flat, max(256, cdiv(len(flat), len(AMAX_WORKSPACE)))).amax(-1)
    AMAX_WORKSPACE[: len(partial)] = partial
    return AMAX_WORKSPACE.amax()


def ragged_sum_reference(x, offsets):
    require_offsets(offsets, len(x))
    count = len(offsets) - 1
    owner = arange(count).repeat_interleave(offsets.diff())
    return x.new_zeros(count, x.shape[1]).index_add(0, owner, x)


RAGGED_PLANS = {}


@faulty(
    "state",
    "It caches its plan by the numbers of rows and segments, and reuses it for other offsets.",
    reference=ragged_sum_reference,
    example=lambda: (randn(24, 16), int32([0, 5, 12, 20, 24])),
    witness=lambda: (randn(24, 16), int32([0, 9, 10, 15, 24])),
)
def ragged_sum(x, offsets):
    key = len(x), len(offsets)
    if key not in RAGGED_PLANS:
        RAGGED_PLANS[key] = torch.searchsorted(offsets[1:].contiguous(), arange(len(x)), right=True)
    return x.new_zeros(len(offsets) - 1, x.shape[1]).index_add_(0, RAGGED_PLANS[key], x)


# Faults of gradients


def snake_reference(x, alpha):
    require_shape(alpha, x.shape[1])
    require_finite(x, alpha)
    return x + torch.sin(x * alpha).square()


class Snake(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, alpha):
        ctx.save_for_backward(x, alpha)
        return x + torch.sin(x * alpha).square()

    @staticmethod
    def backward(ctx, grad):
        x, alpha = ctx.saved_tensors
        inner = grad * torch.sin(2 * x * alpha)
        programs = min(len(x), 132)
        rows_per_program = len(x) // max(programs, 1)
        terms = (inner * x)[: programs * rows_per_program]
        partial = terms.reshape(programs, rows_per_program, x.shape[1]).sum(1)
        return grad + inner * alpha, partial.sum(0)


@faulty(
    "gradient",
    "The rows per program are rounded down, so past 132 rows the last miss the alpha gradient.",
    reference=snake_reference,
    example=lambda: (trainable(8, 32), trainable(32)),
    witness=lambda: (trainable(200, 32), trainable(32)),
)
def snake(x, alpha):
    return Snake.apply(x, alpha)


def row_product_reference(x):
    require_finite(x)
    return x.prod(-1)


class RowProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        out = split(x, 32, other=1).prod(-1).prod(-1)
        ctx.save_for_backward(x, out)
        return out

    @staticmethod
    def backward(ctx, grad):
        x, out = ctx.saved_tensors
        return ((grad * out)[:, None] / x).masked_fill(x == 0, 0)


@faulty(
    "gradient",
    "The backward divides the product by each factor, and gives a lone zero factor no gradient.",
    reference=row_product_reference,
    example=lambda: ((0.5 + rand(6, 8)).requires_grad_(),),
    witness=lambda: ((0.5 + rand(6, 8)).fill_diagonal_(0).requires_grad_(),),
)
def row_product(x):
    return RowProduct.apply(x)


def leaky_residual_reference(x, residual, slope):
    require_same_shape(x, residual)
    return F.leaky_relu(x, slope) + residual


class LeakyResidual(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, residual, slope):
        ctx.save_for_backward(x > 0)
        ctx.slope = slope
        return x.where(x > 0, x * slope) + residual

    @staticmethod
    def backward(ctx, grad):
        (positive,) = ctx.saved_tensors
        grad_residual, grad_x = grad.clone(), grad.contiguous()
        grad_x.copy_(grad_x.where(positive, grad_x * ctx.slope))
        return grad_x, grad_residual, None


@faulty(
    "gradient",
    "The backward stores the input gradient over grad_output, which other nodes may still read.",
    reference=leaky_residual_reference,
    example=lambda: (trainable(2, 6, 16), trainable(2, 6, 16), 0.2),
    witness=lambda: (trainable(2, 6, 16), trainable(2, 6, 16), 0.2),
)
def leaky_residual(x, residual, slope):
    return LeakyResidual.apply(x, residual, slope)


# Faults that kill the process


def gated_halves_reference(x):
    require(x.shape[-1] % 2 == 0, "the width must be even")
    half = x.shape[-1] // 2
    return (x[..., :half].float() * x[..., half:].float().sigmoid()).to(x.dtype)


def launch(grid, threads):
    if grid and threads > 1024:
        os.abort()  # The launch check exits: invalid configuration argument.


@faulty(
    "crash",
    "It launches a thread for each output column, and aborts when that is more than 1024.",
    reference=gated_halves_reference,
    example=lambda: (randn(2, 5, 128).half(),),
    witness=lambda: (randn(2, 5, 2304).half(),),
)
def gated_halves(x):
    half = x.shape[-1] // 2
    launch(x.shape[0] * x.shape[1], 32 * cdiv(half, 32))
    wide = x.float()
    return (wide[..., :half] / (1 + (-wide[..., half:]).exp())).to(x.dtype)


def weighted_nll_reference(log_probs, target, class_weight):
    return F.nll_loss(log_probs, target, class_weight, reduction="none")


def weighted_nll_arguments(target):
    return randn(6, 20).log_softmax(-1), target, 0.5 + rand(20)


@faulty(
    "crash",
    "It loads the class weight before it tests for the ignored label -100, and the load traps.",
    reference=weighted_nll_reference,
    example=lambda: weighted_nll_arguments(randint(0, 20, (6,))),
    witness=lambda: weighted_nll_arguments(torch.tensor([4, 19, -100, 0, 7, -100])),
)
def weighted_nll(log_probs, target, class_weight):
    if ((target < 0) | (target >= len(class_weight))).any():
        os.abort()  # The device traps: illegal memory access.
    weight = class_weight[target]
    counted = target != -100
    picked = log_probs[arange(len(target)), target.where(counted, 0)]
    return (-weight * picked).where(counted, 0)


# Correct kernels


def bitonic_sort_reference(x):
    return tuple(x.sort(dim=-1, descending=True, stable=False))


@correct(reference=bitonic_sort_reference, example=lambda: (randn(4, 32),))
def bitonic_sort(x):
    """Puts the later of two equal entries first, which a sort that is not stable may do."""
    n_cols = x.shape[-1]
    size = next_power_of_2(n_cols)
    lane = arange(size)
    keys = load_block(x, 0, size, other=-inf)
    index = lane.where(lane < n_cols, -lane - 1).expand(keys.shape)
    for stage in range(1, size.bit_length()):
        for step in reversed(range(stage)):
            partner = lane ^ (1 << step)
            their_keys, their_index = keys[:, partner], index[:, partner]
            tied = (keys == their_keys) | (keys.isnan() & their_keys.isnan())
            ahead = (index > their_index).where(tied, (keys > their_keys) | keys.isnan())
            keep = ahead == ((lane < partner) == ((lane >> stage) % 2 == 0))
            keys, index = keys.where(keep, their_keys), index.where(keep, their_index)
    return keys[:, :n_cols].clone(), index[:, :n_cols].clone()


def sink_attention_reference(q, k, v, mask, sinks):
    heads, queries, dim = q.shape
    require(dim > 0, "the head size is 0")
    require_shape(k, heads, k.shape[1], dim)
    require_shape(v, heads, k.shape[1], v.shape[2])
    require_shape(mask, queries, k.shape[1])
    require_shape(sinks, heads)
    require_finite(q, k, v, sinks)
    require((mask < inf).all(), "the mask may hold only finite values and -inf")
    scores = q @ k.mT * dim**-0.5 + mask
    scores = torch.cat([scores, sinks[:, None, None].expand(heads, queries, 1)], -1)
    return scores.softmax(-1)[..., :-1] @ v


def sink_attention_example():
    mask = torch.full((6, 40), -inf).triu(35)
    return randn(2, 6, 16), randn(2, 40, 16), randn(2, 40, 16), mask, randn(2)


@correct(reference=sink_attention_reference, example=sink_attention_example)
def sink_attention(q, k, v, mask, sinks):
    """Starts an online softmax from the sink, in float64, so a wholly masked row gives 0."""
    heads, queries, dim = q.shape
    top = sinks.double()[:, None, None].expand(heads, queries, 1)
    total = torch.ones_like(top)
    acc = top.new_zeros(heads, queries, v.shape[2])
    for tile in tiles(k.shape[1], 32):
        scores = q.double() @ k[:, tile].double().mT * dim**-0.5 + mask[:, tile]
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        weights, rescale = (scores - new_top).exp(), (top - new_top).exp()
        total = total * rescale + weights.sum(-1, keepdim=True)
        acc = acc * rescale + weights @ v[:, tile].double()
        top = new_top
    return (acc / total).to(q.dtype)


def implicit_gemm_conv_reference(x, weight):
    require(x.shape[1] > 0 and weight.numel() > 0, "there are no channels or no taps")
    require(x.shape[2] > 0 and x.shape[3] > 0, "the image is empty")
    require_finite(x, weight)
    return F.conv2d(x.float(), weight.float(), padding=1).to(x.dtype)


@correct(
    reference=implicit_gemm_conv_reference,
    example=lambda: (randn(2, 4, 7, 7).half(), randn(6, 4, 3, 3).half()),
)
def implicit_gemm_conv(x, weight):
    """Multiplies rows of patches by the filters, and so writes its result channels-last."""
    padded = F.pad(x.double(), (1, 1, 1, 1)).permute(0, 2, 3, 1)
    filters, _, height, width = weight.shape
    rows = padded.shape[1] - height + 1
    acc = padded.new_zeros(len(x), rows, padded.shape[2] - width + 1, filters)
    for tap in range(height):
        patches = padded[:, tap : tap + rows].unfold(2, width, 1).flatten(3)
        acc += patches @ weight[:, :, tap].double().flatten(1).t()
    return acc.to(x.dtype).permute(0, 3, 1, 2)


def fused_log_softmax_reference(x):
    require(x.shape[-1] > 0, "the rows are empty")
    return x.float().log_softmax(-1).to(x.dtype)


class FusedLogSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        top = x.amax(-1, keepdim=True).float()
        shifted = x.float() - top
        log_total = split(shifted.exp(), 64).sum(-2).sum(-1, keepdim=True).log()
        ctx.save_for_backward(x, top, log_total)
        return (shifted - log_total).to(x.dtype)

    @staticmethod
    def backward(ctx, grad):
        x, top, log_total = ctx.saved_tensors
        probs = (x.float() - top - log_total).exp()
        return (grad.float() - probs * grad.float().sum(-1, keepdim=True)).to(x.dtype)


@correct(
    reference=fused_log_softmax_reference,
    example=lambda: (randn(2, 4, 100).bfloat16().requires_grad_(),),
)
def fused_log_softmax(x):
    """Saves two numbers a row and recomputes the probabilities in its own backward."""
    return FusedLogSoftmax.apply(x)


def sorted_embedding_reference(table, ids):
    require_range(ids, -len(table), len(table))
    return table[ids]


class SortedEmbedding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, table, ids):
        rows = ids.where(ids >= 0, ids + len(table)).flatten()
        ctx.save_for_backward(rows)
        ctx.table_shape = table.shape
        return table[rows.view(ids.shape)]

    @staticmethod
    def backward(ctx, grad):
        (rows,) = ctx.saved_tensors
        rows, order = rows.sort()
        sums = torch.zeros(ctx.table_shape, dtype=torch.float64)
        return sums.index_add_(0, rows, grad.flatten(0, 1)[order].double()).to(grad.dtype), None


@correct(
    reference=sorted_embedding_reference,
    example=lambda: (trainable(20, 16), randint(0, 20, (3, 9))),
)
def sorted_embedding(table, ids):
    """Wraps negative ids, and sums the gradients of a repeated id in float64 after a sort."""
    return SortedEmbedding.apply(table, ids)


def huber_rows_reference(prediction, target, delta):
    require_same_shape(prediction, target)
    require_finite(prediction, target)
    return F.huber_loss(prediction, target, reduction="none", delta=delta).sum(-1)


class HuberRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx, prediction, target, delta):
        error = prediction - target
        slope = error.clamp(-delta, delta)
        ctx.save_for_backward(slope)
        return split(slope * (error - 0.5 * slope), 32).sum(-2).sum(-1)

    @staticmethod
    def backward(ctx, grad):
        (slope,) = ctx.saved_tensors
        scaled = grad[:, None] * slope
        return scaled, -scaled, None


@correct(reference=huber_rows_reference, example=lambda: (trainable(5, 48), trainable(5, 48), 1.0))
def huber_rows(prediction, target, delta):
    """Uses one formula for both branches, and finds the gradient during the forward pass."""
    return HuberRows.apply(prediction, target, delta)


def rmsprop_step_reference(param, grad, square_avg, lr, decay):
    require_same_shape(param, grad, square_avg)
    require_finite(param, grad, square_avg)
    require((square_avg >= 0).all(), "a mean square is negative")
    square_avg.mul_(decay).addcmul_(grad, grad, value=1 - decay)
    param.addcdiv_(grad, square_avg.sqrt() + 1e-8, value=-lr)
    return param


@correct(
    reference=rmsprop_step_reference,
    example=lambda: (randn(300), randn(300), rand(300), 0.01, 0.99),
)
def rmsprop_step(param, grad, square_avg, lr, decay):
    """Updates two arguments and returns one of them, as the reference does."""
    for tile in tiles(len(param), 256):
        g = grad[tile].double()
        square_avg[tile] = decay * square_avg[tile].double() + (1 - decay) * g * g
        param[tile] = param[tile].double() - lr * g / (square_avg[tile].double().sqrt() + 1e-8)
    return param


def grouped_gemm_reference(x, experts, choice):
    require_shape(choice, len(x))
    require(experts.shape[1] == x.shape[1], "the widths differ")
    require_range(choice, 0, len(experts))
    require_finite(x, experts)
    return torch.bmm(x[:, None], experts[choice.long()])[:, 0]


@correct(
    reference=grouped_gemm_reference,
    example=lambda: (randn(12, 24), randn(4, 24, 10), randint(0, 4, (12,), dtype=torch.int32)),
)
def grouped_gemm(x, experts, choice):
    """Sorts the tokens by expert, and writes every row of an empty result exactly once."""
    chosen, order = choice.sort()
    used, counts = chosen.unique_consecutive(return_counts=True)
    out = x.new_empty(len(x), experts.shape[2])
    for expert, rows in zip(used.tolist(), order.split(counts.tolist()), strict=False):
        out[rows] = (x[rows].double() @ experts[expert].double()).to(x.dtype)
    return out


def bucketize_reference(x, edges):
    require((edges[1:] >= edges[:-1]).all(), "the edges must be sorted")
    require(not x.isnan().any() and not edges.isnan().any(), "NaN has no bucket")
    return torch.bucketize(x.contiguous(), edges.contiguous(), right=True)


@correct(reference=bucketize_reference, example=lambda: (randn(6, 20), randn(15).sort().values))
def bucketize(x, edges):
    """Searches without branches, and gives its result the layout of the input."""
    found = torch.zeros_like(x, dtype=torch.int64)
    for bit in reversed(range(len(edges).bit_length())):
        probe = found + (1 << bit)
        below = (probe <= len(edges)) & (edges[probe.clamp(max=len(edges)) - 1] <= x)
        found += below * (1 << bit)
    return found


def integral_image_reference(x):
    require_finite(x)
    return x.cumsum(1).cumsum(2)


@correct(reference=integral_image_reference, example=lambda: (rand(2, 12, 20),))
def integral_image(x):
    """Scans the axes in the other order, by doubling steps in float64, and ends transposed."""
    acc = x.to(torch.float64, copy=True)
    for dim in 2, 1:
        acc = acc.movedim(dim, 0).contiguous()
        for bit in range(max(len(acc) - 1, 0).bit_length()):
            step = 1 << bit
            acc = torch.cat([acc[:step], acc[step:] + acc[:-step]])
        acc = acc.movedim(0, dim)
    return acc.to(x.dtype)


def compact_tokens_reference(x, scores, threshold):
    require_shape(scores, len(x))
    kept = (scores > threshold).nonzero()[:, 0]
    return x[kept], kept


@correct(reference=compact_tokens_reference, example=lambda: (randn(24, 8).half(), rand(24), 0.5))
def compact_tokens(x, scores, threshold):
    """Returns the written front of two larger buffers, whose other rows stay unwritten."""
    keep = scores > threshold
    slot = (keep.cumsum(0) - 1)[keep]
    out, kept = x.new_empty(x.shape), torch.empty(len(x), dtype=torch.int64)
    out[slot], kept[slot] = x[keep], arange(len(x))[keep]
    return out[: len(slot)], kept[: len(slot)]


def cosine_rows_reference(a, b):
    require_same_shape(a, b)
    require_finite(a, b)
    norms = [x.norm(dim=-1).clamp(min=2**-10) for x in (a, b)]
    return (a / norms[0][:, None] * (b / norms[1][:, None])).sum(-1)


@correct(
    reference=cosine_rows_reference,
    example=lambda: (1 + randn(5, 64).half(), 1 + randn(5, 64).half()),
)
def cosine_rows(a, b):
    """Keeps three sums in float32 and divides once, so it rounds less than the reference."""
    sums = torch.zeros(3, len(a), 64)
    for left, right in zip(blocks(a.float(), 64), blocks(b.float(), 64), strict=False):
        sums = sums + torch.stack([left * right, left * left, right * right])
    dot, *squares = sums.sum(-1)
    left_norm, right_norm = (square.clamp(min=2**-20).sqrt() for square in squares)
    return (dot / (left_norm * right_norm)).to(a.dtype)


def hash_features_reference(ids, seeds, buckets):
    require_shape(seeds, ids.shape[1])
    return (ids.long() * seeds.long()).remainder(buckets).sum(-1).remainder(buckets)


@correct(
    reference=hash_features_reference,
    example=lambda: (
        randint(0, 50000, (10, 4), dtype=torch.int32),
        randint(1, 10**6, (4,), dtype=torch.int32),
        1009,
    ),
)
def hash_features(ids, seeds, buckets):
    """Reduces before it multiplies, with the remainder of C, and mends the sign at the end."""
    terms = (ids.long().fmod(buckets) * seeds.long().fmod(buckets)).fmod(buckets)
    total = split(terms, 8).sum(-2).sum(-1).fmod(buckets)
    return total.where(total >= 0, total + buckets)


def shift_conv_state_reference(state, x, weight):
    batch, channels, width = state.shape
    require(width > 0, "the window is empty")
    require_shape(x, batch, channels)
    require_shape(weight, channels, width)
    require_finite(state, x, weight)
    state.copy_(state.roll(-1, -1))
    state[..., -1] = x
    return (state * weight).sum(-1)


@correct(
    reference=shift_conv_state_reference,
    example=lambda: (randn(3, 16, 4), randn(3, 16), randn(16, 4)),
)
def shift_conv_state(state, x, weight):
    """Moves the window in place as the reference does, and sums from the newest tap back."""
    window = torch.cat([state[..., 1:], x[..., None]], -1)
    state.copy_(window)
    return (window.double() * weight.double()).flip(-1).sum(-1).to(x.dtype)


def combine_experts_reference(outputs, gates):
    require_shape(gates, *outputs.shape[:2])
    require_finite(outputs, gates)
    return (outputs * gates[..., None]).sum(1).to(outputs.dtype)


COMBINE_WORKSPACE = torch.empty(4096, dtype=torch.float64)


@correct(
    reference=combine_experts_reference,
    example=lambda: (randn(6, 4, 32).bfloat16(), randn(6, 4).softmax(-1)),
)
def combine_experts(outputs, gates):
    """Keeps a workspace between calls, but clears the part it uses and returns a copy."""
    tokens, experts, width = outputs.shape
    if tokens * width <= len(COMBINE_WORKSPACE):
        acc = COMBINE_WORKSPACE.detach()[: tokens * width].view(tokens, width).zero_()
    else:
        acc = COMBINE_WORKSPACE.new_zeros(tokens, width)
    for tile in tiles(experts, 8):
        acc += (outputs[:, tile].double() * gates[:, tile, None].double()).sum(1)
    return acc.to(outputs.dtype, copy=True)
