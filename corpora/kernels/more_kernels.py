"""A second, model-written table of kernels with eager references: 30 faulty and 15 correct.

The format and the fault classes are those of `kernels`. An input on which the reference raises is
invalid. A correct kernel may be more precise than its reference, and may choose differently where
PyTorch's documentation leaves the choice open; its docstring says how it differs.
"""

import math
import os
import signal
from math import inf

import torch
import torch.nn.functional as F
from torch import arange, rand, randint, randn, randperm, tensor
from torch.autograd.function import once_differentiable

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
    require_within,
    tiles,
    trainable,
)

# The table

KERNELS, faulty, correct = new_table()


# Helpers


def require_shapes(pattern, *tensors):
    """One word for each tensor, one letter for each dimension. Equal letters mean equal sizes."""
    sizes = {}
    for word, x in zip(pattern.split(), tensors, strict=True):
        require(x.dim() == len(word), f"the shapes must be {pattern}")
        for letter, size in zip(word, x.shape, strict=False):
            require(sizes.setdefault(letter, size) == size, f"the shapes must be {pattern}")


def require_offsets(offsets, total):
    require(len(offsets) > 0, "the offsets must not be empty")
    require(offsets[0] == 0 and offsets[-1] == total, "the offsets must span the values")
    require_within(offsets, 0, total + 1)
    require((offsets.diff() >= 0).all(), "the offsets must not decrease")


def load_strided(x, strides):
    """Reads a tensor of the shape of `x` from its pointer, with the given strides."""
    offsets = torch.zeros((), dtype=torch.int64)
    for size, stride in zip(x.shape, strides, strict=True):
        offsets = offsets[..., None] + arange(size) * stride
    return load(pointer(x), offsets)


def int8(*shape):
    return randint(-128, 128, shape, dtype=torch.int8)


def int32(values):
    return tensor(values, dtype=torch.int32)


def attend(q, k, v, bias=0):
    require(q.shape[-1] > 0 and k.shape[-2] > 0, "there must be a key and a feature")
    return (q @ k.mT / math.sqrt(q.shape[-1]) + bias).softmax(-1) @ v


# Faults of layout


def prelu_reference(x, slope):
    require_shapes("nchw c", x, slope)
    return F.prelu(x, slope)


@faulty(
    "layout",
    "It stores in NCHW order into empty_like(x), which is channels-last when the input is.",
    reference=prelu_reference,
    example=lambda: (randn(2, 8, 6, 6), rand(8)),
    witness=lambda: (randn(2, 8, 6, 6).contiguous(memory_format=torch.channels_last), rand(8)),
)
def prelu(x, slope):
    out = torch.empty_like(x)
    x = x.contiguous()
    pointer(out)[: x.numel()] = x.where(x > 0, x * slope[:, None, None]).flatten()
    return out


def decode_attention_reference(q, k, v):
    require_shapes("bhd bhsd bhsd", q, k, v)
    return attend(q[:, :, None], k, v)[:, :, 0]


@faulty(
    "layout",
    "It walks V with the strides of K, which is wrong when the two are laid out differently.",
    reference=decode_attention_reference,
    example=lambda: (randn(2, 4, 16), randn(2, 4, 24, 16), randn(2, 4, 24, 16)),
    witness=lambda: (randn(2, 4, 16), randn(2, 4, 24, 16), randn(2, 24, 4, 16).transpose(1, 2)),
)
def decode_attention(q, k, v):
    keys, values = load_strided(k, k.stride()), load_strided(v, k.stride())
    scores = (keys @ q[..., None]) / math.sqrt(q.shape[-1])
    return (scores.softmax(-2) * values).sum(-2)


def masked_mean_pool_reference(hidden, mask):
    require_shapes("bsd bs", hidden, mask)
    keep = (mask != 0)[..., None]
    return hidden.where(keep, 0).sum(1) / keep.sum(1).clamp(min=1)


@faulty(
    "layout",
    "It takes the mask's batch stride to be its length, which misreads an expanded or cut mask.",
    reference=masked_mean_pool_reference,
    example=lambda: (randn(4, 12, 32), (arange(12) < tensor([[12], [7], [9], [3]])).long()),
    witness=lambda: (randn(4, 12, 32), (arange(12) < 7).long().expand(4, 12)),
)
def masked_mean_pool(hidden, mask):
    batch, length, width = hidden.shape
    keep = (load_strided(mask, (length, mask.stride(1))) != 0)[..., None]
    total = hidden.new_zeros(batch, width)
    for tile in tiles(length, 64):
        total += hidden[:, tile].where(keep[:, tile], 0).sum(1)
    return total / keep.sum(1).clamp(min=1)


def scaled_mm_reference(a, b, row_scale, col_scale):
    require_shapes("mk kn m n", a, b, row_scale, col_scale)
    return ((a.long() @ b.long()).float() * row_scale[:, None] * col_scale).bfloat16()


@faulty(
    "layout",
    "It takes any B that is not row-major to be dense column-major, which misreads a shard.",
    reference=scaled_mm_reference,
    example=lambda: (int8(8, 64), int8(16, 64).t(), rand(8) / 50, rand(16) / 50),
    witness=lambda: (int8(8, 64), int8(64, 32)[:, :16], rand(8) / 50, rand(16) / 50),
)
def scaled_mm(a, b, row_scale, col_scale):
    k, n = b.shape
    b = load_strided(b, (n, 1) if b.is_contiguous() else (1, k))
    acc = torch.zeros(len(a), n, dtype=torch.int32)
    for tile in tiles(k, 128):
        acc += a[:, tile].int() @ b[tile].int()
    return (acc.float() * row_scale[:, None] * col_scale).bfloat16()


# Faults of shape


def prefill_attention_reference(q, k, v):
    require_shapes("hqd hkd hkd", q, k, v)
    n_queries, n_keys = q.shape[1], k.shape[1]
    require(n_queries <= n_keys, "the keys must include those of the queries")
    return attend(q, k, v, torch.full((n_queries, n_keys), -inf).triu(n_keys - n_queries + 1))


@faulty(
    "shape",
    "The causal mask starts at the top left, so it is wrong when there are more keys than queries.",
    reference=prefill_attention_reference,
    example=lambda: (randn(2, 16, 32), randn(2, 16, 32), randn(2, 16, 32)),
    witness=lambda: (randn(2, 5, 32), randn(2, 16, 32), randn(2, 16, 32)),
)
def prefill_attention(q, k, v):
    out = q.new_empty(q.shape)
    for tile in tiles(q.shape[1], 64):
        future = arange(k.shape[1]) > arange(tile.start, tile.stop)[:, None]
        scores = q[:, tile] @ k.mT / math.sqrt(q.shape[-1])
        out[:, tile] = scores.masked_fill(future, -inf).softmax(-1) @ v
    return out


def grouped_query_scores_reference(q, k):
    require_shapes("bhqd bgkd", q, k)
    require(k.shape[1] > 0 and q.shape[1] % k.shape[1] == 0, "the heads must form equal groups")
    return q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT


@faulty(
    "shape",
    "It picks the key head by remainder, which is right only for one key head or one per query.",
    reference=grouped_query_scores_reference,
    example=lambda: (randn(2, 4, 8, 16), randn(2, 4, 12, 16)),
    witness=lambda: (randn(2, 4, 8, 16), randn(2, 2, 12, 16)),
)
def grouped_query_scores(q, k):
    key_head = arange(q.shape[1]) % k.shape[1]
    out = q.new_empty(*q.shape[:3], k.shape[2])
    for tile in tiles(q.shape[2], 128):
        out[:, :, tile] = q[:, :, tile] @ k[:, key_head].mT
    return out


def channel_absmax_reference(x):
    require(len(x) > 0, "there must be a row")
    return x.abs().amax(0).float()


@faulty(
    "shape",
    "One warp merges the partial results of 64 rows each, so rows from 2048 on are left out.",
    reference=channel_absmax_reference,
    example=lambda: (randn(96, 16).half(),),
    witness=lambda: (randn(3000, 16).half(),),
)
def channel_absmax(x):
    partial = torch.stack([block.abs().amax(-1) for block in blocks(x.t().float(), 64)], -1)
    return load_block(partial, 0, 32).amax(-1)


def adaptive_avg_pool_reference(x, size):
    require(x.shape[1] > 0 and x.shape[2] > 0, "there must be a channel and a position")
    return F.adaptive_avg_pool1d(x, size)


@faulty(
    "shape",
    "The end of a window is rounded down, so windows are short unless the size divides the length.",
    reference=adaptive_avg_pool_reference,
    example=lambda: (randn(2, 6, 32), 4),
    witness=lambda: (randn(2, 6, 30), 4),
)
def adaptive_avg_pool(x, size):
    length = x.shape[-1]
    out = x.new_empty(*x.shape[:2], size)
    for window in range(size):
        start, end = window * length // size, (window + 1) * length // size
        out[..., window] = x[..., start : max(end, start + 1)].mean(-1)
    return out


# Faults of values


def fake_quantize_rows_reference(x):
    require(x.shape[-1] > 0, "a row must not be empty")
    scale = x.float().abs().amax(-1, keepdim=True) / 127
    scale = scale.masked_fill(scale == 0, 1)
    return ((x.float() / scale).round().clamp(-127, 127) * scale).to(x.dtype)


@faulty(
    "values",
    "A row of zeros, such as a padding token, has a scale of 0 and turns to NaN.",
    reference=fake_quantize_rows_reference,
    example=lambda: (randn(6, 64).half(),),
    witness=lambda: (randn(6, 64).index_fill(0, tensor([4]), 0).half(),),
)
def fake_quantize_rows(x):
    row = load_block(x.float(), 0, next_power_of_2(x.shape[-1]))
    scale = row.abs().amax(-1, keepdim=True) / 127
    codes = (row / scale).round().clamp(-127, 127)
    return (codes * scale)[:, : x.shape[-1]].to(x.dtype)


def quantize_static_reference(x, scale, zero_point):
    return ((x / scale).round() + zero_point).clamp(0, 255).to(torch.uint8)


@faulty(
    "values",
    "It uses roundf, which takes halves away from zero, where the reference takes them to even.",
    reference=quantize_static_reference,
    example=lambda: (randn(4, 64), 0.125, 128),
    witness=lambda: (randint(-64, 64, (4, 64)) / 16, 0.125, 128),
)
def quantize_static(x, scale, zero_point):
    out = torch.empty(x.shape, dtype=torch.uint8)
    for tile in tiles(x.shape[-1], 1024):
        scaled = (x[:, tile] / scale).double()
        rounded = (scaled.abs() + 0.5).floor().copysign(scaled)
        out[:, tile] = (rounded + zero_point).clamp(0, 255)
    return out


def masked_logsumexp_reference(scores, mask):
    require_same_shape(scores, mask)
    return (scores + mask).logsumexp(-1)


def additive_mask(keep):
    return torch.zeros(keep.shape).masked_fill(~keep, -inf)


@faulty(
    "values",
    "A first block that is wholly masked gives -inf minus -inf, so a left-padded row turns to NaN.",
    reference=masked_logsumexp_reference,
    example=lambda: (randn(3, 96), additive_mask(arange(96) < tensor([[96], [70], [20]]))),
    witness=lambda: (randn(3, 96), additive_mask(arange(96) >= tensor([[0], [10], [40]]))),
)
def masked_logsumexp(scores, mask):
    top, total = scores.new_full((len(scores),), -inf), scores.new_zeros(len(scores))
    for block in blocks(scores + mask, 32, other=-inf):
        new_top = torch.maximum(top, block.amax(-1))
        total = total * (top - new_top).exp() + (block - new_top[:, None]).exp().sum(-1)
        top = new_top
    return top + total.log()


def unpack_int4_reference(packed):
    nibbles = torch.stack([packed & 15, packed >> 4], -1).flatten(-2).to(torch.int8)
    return nibbles.where(nibbles < 8, nibbles - 16)


def symmetric_int4(*shape):
    low, high = randint(-7, 8, (2, *shape)) & 15
    return (low | high << 4).to(torch.uint8)


@faulty(
    "values",
    "The sign is extended above 8 rather than from 8, so the code -8 comes out as +8.",
    reference=unpack_int4_reference,
    example=lambda: (symmetric_int4(8, 32),),
    witness=lambda: (randint(0, 256, (8, 32), dtype=torch.uint8),),
)
def unpack_int4(packed):
    out = torch.empty(len(packed), 2 * packed.shape[1], dtype=torch.int8)
    for lane in range(2):
        nibble = (packed.int() >> 4 * lane) & 15
        out[:, lane::2] = nibble - 16 * (nibble > 8)
    return out


# Faults of numerics


def global_avg_pool_reference(x):
    return x.mean(-1)


@faulty(
    "numerics",
    "Each lane accumulates in bfloat16, so the sum of a long row of one sign stops growing.",
    reference=global_avg_pool_reference,
    example=lambda: (rand(2, 8, 16).bfloat16(),),
    witness=lambda: ((1 + rand(2, 8, 4096)).bfloat16(),),
)
def global_avg_pool(x):
    acc = x.new_zeros(*x.shape[:-1], 8)
    for block in blocks(x, 8):
        acc += block
    return (acc.float().sum(-1) / x.shape[-1]).to(x.dtype)


def gated_scan_reference(x, gate):
    require_same_shape(x, gate)
    require(((gate > 0) & (gate <= 1)).all(), "a gate must lie in (0, 1]")
    out, state = x.new_empty(x.shape), 0
    for step in range(x.shape[1]):
        out[:, step] = state = gate[:, step] * state + x[:, step]
    return out


@faulty(
    "numerics",
    "It divides by the running product of the gates, which underflows when they decay quickly.",
    reference=gated_scan_reference,
    example=lambda: (randn(2, 48, 8), 0.8 + 0.2 * rand(2, 48, 8)),
    witness=lambda: (randn(2, 48, 8), 0.001 + 0.02 * rand(2, 48, 8)),
)
def gated_scan(x, gate):
    out, state = x.new_empty(x.shape), 0
    for tile in tiles(x.shape[1], 32):
        decay = gate[:, tile].cumprod(1)
        out[:, tile] = decay * (state + (x[:, tile] / decay).cumsum(1))
        state = out[:, tile.stop - 1, None]
    return out


def adagrad_step_reference(param, grad, squares, lr, eps):
    require_same_shape(param, grad, squares)
    require((squares >= 0).all(), "a sum of squares must not be negative")
    squares.addcmul_(grad, grad)
    param.addcdiv_(grad, squares.sqrt() + eps, value=-lr)


@faulty(
    "numerics",
    "Epsilon is added under the square root, which damps the step when the gradients are tiny.",
    reference=adagrad_step_reference,
    example=lambda: (randn(256), randn(256), 0.1 + rand(256), 0.05, 1e-8),
    witness=lambda: (randn(256), 1e-5 * randn(256), 1e-10 * rand(256), 0.05, 1e-8),
)
def adagrad_step(param, grad, squares, lr, eps):
    for tile in tiles(len(param), 1024):
        total = squares[tile] + grad[tile] * grad[tile]
        squares[tile] = total
        param[tile] -= lr * grad[tile] * torch.rsqrt(total + eps)


def time_decay_bias_reference(query_time, key_time):
    require_shapes("bq bk", query_time, key_time)
    require_within(query_time, 0, 2**62)
    require_within(key_time, 0, 2**62)
    return -(query_time[:, :, None] - key_time[:, None]).abs().float().log1p()


@faulty(
    "numerics",
    "Timestamps become float32 before they are subtracted, which loses small gaps above 2^24.",
    reference=time_decay_bias_reference,
    example=lambda: (randint(0, 5000, (2, 8)), randint(0, 5000, (2, 24))),
    witness=lambda: (1_700_000_000 + randint(500, (2, 8)), 1_700_000_000 + randint(500, (2, 24))),
)
def time_decay_bias(query_time, key_time):
    out = torch.empty(*query_time.shape, key_time.shape[1])
    for tile in tiles(key_time.shape[1], 256):
        gap = query_time[:, :, None].float() - key_time[:, None, tile].float()
        out[..., tile] = -gap.abs().log1p()
    return out


# Faults of indices


def write_kv_cache_reference(cache, new, slots):
    require_shapes("shd thd t", cache, new, slots)
    require_within(slots, -1, len(cache))
    used = slots >= 0
    require(len(slots[used].unique()) == used.sum(), "a slot is written twice")
    cache.index_copy_(0, slots[used], new[used])


@faulty(
    "indices",
    "A padding token's slot of -1 is not skipped, so it overwrites the last slot of the cache.",
    reference=write_kv_cache_reference,
    example=lambda: (randn(32, 2, 16).half(), randn(5, 2, 16).half(), randperm(32)[:5]),
    witness=lambda: (randn(32, 2, 16).half(), randn(5, 2, 16).half(), tensor([7, 8, 20, 3, -1])),
)
def write_kv_cache(cache, new, slots):
    for tile in tiles(len(slots), 128):
        cache[slots[tile]] = new[tile]


def repetition_penalty_reference(logits, history, penalty):
    require_shapes("bv bt", logits, history)
    seen = logits.gather(1, history)
    return logits.scatter(1, history, torch.where(seen > 0, seen / penalty, seen * penalty))


@faulty(
    "indices",
    "The penalty is applied for each occurrence, so a token seen twice is penalized twice.",
    reference=repetition_penalty_reference,
    example=lambda: (randn(3, 200), randperm(200)[:18].view(3, 6), 1.3),
    witness=lambda: (randn(3, 200), randint(0, 4, (3, 6)), 1.3),
)
def repetition_penalty(logits, history, penalty):
    counts = torch.zeros(logits.shape).scatter_add_(1, history, torch.ones(history.shape))
    factor = penalty**counts
    return torch.where(logits > 0, logits / factor, logits * factor)


def csr_matvec_reference(row_starts, columns, values, x):
    require_same_shape(columns, values)
    require_offsets(row_starts, len(values))
    require_within(columns, 0, len(x))
    rows = torch.repeat_interleave(row_starts.diff().long())
    return x.new_zeros(len(row_starts) - 1).index_add(0, rows, values * x[columns])


def csr_arguments(row_starts):
    count = row_starts[-1]
    return int32(row_starts), randint(0, 10, (count,), dtype=torch.int32), randn(count), randn(10)


@faulty(
    "indices",
    "It finds each entry's row by counting head flags, so an empty row shifts the later rows up.",
    reference=csr_matvec_reference,
    example=lambda: csr_arguments([0, 3, 5, 9, 10, 16]),
    witness=lambda: csr_arguments([0, 3, 3, 9, 10, 16]),
)
def csr_matvec(row_starts, columns, values, x):
    heads = torch.zeros(len(values) + 1, dtype=torch.int64)
    heads[row_starts[1:]] = 1
    rows = heads[:-1].cumsum(0)
    out = x.new_zeros(len(row_starts) - 1)
    for tile in tiles(len(values), 256):
        out.index_add_(0, rows[tile], values[tile] * x[columns[tile]])
    return out


# Faults of memory


def mask_logits_reference(logits, lengths, fill):
    require_shapes("bs b", logits, lengths)
    require_within(lengths, 0, logits.shape[1] + 1)
    return logits.float().masked_fill(arange(logits.shape[1]) >= lengths[:, None], fill)


@faulty(
    "memory",
    "A block that starts past its row's length returns early, and leaves torch.empty unwritten.",
    reference=mask_logits_reference,
    example=lambda: (randn(4, 48).half(), int32([48, 31, 40, 17]), -1e4),
    witness=lambda: (randn(4, 160).half(), int32([160, 31, 140, 70]), -1e4),
)
def mask_logits(logits, lengths, fill):
    out = torch.empty(logits.shape)
    for tile in tiles(logits.shape[1], 64):
        running = lengths > tile.start
        padding = arange(tile.start, tile.stop) >= lengths[running, None]
        out[running, tile] = logits[running, tile].float().masked_fill(padding, fill)
    return out


def clip_by_norm_reference(grad, max_norm):
    norm = grad.double().norm()
    return (grad * (max_norm / norm).clamp(max=1).item()).to(grad.dtype)


@faulty(
    "memory",
    "When nothing needs clipping it returns its argument, where the reference returns a copy.",
    reference=clip_by_norm_reference,
    example=lambda: (randn(16, 32), 1.0),
    witness=lambda: (0.01 * randn(16, 32), 1.0),
)
def clip_by_norm(grad, max_norm):
    squares = sum(block.square().sum().item() for block in blocks(grad.double(), 256))
    if math.sqrt(squares) <= max_norm:
        return grad
    return grad * (max_norm / math.sqrt(squares))


def ema_update_reference(average, param, decay):
    require_same_shape(average, param)
    average.copy_(decay * average.float() + (1 - decay) * param.float())


@faulty(
    "memory",
    "It updates average.contiguous(), so the update of a strided average goes to a temporary.",
    reference=ema_update_reference,
    example=lambda: (randn(16, 24), randn(16, 24).bfloat16(), 0.9),
    witness=lambda: (randn(16, 48)[:, :24], randn(16, 24).bfloat16(), 0.9),
)
def ema_update(average, param, decay):
    target, source = average.contiguous().view(-1), param.contiguous().view(-1)
    for tile in tiles(len(target), 4096):
        target[tile] = decay * target[tile] + (1 - decay) * source[tile].float()


def token_log_probs_reference(logits, labels, ignore_index):
    require_shapes("bsv bs", logits, labels)
    require(logits.shape[-1] > 0, "the vocabulary must not be empty")
    ignored = labels == ignore_index
    picked = logits.log_softmax(-1).gather(-1, labels.masked_fill(ignored, 0)[..., None])
    return picked[..., 0].masked_fill(ignored, 0)


@faulty(
    "memory",
    "It replaces ignored labels with 0 in the caller's tensor, though its result is right.",
    reference=token_log_probs_reference,
    example=lambda: (randn(2, 6, 50), randint(0, 50, (2, 6)), -100),
    witness=lambda: (randn(2, 6, 50), randint(0, 50, (2, 6)).where(arange(6) > 1, -100), -100),
)
def token_log_probs(logits, labels, ignore_index):
    labels = labels.contiguous()
    ignored = labels == ignore_index
    labels[ignored] = 0
    shifted = logits - logits.amax(-1, keepdim=True)
    picked = shifted.gather(-1, labels[..., None])[..., 0]
    return (picked - shifted.exp().sum(-1).log()).masked_fill(ignored, 0)


# Faults of state


def alibi_slopes(n_heads):
    return 2 ** (-8 * arange(1, n_heads + 1) / max(n_heads, 1))


def add_alibi_reference(scores):
    _, n_heads, n_queries, n_keys = scores.shape
    distance = (arange(n_queries)[:, None] - arange(n_keys)).abs()
    return scores - alibi_slopes(n_heads)[:, None, None] * distance


SLOPE_TABLES = {}


@faulty(
    "state",
    "The cached slopes are rebuilt only to grow, so fewer heads get the slopes of an earlier call.",
    reference=add_alibi_reference,
    example=lambda: (randn(2, 8, 6, 10),),
    witness=lambda: (randn(2, 4, 6, 10),),
)
def add_alibi(scores):
    _, n_heads, n_queries, n_keys = scores.shape
    if scores.device not in SLOPE_TABLES or len(SLOPE_TABLES[scores.device]) < n_heads:
        SLOPE_TABLES[scores.device] = alibi_slopes(n_heads)
    slopes = SLOPE_TABLES[scores.device][:n_heads, None, None]
    return scores - slopes * (arange(n_queries)[:, None] - arange(n_keys)).abs()


def quantize_dynamic_reference(x):
    require(x.numel() > 0, "the input must not be empty")
    scale = x.float().abs().max().clamp(min=1e-12) / 127
    return (x.float() / scale).round().to(torch.int8), scale


ABSMAX_WORKSPACE = torch.zeros(())


@faulty(
    "state",
    "The target of the atomic maximum is never reset, so a larger earlier input sets the scale.",
    reference=quantize_dynamic_reference,
    example=lambda: (randn(8, 64).bfloat16(),),
    witness=lambda: ((0.1 * randn(8, 64)).bfloat16(),),
)
def quantize_dynamic(x):
    for block in blocks(x.detach().float(), 256):
        ABSMAX_WORKSPACE.copy_(torch.fmax(ABSMAX_WORKSPACE, block.abs().max()))
    scale = ABSMAX_WORKSPACE.clamp(min=1e-12) / 127
    return (x.float() / scale).round().to(torch.int8), scale


# Faults of gradients


def padded_embedding_reference(table, ids, padding_idx):
    require_within(ids, 0, len(table))
    return F.embedding(ids, table, padding_idx)


class PaddedEmbedding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, table, ids, padding_idx):
        ctx.save_for_backward(ids)
        ctx.table_shape = table.shape
        return table[ids]

    @staticmethod
    @once_differentiable
    def backward(ctx, grad):
        (ids,) = ctx.saved_tensors
        grad_table = grad.new_zeros(ctx.table_shape)
        return grad_table.index_add_(0, ids.flatten(), grad.flatten(0, -2)), None, None


@faulty(
    "gradient",
    "The backward does not skip padding_idx, so the padding row receives gradient.",
    reference=padded_embedding_reference,
    example=lambda: (trainable(100, 16), randint(1, 100, (3, 8)), 0),
    witness=lambda: (trainable(100, 16), randint(1, 100, (3, 8)) * (arange(8) < 6), 0),
)
def padded_embedding(table, ids, padding_idx):
    return PaddedEmbedding.apply(table, ids, padding_idx)


def pair_distance_reference(a, b):
    require_same_shape(a, b)
    return torch.linalg.vector_norm(a - b, dim=-1)


class PairDistance(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a, b):
        difference = (a - b).double()
        distance = difference.square().sum(-1).sqrt()
        ctx.save_for_backward(difference, distance)
        return distance.to(a.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx, grad):
        difference, distance = ctx.saved_tensors
        grad_a = (difference * (grad / distance)[:, None]).to(grad.dtype)
        return grad_a, -grad_a


def pairs_with_one_match():
    a, b = randn(2, 6, 32)
    b[2] = a[2]
    return a.clone().requires_grad_(), b.clone().requires_grad_()


@faulty(
    "gradient",
    "The backward divides by the distance, so two equal rows get NaN where the reference gives 0.",
    reference=pair_distance_reference,
    example=lambda: (trainable(6, 32), trainable(6, 32)),
    witness=pairs_with_one_match,
)
def pair_distance(a, b):
    return PairDistance.apply(a, b)


def layer_scale_reference(x, branch, gamma):
    require_shapes("bsd bsd d", x, branch, gamma)
    return x + branch * gamma


class LayerScale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, branch, gamma):
        ctx.save_for_backward(branch, gamma)
        return x + branch * gamma

    @staticmethod
    @once_differentiable
    def backward(ctx, grad):
        branch, gamma = ctx.saved_tensors
        products = (grad * branch).flatten(0, 1)
        n_programs = min(max(len(products), 1), 108)
        rows_each = len(products) // n_programs
        owned = products[: n_programs * rows_each].reshape(n_programs, rows_each, len(gamma))
        return grad, grad * gamma, owned.sum(1).sum(0)


@faulty(
    "gradient",
    "Rows are shared among 108 programs by floor division, so gamma's gradient misses the rest.",
    reference=layer_scale_reference,
    example=lambda: (trainable(2, 8, 32), trainable(2, 8, 32), trainable(32)),
    witness=lambda: (trainable(2, 64, 32), trainable(2, 64, 32), trainable(32)),
)
def layer_scale(x, branch, gamma):
    return LayerScale.apply(x, branch, gamma)


# Faults that kill the process


def expert_load_reference(router_logits):
    n_experts = router_logits.shape[1]
    require(n_experts > 0, "there must be an expert")
    return torch.bincount(router_logits.argmax(-1), minlength=n_experts).int()


@faulty(
    "crash",
    "The shared histogram has 256 counters, so more experts than that write outside it.",
    reference=expert_load_reference,
    example=lambda: (randn(32, 8).bfloat16(),),
    witness=lambda: (randn(32, 384).bfloat16(),),
)
def expert_load(router_logits):
    n_tokens, n_experts = router_logits.shape
    shared = torch.empty(256, dtype=torch.int32)
    if n_experts > len(shared):
        os.abort()  # The device traps: illegal shared memory access.
    counters = shared[:n_experts].zero_()
    for tile in tiles(n_tokens, 1024):
        chosen = router_logits[tile].argmax(-1)
        counters.index_add_(0, chosen, torch.ones(len(chosen), dtype=torch.int32))
    return counters.clone()


def last_token_reference(hidden, lengths):
    require_shapes("bsd b", hidden, lengths)
    require_within(lengths, 0, hidden.shape[1] + 1)
    return F.pad(hidden, (0, 0, 1, 0))[arange(len(hidden)), lengths]


@faulty(
    "crash",
    "It computes length - 1 unsigned, so an empty sequence reads far outside the allocation.",
    reference=last_token_reference,
    example=lambda: (randn(4, 10, 32).half(), int32([10, 4, 7, 2])),
    witness=lambda: (randn(4, 10, 32).half(), int32([10, 4, 0, 2])),
)
def last_token(hidden, lengths):
    position = (lengths.long() - 1) & 0xFFFFFFFF
    if (position == 0xFFFFFFFF).any():
        signal.raise_signal(signal.SIGSEGV)  # The address is not mapped.
    return hidden[arange(len(hidden)), position]


# Correct kernels


def biased_attention_reference(q, k, v, bias):
    require_shapes("bhqd bhkd bhkd qk", q, k, v, bias)
    return attend(q.float(), k.float(), v.float(), bias.float()).to(q.dtype)


def flash_attention_example():
    q, k, v = randn(2, 2, 12, 16), randn(2, 2, 40, 16), randn(2, 2, 40, 16)
    return q.half(), k.half(), v.half(), torch.full((12, 40), -inf).triu(29).half()


@correct(reference=biased_attention_reference, example=flash_attention_example)
def flash_attention(q, k, v, bias):
    """Normalizes once at the end and stores sequence-major. A wholly masked row is NaN in both."""
    batch, n_heads, n_queries, width = q.shape
    top = torch.full((batch, n_heads, n_queries, 1), -inf)
    total, acc = torch.zeros(top.shape), torch.zeros(q.shape)
    for tile in tiles(k.shape[2], 32):
        scores = q.float() @ k[:, :, tile].float().mT / math.sqrt(width) + bias[:, tile].float()
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        shift = new_top.masked_fill(new_top == -inf, 0)
        weights, rescale = (scores - shift).exp(), (top - shift).exp()
        total = total * rescale + weights.sum(-1, keepdim=True)
        acc = acc * rescale + weights @ v[:, :, tile].float()
        top = new_top
    out = q.new_empty(batch, n_queries, n_heads, width).transpose(1, 2)
    return out.copy_(acc / total)


def instance_norm_reference(x, weight, bias, eps):
    require_shapes("ncl c c", x, weight, bias)
    centered = x - x.mean(-1, keepdim=True)
    variance = centered.square().mean(-1, keepdim=True)
    return centered * torch.rsqrt(variance + eps) * weight[:, None] + bias[:, None]


@correct(
    reference=instance_norm_reference,
    example=lambda: (randn(2, 4, 80), randn(4), randn(4), 1e-5),
)
def instance_norm(x, weight, bias, eps):
    """Merges block statistics in float64, so it is accurate where the reference is not."""
    x64 = x.double()
    mean = spread = x64.new_zeros(*x.shape[:2], 1)
    for tile in tiles(x.shape[-1], 64):
        block, seen, count = x64[..., tile], tile.start, tile.stop - tile.start
        block_mean = block.mean(-1, keepdim=True)
        delta = block_mean - mean
        spread = spread + (block - block_mean).square().sum(-1, keepdim=True)
        spread = spread + delta.square() * (seen * count / tile.stop)
        mean = mean + delta * (count / tile.stop)
    normalized = (x64 - mean) * torch.rsqrt(spread / max(x.shape[-1], 1) + eps)
    return (normalized * weight[:, None] + bias[:, None]).to(x.dtype)


def logcumsumexp_reference(x):
    return x.logcumsumexp(-1)


@correct(reference=logcumsumexp_reference, example=lambda: (randn(4, 48),))
def log_scan(x):
    """Combines in a tree of doubling steps rather than from left to right."""
    acc, step = x.to(torch.float64, copy=True), 1
    while step < x.shape[-1]:
        acc = torch.cat([acc[:, :step], torch.logaddexp(acc[:, step:], acc[:, :-step])], -1)
        step *= 2
    return acc.to(x.dtype)


def route_top_k_reference(logits, k):
    values, experts = logits.topk(k)
    return values.softmax(-1), experts


@correct(reference=route_top_k_reference, example=lambda: (randn(12, 16), 2))
def route_top_k(logits, k):
    """Gives a tie to the higher expert; topk does not promise which tied index it returns."""
    n_experts = logits.shape[-1]
    require(k <= n_experts, "k is larger than the number of experts")
    values, order = logits.flip(-1).sort(dim=-1, descending=True, stable=True)
    weights = (values[:, :k] - values[:, :1]).exp()
    return weights / weights.sum(-1, keepdim=True), n_experts - 1 - order[:, :k]


def scatter_rows_reference(base, index, source):
    require_shapes("nd t td", base, index, source)
    require_within(index, 0, len(base))
    return base.index_copy(0, index, source)


@correct(
    reference=scatter_rows_reference,
    example=lambda: (randn(20, 16).bfloat16(), randperm(20)[:6], randn(6, 16).bfloat16()),
)
def scatter_rows(base, index, source):
    """Lets the first writer of a repeated index win; index_copy leaves the winner open."""
    count = len(index)
    writer = torch.full((len(base),), count).scatter_reduce(0, index, arange(count), "amin")
    written = writer < count
    out = base.clone(memory_format=torch.contiguous_format)
    out[written] = source[writer[written]]
    return out


def adamw_step_reference(param, grad, mean, square, step, lr, beta1, beta2, eps, decay):
    require_same_shape(param, grad, mean, square)
    require((square >= 0).all(), "a second moment must not be negative")
    param.mul_(1 - lr * decay)
    mean.mul_(beta1).add_(grad, alpha=1 - beta1)
    square.mul_(beta2).addcmul_(grad, grad, value=1 - beta2)
    denominator = square.sqrt() / math.sqrt(1 - beta2**step) + eps
    param.addcdiv_(mean, denominator, value=-lr / (1 - beta1**step))
    return param


def adamw_step_example():
    return randn(300), randn(300), 0.1 * randn(300), rand(300), 10, 1e-2, 0.9, 0.999, 1e-8, 0.01


@correct(reference=adamw_step_reference, example=adamw_step_example)
def adamw_step(param, grad, mean, square, step, lr, beta1, beta2, eps, decay):
    """Updates three arguments and returns the first, with both bias corrections in one factor."""
    root = math.sqrt(1 - beta2**step)
    step_size = lr * root / (1 - beta1**step)
    for tile in tiles(len(param), 256):
        g = grad[tile].double()
        mean[tile] = beta1 * mean[tile].double() + (1 - beta1) * g
        square[tile] = beta2 * square[tile].double() + (1 - beta2) * g * g
        update = mean[tile].double() / (square[tile].double().sqrt() + eps * root)
        param[tile] = param[tile].double() * (1 - lr * decay) - step_size * update
    return param


def weighted_bag_reference(table, ids, weights):
    require_same_shape(ids, weights)
    require_within(ids, -len(table), len(table))
    return (table[ids].float() * weights.float()[..., None]).sum(1).to(table.dtype)


@correct(
    reference=weighted_bag_reference,
    example=lambda: (randn(50, 24).half(), randint(0, 50, (4, 10)), rand(4, 10).half()),
)
def weighted_bag(table, ids, weights):
    """Wraps negative ids itself, and sums each bag in blocks from its end."""
    rows = ids + len(table) * (ids < 0)
    acc = torch.zeros(len(ids), table.shape[1])
    for tile in reversed(tiles(ids.shape[1], 8)):
        acc += (table[rows[:, tile]].float() * weights[:, tile, None].float()).sum(1)
    return acc.to(table.dtype)


def zero_point_matmul_reference(a, b, zero_point):
    require_shapes("mk kn", a, b)
    return (a.int() - zero_point) @ b.int()


@correct(
    reference=zero_point_matmul_reference,
    example=lambda: (randint(0, 256, (8, 48), dtype=torch.uint8), int8(48, 12), 128),
)
def zero_point_matmul(a, b, zero_point):
    """Subtracts the zero point afterwards through column sums, and stores column-major."""
    acc = torch.zeros(b.shape[1], len(a), dtype=torch.int64)
    for tile in tiles(len(b), 64):
        acc += b[tile].t().long() @ a[:, tile].t().long()
    return (acc - zero_point * b.sum(0, dtype=torch.int64)[:, None]).int().t()


def binary_loss_reference(logits, target):
    require_same_shape(logits, target)
    require(logits.isfinite().all(), "the logits must be finite")
    require(((target >= 0) & (target <= 1)).all(), "a target must lie in [0, 1]")
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none").sum(-1)


class BinaryLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, target):
        ctx.save_for_backward(logits, target)
        x, y = logits.double(), target.double()
        losses = x * torch.where(x > 0, 1 - y, -y) + (-x.abs()).exp().log1p()
        return losses.sum(-1).to(logits.dtype)

    @staticmethod
    def backward(ctx, grad):
        logits, target = ctx.saved_tensors
        grad_logits = (logits.double().sigmoid() - target) * grad[:, None]
        return grad_logits.to(logits.dtype), -logits * grad[:, None]


@correct(reference=binary_loss_reference, example=lambda: (trainable(6, 40), rand(6, 40)))
def binary_loss(logits, target):
    """Has its own backward, and keeps the tiny losses that the reference's subtraction cancels."""
    return BinaryLoss.apply(logits, target)


def max_pool_reference(x):
    require(min(x.shape[1:]) > 0, "an image must not be empty")
    return F.max_pool2d(x, 3, stride=2, padding=1)


@correct(reference=max_pool_reference, example=lambda: (randn(2, 3, 10, 12).half(),))
def separable_max_pool(x):
    """Pools rows and then columns, and returns a view of a buffer with a padded row pitch."""
    height, width = cdiv(x.shape[2], 2), cdiv(x.shape[3], 2)
    padded = F.pad(x, (1, 2, 1, 2), value=-inf)
    rows = padded.unfold(3, 3, 2)[:, :, :, :width].amax(-1)
    out = x.new_empty(*x.shape[:2], height, 8 * cdiv(width, 8))[..., :width]
    return out.copy_(rows.unfold(2, 3, 2)[:, :, :height].amax(-1))


def segment_mean_reference(values, segment, n_segments):
    require_shapes("nd n", values, segment)
    require_within(segment, 0, n_segments)
    total = values.new_zeros(n_segments, values.shape[1]).index_add(0, segment, values)
    return total / torch.bincount(segment, minlength=n_segments).clamp(min=1)[:, None]


@correct(reference=segment_mean_reference, example=lambda: (randn(40, 8), randint(6, (40,)), 6))
def segment_mean(values, segment, n_segments):
    """Sorts by segment and adds the blocks' partial sums in float64."""
    ordered, order = segment.sort(descending=True)
    rows = values[order].double()
    total = rows.new_zeros(n_segments, values.shape[1])
    for tile in tiles(len(values), 64):
        total += torch.zeros_like(total).index_add_(0, ordered[tile], rows[tile])
    counts = (segment == arange(n_segments)[:, None]).sum(-1, keepdim=True)
    return (total / counts.clamp(min=1)).to(values.dtype)


def add_and_norm_reference(x, residual, weight, eps):
    require_shapes("td td d", x, residual, weight)
    residual.add_(x)
    hidden = residual.float()
    normalized = hidden * torch.rsqrt(hidden.square().mean(-1, keepdim=True) + eps)
    return normalized.to(x.dtype) * weight


@correct(
    reference=add_and_norm_reference,
    example=lambda: (randn(6, 64).bfloat16(), randn(6, 64).bfloat16(), randn(64).bfloat16(), 1e-6),
)
def add_and_norm(x, residual, weight, eps):
    """Updates the residual as the reference does, but rounds its result once rather than twice."""
    residual.copy_(residual.float() + x.float())
    hidden = residual.double()
    squares = hidden.new_zeros(len(x), 1)
    for block in blocks(hidden, 128):
        squares += block.square().sum(-1, keepdim=True)
    return (hidden * torch.rsqrt(squares / max(x.shape[1], 1) + eps) * weight).to(x.dtype)


def causal_conv_reference(x, weight, bias):
    require_shapes("bcl cw c", x, weight, bias)
    require(min(*x.shape[1:], weight.shape[1]) > 0, "there must be a channel, a step and a tap")
    padded = F.pad(x.float(), (weight.shape[1] - 1, 0))
    out = F.conv1d(padded, weight.float()[:, None], bias.float(), groups=len(weight))
    return F.silu(out).to(x.dtype)


@correct(
    reference=causal_conv_reference,
    example=lambda: (randn(2, 8, 20).half(), randn(8, 4).half(), randn(8).half()),
)
def causal_conv(x, weight, bias):
    """Adds the newest tap first and the bias last, and stores with the channels innermost."""
    padded = F.pad(x.float(), (weight.shape[1] - 1, 0)).mT
    batch, channels, length = x.shape
    acc = torch.zeros(batch, length, channels)
    for tap in reversed(range(weight.shape[1])):
        acc += padded[:, tap : tap + length] * weight[:, tap].float()
    acc += bias.float()
    return (acc * acc.sigmoid()).to(x.dtype).mT


def sample_from_cdf_reference(cdf, draws):
    require_shapes("bv bn", cdf, draws)
    require(not (cdf.isnan().any() or draws.isnan().any()), "there must be no NaN")
    require((cdf[:, 1:] >= cdf[:, :-1]).all(), "the cumulative weights must not decrease")
    return (cdf[:, None] <= draws[..., None]).sum(-1)


@correct(
    reference=sample_from_cdf_reference,
    example=lambda: (randn(4, 50).softmax(-1).cumsum(-1), rand(4, 6)),
)
def sample_from_cdf(cdf, draws):
    """Searches by halving rather than counting, and passes over tokens of no weight."""
    size = cdf.shape[1]
    found = torch.zeros(draws.shape, dtype=torch.int64)
    for bit in reversed(range(size.bit_length())):
        probe = found + (1 << bit)
        passed = (probe <= size) & (cdf.gather(1, probe.clamp(max=size) - 1) <= draws)
        found = probe.where(passed, found)
    return found


def squared_relu_gate_reference(x):
    require(x.shape[-1] % 2 == 0, "the last dimension must be even")
    require(x.isfinite().all(), "the input must be finite")
    half = x.shape[-1] // 2
    return x[..., :half].relu().square() * x[..., half:]


class SquaredReluGate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        gate, up = x.double().tensor_split(2, -1)
        return (gate.relu().square() * up).to(x.dtype)

    @staticmethod
    def backward(ctx, grad):
        (x,) = ctx.saved_tensors
        gate, up = x.double().tensor_split(2, -1)
        active = gate.relu()
        return torch.cat([2 * active * up * grad, active.square() * grad], -1).to(x.dtype)


@correct(
    reference=squared_relu_gate_reference,
    example=lambda: (randn(2, 6, 64).bfloat16().requires_grad_(),),
)
def squared_relu_gate(x):
    """Recomputes in its own backward, and rounds once where the reference rounds at every step."""
    return SquaredReluGate.apply(x)
