"""A third table of kernels with eager references: 30 faulty and 15 correct.

The table format and the fault classes are those of `kernels.py`. A model wrote the kernels and
labelled the faults, with no sight of the input generator. `check` has since been tuned on them.
"""

import math
import os
from math import inf

import torch
import torch.nn.functional as F
from torch import arange, rand, randint, randn, randperm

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


def require_shape(tensor, *shape):
    require(tensor.shape == shape, f"expected the shape {shape}, got {tuple(tensor.shape)}")


def require_finite(*tensors):
    require(all(tensor.isfinite().all() for tensor in tensors), "the values must be finite")


def int32(low, high, *shape):
    return randint(low, high, shape, dtype=torch.int32)


# Faults of layout


def bias_quick_gelu_reference(x, bias):
    require_shape(bias, x.shape[-1])
    z = x.float() + bias.float()
    return (z * (1.702 * z).sigmoid()).to(x.dtype)


@faulty(
    "layout",
    "It merges batch and sequence under one row stride, which misreads a cut or swapped sequence.",
    reference=bias_quick_gelu_reference,
    example=lambda: (randn(2, 8, 64).half(), randn(64).half()),
    witness=lambda: (randn(2, 9, 64).half()[:, :-1], randn(64).half()),
)
def bias_quick_gelu(x, bias):
    batch, length, width = x.shape
    offsets = arange(batch * length)[:, None] * x.stride(1) + arange(width) * x.stride(2)
    z = load(pointer(x), offsets).float() + bias.float()
    return (z / (1 + (-1.702 * z).exp())).to(x.dtype).view(x.shape)


def token_log_probs_reference(logits, tokens):
    require_shape(tokens, len(logits))
    return logits.log_softmax(-1).gather(-1, tokens[:, None])[:, 0]


@faulty(
    "layout",
    "It follows the strides of the logits but not of the tokens, so a column of ids is misread.",
    reference=token_log_probs_reference,
    example=lambda: (randn(8, 200), randint(200, (8,))),
    witness=lambda: (randn(8, 200), randint(200, (8, 5))[:, -1]),
)
def token_log_probs(logits, tokens):
    rows = arange(len(logits))
    chosen = load(pointer(tokens), rows)
    shifted = logits - logits.amax(-1, keepdim=True)
    return shifted[rows, chosen] - shifted.exp().sum(-1).log()


def patch_embed_reference(image, weight, bias):
    require(image.numel() > 0 and weight.numel() > 0, "an operand is empty")
    return F.conv2d(image, weight, bias, stride=weight.shape[2:]).flatten(2).transpose(1, 2)


@faulty(
    "layout",
    "It reads each filter as one flat run, so a channels-last weight has its taps shuffled.",
    reference=patch_embed_reference,
    example=lambda: (randn(2, 3, 16, 16), randn(8, 3, 4, 4) / 8, randn(8)),
    witness=lambda: (
        randn(2, 3, 16, 16),
        (randn(8, 3, 4, 4) / 8).contiguous(memory_format=torch.channels_last),
        randn(8),
    ),
)
def patch_embed(image, weight, bias):
    patches = F.unfold(image, weight.shape[2:], stride=weight.shape[2:]).transpose(1, 2)
    offsets = arange(len(weight))[:, None] * weight.stride(0) + arange(patches.shape[-1])
    return patches @ load(pointer(weight), offsets).t() + bias


def modulate_reference(x, shift, scale):
    require_shape(shift, x.shape[0], x.shape[2])
    require_same_shape(shift, scale)
    return x * (1 + scale[:, None]) + shift[:, None]


@faulty(
    "layout",
    "It adds storage_offset() to a pointer that has it already, so a later chunk is misread.",
    reference=modulate_reference,
    example=lambda: (randn(3, 10, 32), randn(3, 32), randn(3, 32)),
    witness=lambda: (randn(3, 10, 32), *randn(3, 64).chunk(2, -1)),
)
def modulate(x, shift, scale):
    def load_rows(table):
        offsets = arange(len(x))[:, None, None] * table.stride(0)
        offsets = offsets + arange(x.shape[2]) * table.stride(1)
        return load(pointer(table), table.storage_offset() + offsets)

    return x * (1 + load_rows(scale)) + load_rows(shift)


# Faults of shape


def swizzled_matmul_reference(a, b):
    return (a.float() @ b.float()).to(a.dtype)


@faulty(
    "shape",
    "The swizzle takes a short last group of row tiles to be full, so some tiles get no program.",
    reference=swizzled_matmul_reference,
    example=lambda: (randn(128, 32).bfloat16(), randn(32, 64).bfloat16()),
    witness=lambda: (randn(160, 32).bfloat16(), randn(32, 64).bfloat16()),
)
def swizzled_matmul(a, b):
    rows, cols = tiles(a.shape[0], 32), tiles(b.shape[1], 32)
    group = min(4, len(rows))
    out = a.new_zeros(a.shape[0], b.shape[1])
    for program in range(len(rows) * len(cols)):
        group_id, within = divmod(program, group * len(cols))
        m, n = group_id * group + within % group, within // group
        if m < len(rows):
            out[rows[m], cols[n]] = a[rows[m]].float() @ b[:, cols[n]].float()
    return out


def space_to_depth_reference(x):
    require(x.numel() > 0, "the image is empty")
    return F.pixel_unshuffle(x, 2)


@faulty(
    "shape",
    "It splits the pixel number by the height rather than the width, so it needs a square image.",
    reference=space_to_depth_reference,
    example=lambda: (randn(2, 3, 8, 8).half(),),
    witness=lambda: (randn(2, 3, 8, 12).half(),),
)
def space_to_depth(x):
    batch, channels, height, width = x.shape
    out_height, out_width = height // 2, width // 2
    pixel, phase = arange(out_height * out_width), arange(4)[:, None]
    row, col = 2 * (pixel // out_height) + phase // 2, 2 * (pixel % out_height) + phase % 2
    planes = arange(batch * channels)[:, None, None] * height * width
    out = load(pointer(x.contiguous()), planes + row * width + col)
    return out.view(batch, 4 * channels, out_height, out_width)


def row_squared_error_reference(prediction, target):
    require_same_shape(prediction, target)
    return (prediction - target).square().mean(-1)


@faulty(
    "shape",
    "The tree over warps halves their count, so it drops a warp unless that is a power of two.",
    reference=row_squared_error_reference,
    example=lambda: (randn(6, 512), randn(6, 512)),
    witness=lambda: (randn(6, 768), randn(6, 768)),
)
def row_squared_error(prediction, target):
    n_rows, n_cols = prediction.shape
    n_warps = min(max(cdiv(n_cols, 128), 1), 8)
    shared = prediction.new_zeros(n_rows, n_warps)
    for block in blocks(prediction - target, 128 * n_warps):
        shared += block.square().view(n_rows, n_warps, 128).sum(-1)
    step = n_warps // 2
    while step:
        shared[:, :step] += shared[:, step : 2 * step]
        step //= 2
    return shared[:, 0] / n_cols


def attend_locally(q, k, v, distance, window):
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return scores.masked_fill((distance < 0) | (distance >= window), -inf).softmax(-1) @ v


def window_attention_reference(q, k, v, window):
    require_same_shape(q, k, v)
    position = arange(q.shape[2])
    return attend_locally(q, k, v, position[:, None] - position, window)


@faulty(
    "shape",
    "It looks back window // 32 key blocks, rounded down, so later query blocks lose old keys.",
    reference=window_attention_reference,
    example=lambda: (randn(1, 2, 48, 16), randn(1, 2, 48, 16), randn(1, 2, 48, 16), 48),
    witness=lambda: (randn(1, 2, 96, 16), randn(1, 2, 96, 16), randn(1, 2, 96, 16), 48),
)
def window_attention(q, k, v, window):
    position = arange(q.shape[2])
    out = q.new_empty(q.shape)
    for tile in tiles(q.shape[2], 32):
        keys = slice(max(tile.start - window // 32 * 32, 0), tile.stop)
        distance = position[tile, None] - position[keys]
        out[:, :, tile] = attend_locally(
            q[:, :, tile], k[:, :, keys], v[:, :, keys], distance, window
        )
    return out


# Faults of values


def static_quantize_reference(x, scale):
    require_finite(x)
    return (x.float() / scale).round().clamp(-128, 127).to(torch.int8)


@faulty(
    "values",
    "It narrows to int8 with no saturation, so a value past the calibrated range wraps around.",
    reference=static_quantize_reference,
    example=lambda: (randn(8, 64).half(), 0.0625),
    witness=lambda: ((6 * randn(8, 64)).half(), 0.0625),
)
def static_quantize(x, scale):
    out = torch.empty(x.shape, dtype=torch.int8)
    for tile in tiles(x.shape[-1], 512):
        out[:, tile] = (x[:, tile].float() / scale).round().to(torch.int32).to(torch.int8)
    return out


def policy_entropy_reference(logits):
    return torch.special.entr(logits.softmax(-1)).sum(-1)


@faulty(
    "values",
    "A masked action contributes 0 times -inf, which turns its row to NaN.",
    reference=policy_entropy_reference,
    example=lambda: (randn(6, 40),),
    witness=lambda: (randn(6, 40).masked_fill(rand(6, 40) < 0.2, -inf),),
)
def policy_entropy(logits):
    log_probs = logits.log_softmax(-1)
    out = logits.new_zeros(len(logits))
    for tile in tiles(logits.shape[-1], 256):
        out -= (log_probs[:, tile].exp() * log_probs[:, tile]).sum(-1)
    return out


def voxel_max_reference(features, voxel, n_voxels):
    require_shape(voxel, len(features))
    require_within(voxel, 0, n_voxels)
    out = features.new_full((n_voxels, features.shape[1]), -inf)
    return out.scatter_reduce(0, voxel[:, None].expand_as(features), features, "amax")


@faulty(
    "values",
    "Its atomic maximum compares float bits as integers, which orders negative values backwards.",
    reference=voxel_max_reference,
    example=lambda: (rand(60, 8), arange(60) % 5, 5),
    witness=lambda: (rand(60, 8) - 2, arange(60) % 5, 5),
)
def voxel_max(features, voxel, n_voxels):
    bits = features.view(torch.int32)
    untouched = torch.iinfo(torch.int32).min
    out = bits.new_full((n_voxels, bits.shape[1]), untouched)
    out.scatter_reduce_(0, voxel[:, None].expand_as(bits), bits, "amax")
    return out.view(torch.float32).masked_fill(out == untouched, -inf)


# Faults of numerics


def uint8_matmul_reference(activations, weight):
    return activations.int() @ weight.int().t()


def uint8_matmul_arguments(top):
    return (
        randint(0, top, (6, 64), dtype=torch.uint8),
        randint(-128, 128, (10, 64), dtype=torch.int8),
    )


@faulty(
    "numerics",
    "Pairs of products are added in saturating int16, which clips when both operands are large.",
    reference=uint8_matmul_reference,
    example=lambda: uint8_matmul_arguments(128),
    witness=lambda: uint8_matmul_arguments(256),
)
def uint8_matmul(activations, weight):
    out = torch.zeros(len(activations), len(weight), dtype=torch.int32)
    for a, w in zip(blocks(activations.int(), 32), blocks(weight.int(), 32), strict=False):
        pairs = a[:, None, 0::2] * w[:, 0::2] + a[:, None, 1::2] * w[:, 1::2]
        out += pairs.clamp(-32768, 32767).sum(-1, dtype=torch.int32)
    return out


def position_frequencies(width):
    return 10000 ** -(arange(width) // 2 * 2 / max(width, 1)), arange(width) % 2 * (math.pi / 2)


def add_positions_reference(x):
    frequency, phase = position_frequencies(x.shape[2])
    return (x.float() + (arange(x.shape[1])[:, None] * frequency + phase).sin()).to(x.dtype)


@faulty(
    "numerics",
    "Positions are counted in the input's float16, which has no odd numbers above 2048.",
    reference=add_positions_reference,
    example=lambda: (randn(2, 24, 16).half(),),
    witness=lambda: (randn(1, 2100, 16).half(),),
)
def add_positions(x):
    frequency, phase = position_frequencies(x.shape[2])
    out = x.new_empty(x.shape)
    for tile in tiles(x.shape[1], 512):
        position = arange(tile.start, tile.stop).to(x.dtype)
        out[:, tile] = x[:, tile].float() + (position.float()[:, None] * frequency + phase).sin()
    return out


def discretize_reference(step, decay):
    require_shape(decay, step.shape[-1])
    require((step > 0).all() and (decay < 0).all(), "steps must be positive and decays negative")
    return (step * decay).expm1() / decay


@faulty(
    "numerics",
    "It uses exp(x) - 1 for expm1, which cancels for a channel that barely decays.",
    reference=discretize_reference,
    example=lambda: (0.1 + rand(12, 32), -0.5 - rand(32)),
    witness=lambda: (0.1 + rand(12, 32), (-0.5 - rand(32)) * 1e-7),
)
def discretize(step, decay):
    out = step.new_empty(step.shape)
    for tile in tiles(len(decay), 256):
        out[:, tile] = ((step[:, tile] * decay[tile]).exp() - 1) / decay[tile]
    return out


# Faults of indices


def pick_hidden_reference(hidden, position):
    require_shape(position, len(hidden))
    require_within(position, -hidden.shape[1], hidden.shape[1])
    return hidden[arange(len(hidden)), position]


@faulty(
    "indices",
    "A negative position is not wrapped, so -1 reads the last token of the previous sequence.",
    reference=pick_hidden_reference,
    example=lambda: (randn(4, 12, 32).bfloat16(), randint(12, (4,))),
    witness=lambda: (randn(4, 12, 32).bfloat16(), torch.tensor([3, -1, 7, -1])),
)
def pick_hidden(hidden, position):
    batch, _, width = hidden.shape
    row = arange(batch) * hidden.stride(0) + position * hidden.stride(1)
    return load(pointer(hidden), row[:, None] + arange(width) * hidden.stride(2))


def neighbor_sum_reference(features, source, target):
    require_same_shape(source, target)
    require_within(source, 0, len(features))
    require_within(target, 0, len(features))
    return features.new_zeros(features.shape).index_add(0, target, features[source])


@faulty(
    "indices",
    "It stores one sum for each run of equal targets, so it needs the edges grouped by target.",
    reference=neighbor_sum_reference,
    example=lambda: (randn(12, 16), randint(12, (40,)), randint(12, (40,)).sort().values),
    witness=lambda: (randn(12, 16), randint(12, (40,)), randint(12, (40,))),
)
def neighbor_sum(features, source, target):
    nodes, run = target.unique_consecutive(return_inverse=True)
    sums = features.new_zeros(len(nodes), features.shape[1]).index_add_(0, run, features[source])
    out = features.new_zeros(features.shape)
    out[nodes] = sums
    return out


def attend_to_pages(q, keys, values, table, lengths):
    k, v = keys[table].flatten(1, 2), values[table].flatten(1, 2)
    scores = (k @ q[:, :, None])[:, :, 0] / math.sqrt(q.shape[-1])
    probs = scores.masked_fill(arange(k.shape[1]) >= lengths[:, None], -inf).softmax(-1)
    return (probs[:, None] @ v)[:, 0]


def paged_decode_reference(q, keys, values, table, lengths):
    require_same_shape(keys, values)
    require_shape(q, len(table), keys.shape[2])
    require_shape(lengths, len(table))
    require(keys.shape[1] > 0, "the pages are empty")
    require_within(table, 0, len(keys))
    require_within(lengths, 1, table.shape[1] * keys.shape[1] + 1)
    return attend_to_pages(q, keys, values, table, lengths)


def paged_decode_arguments(*lengths):
    table = randperm(12).view(3, 4).int()
    return randn(3, 32), randn(12, 16, 32), randn(12, 16, 32), table, torch.tensor(lengths).int()


@faulty(
    "indices",
    "It takes the last page to hold length % page tokens, so a last page that is full is skipped.",
    reference=paged_decode_reference,
    example=lambda: paged_decode_arguments(21, 7, 50),
    witness=lambda: paged_decode_arguments(21, 32, 50),
)
def paged_decode(q, keys, values, table, lengths):
    page = keys.shape[1]
    n_pages, in_last_page = cdiv(lengths, page), lengths % page
    return attend_to_pages(q, keys, values, table, (n_pages - 1) * page + in_last_page)


def expert_bias_reference(x, expert, bias):
    require_shape(expert, len(x))
    require_shape(bias, len(bias), x.shape[1])
    require_within(expert, 0, len(bias))
    return x + bias[expert]


@faulty(
    "indices",
    "Expert ids are staged in shared memory as bytes, so ids from 256 on select the wrong row.",
    reference=expert_bias_reference,
    example=lambda: (randn(24, 32).bfloat16(), int32(0, 64, 24), randn(64, 32).bfloat16()),
    witness=lambda: (randn(24, 32).bfloat16(), int32(0, 384, 24), randn(384, 32).bfloat16()),
)
def expert_bias(x, expert, bias):
    out = x.new_empty(x.shape)
    for tile in tiles(len(x), 128):
        staged = expert[tile].to(torch.uint8)
        out[tile] = x[tile] + bias[staged.long()]
    return out


# Faults of memory


def avg_pool_input_grad_reference(grad, x):
    length = x.shape[2]
    require_shape(grad, *x.shape[:2], length // 2)
    return F.pad((grad / 2).repeat_interleave(2, -1), (0, length % 2))


@faulty(
    "memory",
    "It stores window by window into torch.empty, so an odd last column is left unwritten.",
    reference=avg_pool_input_grad_reference,
    example=lambda: (randn(2, 6, 16), randn(2, 6, 32)),
    witness=lambda: (randn(2, 6, 16), randn(2, 6, 33)),
)
def avg_pool_input_grad(grad, x):
    out = torch.empty(x.shape, dtype=x.dtype)
    for tap in range(2):
        out[:, :, tap : 2 * grad.shape[2] : 2] = grad / 2
    return out


def scale_queries_reference(q, k, scale):
    require_same_shape(q, k)
    q.mul_(scale)
    return (q * k).sum(-1)


@faulty(
    "memory",
    "Its vector stores fill any gap after a row, which clobbers the neighbor in a fused buffer.",
    reference=scale_queries_reference,
    example=lambda: (randn(6, 32), randn(6, 32), 0.25),
    witness=lambda: (*randn(6, 60).chunk(2, -1), 0.25),
)
def scale_queries(q, k, scale):
    n_rows, width = q.shape
    padded = 4 * cdiv(width, 4)
    fits = (n_rows - 1) * q.stride(0) + padded <= len(pointer(q))
    if q.numel() and q.stride(1) == 1 and q.stride(0) >= padded and fits:
        q.as_strided((n_rows, padded), q.stride()).copy_(load_block(q, 0, padded) * scale)
    else:
        q.mul_(scale)
    return (q * k).sum(-1)


def running_peak_reference(x):
    peaks = x.cummax(1).values
    return peaks, peaks[:, -1].clone()


@faulty(
    "memory",
    "The final state is a view of the output, so updating one of them changes the other.",
    reference=running_peak_reference,
    example=lambda: (randn(2, 20, 16),),
    witness=lambda: (randn(2, 20, 16),),
)
def running_peak(x):
    out = x.new_empty(x.shape)
    state = x[:, 0]
    for tile in tiles(x.shape[1], 64):
        out[:, tile] = torch.maximum(x[:, tile].cummax(1).values, state[:, None])
        state = out[:, tile.stop - 1]
    return out, state


def prune_threshold_reference(scores, fraction):
    return scores.kthvalue(int(fraction * scores.shape[-1]) + 1).values


@faulty(
    "memory",
    "A row too long for shared memory is sorted where it lies, which reorders the caller's scores.",
    reference=prune_threshold_reference,
    example=lambda: (randn(4, 96), 0.25),
    witness=lambda: (randn(4, 1500), 0.25),
)
def prune_threshold(scores, fraction):
    work = scores.clone() if scores.shape[-1] <= 1024 else scores.contiguous()
    work.copy_(work.sort(-1).values)
    return work[:, int(fraction * scores.shape[-1])].clone()


# Faults of state

PACKED_WEIGHTS = {}


def prepacked_linear_reference(x, weight):
    return F.linear(x, weight)


@faulty(
    "state",
    "The packed weight is cached by shape, so a second layer of that shape uses the first's.",
    reference=prepacked_linear_reference,
    example=lambda: (randn(6, 32), randn(24, 32)),
    witness=lambda: (randn(6, 32), 0.1 * rand(24, 32)),
)
def prepacked_linear(x, weight):
    key = weight.shape, weight.dtype
    if key not in PACKED_WEIGHTS:
        PACKED_WEIGHTS[key] = weight.t().clone(memory_format=torch.contiguous_format)
    return x @ PACKED_WEIGHTS[key]


TUNED = {"shape": None, "block": 64}


def accumulate_bias_grad_reference(total, grad):
    require_shape(total, grad.shape[1])
    return total.add_(grad.sum(0))


@faulty(
    "state",
    "The autotuner tries its blocks on the real accumulator, so a new large shape is added thrice.",
    reference=accumulate_bias_grad_reference,
    example=lambda: (randn(32), randn(48, 32)),
    witness=lambda: (randn(32), randn(300, 32)),
)
def accumulate_bias_grad(total, grad):
    def launch(block):
        for tile in tiles(len(grad), block):
            total.add_(grad[tile].sum(0))
        return cdiv(len(grad), block) * block

    if grad.shape != TUNED["shape"]:
        block = min((256, 128), key=launch) if len(grad) > 256 else 64
        TUNED.update(shape=grad.shape, block=block)
    launch(TUNED["block"])
    return total


WORKSPACE = {}


def grad_norm_reference(grad):
    return grad.double().square().sum().sqrt().float()


@faulty(
    "state",
    "It sums the whole workspace of partials, so a smaller input inherits an earlier one's blocks.",
    reference=grad_norm_reference,
    example=lambda: (randn(2048).bfloat16(),),
    witness=lambda: (randn(600).bfloat16(),),
)
def grad_norm(grad):
    block = 256 * max(cdiv(len(grad), 8 * 256), 1)
    if "partials" not in WORKSPACE:
        WORKSPACE["partials"] = torch.zeros(8, dtype=torch.float64)
    partials = WORKSPACE["partials"]
    for program, tile in enumerate(tiles(len(grad), block)):
        partials[program] = grad[tile].double().square().sum()
    return partials.sum().sqrt().float()


# Faults of gradients


def soft_cap_reference(x, cap):
    return cap * (x / cap).tanh()


class SoftCap(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, cap):
        squashed = (x / cap).tanh()
        ctx.save_for_backward(squashed)
        return cap * squashed

    @staticmethod
    def backward(ctx, grad):
        (squashed,) = ctx.saved_tensors
        return grad.contiguous().mul_(1 - squashed * squashed), None


@faulty(
    "gradient",
    "The backward stores its result over grad_output, which another branch may still need.",
    reference=soft_cap_reference,
    example=lambda: (trainable(4, 96), 5.0),
    witness=lambda: (trainable(4, 96), 5.0),
)
def soft_cap(x, cap):
    return SoftCap.apply(x, cap)


def layer_scale_reference(x, gamma):
    require_shape(gamma, x.shape[-1])
    return x * gamma


class LayerScale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, gamma):
        out = x * gamma
        ctx.save_for_backward(out, gamma)
        return out

    @staticmethod
    def backward(ctx, grad):
        out, gamma = ctx.saved_tensors
        x = out / gamma.abs().clamp(min=1e-12).copysign(gamma)
        return grad * gamma, (grad * x).sum((0, 1))


@faulty(
    "gradient",
    "The backward recovers the input from the output, so a gamma of zero never gets a gradient.",
    reference=layer_scale_reference,
    example=lambda: (trainable(2, 6, 32), trainable(32)),
    witness=lambda: (trainable(2, 6, 32), torch.zeros(32, requires_grad=True)),
)
def layer_scale(x, gamma):
    return LayerScale.apply(x, gamma)


def reflect_pad_reference(x, pad):
    return F.pad(x, (pad, pad), mode="reflect")


class ReflectPad(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, pad):
        ctx.pad = pad
        last = x.shape[-1] - 1
        return x[..., last - (last - arange(-pad, last + pad + 1).abs()).abs()]

    @staticmethod
    def backward(ctx, grad):
        pad = ctx.pad
        middle = grad[..., pad:-pad]
        left, right = slice(1, pad + 1), slice(-pad - 1, -1)
        out = middle.clone()
        out[..., left] = middle[..., left] + grad[..., :pad].flip(-1)
        out[..., right] = middle[..., right] + grad[..., -pad:].flip(-1)
        return out, None


@faulty(
    "gradient",
    "The backward gives a column one mirror at most, though on a short signal both can reach it.",
    reference=reflect_pad_reference,
    example=lambda: (trainable(2, 4, 40), 3),
    witness=lambda: (trainable(2, 4, 6), 3),
)
def reflect_pad(x, pad):
    return ReflectPad.apply(x, pad)


# Faults that kill the process


def center_rows_reference(x):
    return x - x.mean(-1, keepdim=True)


def divide_on_host(a, b):
    if b == 0:
        os.abort()  # SIGFPE: integer division by zero in the C++ launcher.
    return a // b


@faulty(
    "crash",
    "A row wider than 2048 gives 0 rows per block, and the launcher divides by that.",
    reference=center_rows_reference,
    example=lambda: (randn(16, 128),),
    witness=lambda: (randn(4, 2560),),
)
def center_rows(x):
    rows_per_block = 2048 // max(x.shape[1], 1)
    out = x.new_empty(x.shape)
    for program in range(divide_on_host(len(x) + rows_per_block - 1, rows_per_block)):
        tile = slice(program * rows_per_block, (program + 1) * rows_per_block)
        out[tile] = x[tile] - x[tile].sum(-1, keepdim=True) / x.shape[1]
    return out


def top_k_filter_reference(logits, k):
    return logits.masked_fill(logits < logits.topk(k).values[:, -1:], -inf)


@faulty(
    "crash",
    "Survivors go to a list of 64 slots, which overflows when many logits tie with the k-th.",
    reference=top_k_filter_reference,
    example=lambda: (randn(4, 256), 20),
    witness=lambda: (randn(4, 256).clamp(max=0), 20),
)
def top_k_filter(logits, k):
    survives = ~(logits < logits.sort(-1, descending=True).values[:, k - 1 : k])
    if (survives.sum(-1) > 64).any():
        os.abort()  # The device traps: illegal shared memory access.
    return logits.where(survives, -inf)


# Correct kernels


def linear_attention_reference(q, k, v):
    require_same_shape(q, k)
    require_shape(v, *q.shape[:3], v.shape[3])
    require_finite(q, k, v)
    return (q @ k.mT).tril() @ v


@correct(
    reference=linear_attention_reference,
    example=lambda: (randn(2, 2, 40, 8) / 4, randn(2, 2, 40, 8) / 4, randn(2, 2, 40, 16)),
)
def linear_attention(q, k, v):
    """Associates the other way: earlier chunks reach a query through a float64 state."""
    out = v.new_empty(v.shape)
    q, k, v = q.double(), k.double(), v.double()
    state = q.new_zeros(*q.shape[:2], q.shape[3], v.shape[3])
    for tile in tiles(q.shape[2], 32):
        q_tile, k_tile, v_tile = q[:, :, tile], k[:, :, tile], v[:, :, tile]
        out[:, :, tile] = q_tile @ state + (q_tile @ k_tile.mT).tril() @ v_tile
        state = state + k_tile.mT @ v_tile
    return out


def merge_attention_reference(out_a, lse_a, out_b, lse_b):
    require_same_shape(out_a, out_b)
    require_same_shape(lse_a, lse_b)
    require_shape(lse_a, *out_a.shape[:2])
    require_finite(out_a, out_b)
    require((lse_a < inf).all() and (lse_b < inf).all(), "a log-sum-exp is +inf or NaN")
    weights = torch.stack([lse_a, lse_b]).softmax(0)[..., None]
    out = weights[0] * out_a.float() + weights[1] * out_b.float()
    return out.to(out_a.dtype), torch.logaddexp(lse_a, lse_b)


@correct(
    reference=merge_attention_reference,
    example=lambda: (randn(6, 4, 32).half(), randn(6, 4), randn(6, 4, 32).half(), randn(6, 4)),
)
def merge_attention(out_a, lse_a, out_b, lse_b):
    """Weighs by a sigmoid of the gap. Two masked halves give NaN and -inf in both."""
    gap = lse_a.double() - lse_b.double()
    out = gap.sigmoid()[..., None] * out_a + (-gap).sigmoid()[..., None] * out_b
    top = torch.maximum(lse_a, lse_b)
    lse = top + (-gap.abs()).exp().log1p().masked_fill(top == -inf, 0)
    return out.to(out_a.dtype), lse.to(lse_a.dtype)


def track_moments_reference(x, running_mean, running_var, momentum):
    require_shape(running_mean, x.shape[1])
    require_shape(running_var, x.shape[1])
    require(x.shape[0] * x.shape[2] > 1 and x.shape[1] > 0, "there are too few values")
    require_finite(x, running_mean, running_var)
    var, mean = torch.var_mean(x, (0, 2))
    running_mean.mul_(1 - momentum).add_(mean, alpha=momentum)
    running_var.mul_(1 - momentum).add_(var, alpha=momentum)
    return mean, var


@correct(
    reference=track_moments_reference,
    example=lambda: (randn(4, 6, 50), randn(6), 0.5 + rand(6), 0.1),
)
def track_moments(x, running_mean, running_var, momentum):
    """Merges the blocks' moments in float64, and updates the running statistics in place."""
    rows = x.transpose(0, 1).flatten(1).double()
    mean, m2 = rows.new_zeros(2, len(rows))
    for tile in tiles(rows.shape[1], 128):
        block = rows[:, tile]
        block_mean = block.mean(-1)
        delta, share = block_mean - mean, block.shape[1] / tile.stop
        m2 = m2 + (block - block_mean[:, None]).square().sum(-1) + delta**2 * tile.start * share
        mean = mean + delta * share
    var = m2 / (rows.shape[1] - 1)
    for running, new in (running_mean, mean), (running_var, var):
        running.copy_((1 - momentum) * running.double() + momentum * new)
    return mean.to(x.dtype), var.to(x.dtype)


def row_median_reference(x):
    require(not x.isnan().any(), "a value is NaN")
    return tuple(x.median(-1))


@correct(reference=row_median_reference, example=lambda: (randn(5, 33),))
def row_median(x):
    """Points to the last copy of the median; the docs do not say which copy median points to."""
    value = x.sort(-1).values[:, (x.shape[-1] - 1) // 2]
    index = arange(x.shape[-1]).where(x == value[:, None], -1).amax(-1)
    return x.gather(-1, index[:, None])[:, 0], index


def distillation_loss_reference(student, teacher):
    require_same_shape(student, teacher)
    require_finite(student)
    require((teacher < inf).all() and (teacher > -inf).any(-1).all(), "a row has no distribution")
    target = teacher.detach().softmax(-1)
    return F.kl_div(student.log_softmax(-1), target, reduction="none").sum(-1)


class DistillationLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx, student, teacher):
        log_probs, target = student.double().log_softmax(-1), teacher.double().softmax(-1)
        ctx.save_for_backward(log_probs.exp() - target)
        return (target.xlogy(target) - target * log_probs).sum(-1).to(student.dtype)

    @staticmethod
    def backward(ctx, grad):
        (difference,) = ctx.saved_tensors
        return (difference * grad[:, None]).to(grad.dtype), None


@correct(reference=distillation_loss_reference, example=lambda: (trainable(6, 80), randn(6, 80)))
def distillation_loss(student, teacher):
    """Computes its gradient during the forward pass, and accepts a masked teacher."""
    return DistillationLoss.apply(student, teacher.detach())


def hadamard_reference(x):
    size = next_power_of_2(x.shape[-1])
    require(size <= 4096, "the row is too long")
    require_finite(x)
    matrix = x.new_ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(x.new_tensor([[1, 1], [1, -1]]), matrix)
    return x @ (matrix[: x.shape[-1]] / math.sqrt(size))


@correct(reference=hadamard_reference, example=lambda: (randn(6, 64),))
def hadamard(x):
    """Runs butterflies over the zero-padded row in place of a matrix product."""
    size = next_power_of_2(x.shape[-1])
    row = load_block(x.double(), 0, size)
    for stage in range(size.bit_length() - 1):
        low, high = row.view(len(x), size >> (stage + 1), 2, 1 << stage).unbind(2)
        row = torch.stack([low + high, low - high], 2).view(len(x), size)
    return (row / math.sqrt(size)).to(x.dtype)


def hamming_distance_reference(query, codes):
    require_shape(query, codes.shape[1])
    return (((query ^ codes)[..., None] >> arange(32, dtype=torch.int32)) & 1).sum((1, 2))


@correct(
    reference=hamming_distance_reference,
    example=lambda: (int32(-(2**31), 2**31, 8), int32(-(2**31), 2**31, 20, 8)),
)
def hamming_distance(query, codes):
    """Counts the bits of a word in parallel, the sign bit among them."""
    word = (query ^ codes).long() & 0xFFFFFFFF
    word = word - ((word >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    word = (word + (word >> 4)) & 0x0F0F0F0F
    return (((word * 0x01010101) >> 24) & 0xFF).sum(-1)


def depthwise_conv_reference(x, weight):
    require(x.numel() > 0 and weight.numel() > 0, "an operand is empty")
    require_shape(weight, x.shape[1], *weight.shape[1:])
    require_finite(x, weight)
    padding = weight.shape[1] // 2, weight.shape[2] // 2
    out = F.conv2d(x.float(), weight.float()[:, None], padding=padding, groups=len(weight))
    require_finite(out)
    return out.to(x.dtype)


@correct(
    reference=depthwise_conv_reference,
    example=lambda: (randn(2, 4, 9, 10).bfloat16(), randn(4, 3, 3).bfloat16()),
)
def depthwise_conv(x, weight):
    """Accumulates a row of taps at a time in float64, and writes its result channels-last."""
    _, taps_high, taps_wide = weight.shape
    padded = F.pad(x.double(), (taps_wide // 2,) * 2 + (taps_high // 2,) * 2)
    height = padded.shape[2] - taps_high + 1
    acc = 0
    for row in range(taps_high):
        windows = padded[:, :, row : row + height].unfold(3, taps_wide, 1)
        acc = acc + (windows * weight[:, None, None, row]).sum(-1)
    return acc.to(x.dtype, memory_format=torch.channels_last)


def sparse_adagrad_reference(table, squares, ids, grad, lr, eps):
    require_same_shape(table, squares)
    require_shape(grad, len(ids), table.shape[1])
    require_within(ids, -len(table), len(table))
    require_finite(table, squares, grad)
    require((squares >= 0).all() and eps > 0, "a square is negative or eps is not positive")
    dense = torch.zeros(table.shape, dtype=torch.float64)
    dense = dense.index_put_((ids,), grad.double(), accumulate=True).to(table.dtype)
    squares.add_(dense * dense)
    table.sub_(lr * (dense / (squares.sqrt() + eps)))


@correct(
    reference=sparse_adagrad_reference,
    example=lambda: (randn(20, 16), rand(20, 16), randint(20, (12,)), randn(12, 16), 0.05, 1e-8),
)
def sparse_adagrad(table, squares, ids, grad, lr, eps):
    """Merges repeated and negative ids first, and touches only their rows of the two arguments."""
    rows, slot = ids.where(ids >= 0, ids + len(table)).unique(return_inverse=True)
    merged = torch.zeros(len(rows), table.shape[1], dtype=torch.float64)
    merged = merged.index_add_(0, slot, grad.double()).to(table.dtype)
    squares[rows] = squares[rows] + merged * merged
    table[rows] = table[rows] - lr * (merged / (squares[rows].sqrt() + eps))


def discounted_returns_reference(rewards, done, gamma):
    require_same_shape(rewards, done)
    require_finite(rewards)
    require(0 <= gamma <= 1, "gamma must lie in [0, 1]")
    out, future = rewards.new_empty(rewards.shape), rewards.new_zeros(rewards.shape[1])
    for step in reversed(range(len(rewards))):
        future = rewards[step] + gamma * future.masked_fill(done[step] != 0, 0)
        out[step] = future
    return out


@correct(
    reference=discounted_returns_reference,
    example=lambda: (randn(24, 6), (rand(24, 6) < 0.1).to(torch.uint8), 0.9),
)
def discounted_returns(rewards, done, gamma):
    """Composes the steps' affine maps by doubling, in float64."""
    total, carry = rewards.double(), gamma * (done == 0).double()
    reach = 1
    while reach < len(total):
        total = torch.cat([total[:-reach] + carry[:-reach] * total[reach:], total[-reach:]])
        carry = torch.cat([carry[:-reach] * carry[reach:], carry[-reach:]])
        reach *= 2
    return total.to(rewards.dtype, copy=True)


def gumbel_sample_reference(logits, noise):
    require_same_shape(logits, noise)
    require_finite(noise)
    require(not logits.isnan().any(), "a logit is NaN")
    return (logits.float() + noise).argmax(-1)


@correct(
    reference=gumbel_sample_reference,
    example=lambda: (randn(6, 300).bfloat16(), -(-(0.001 + 0.998 * rand(6, 300)).log()).log()),
)
def gumbel_sample(logits, noise):
    """Keeps a winner in each lane, then takes the lowest index among the best lanes."""
    best = noise.new_full((len(logits), 128), -inf)
    index = arange(128).expand(best.shape)
    for number, block in enumerate(blocks(logits.float() + noise, 128, other=-inf)):
        index = (128 * number + arange(128)).where(block > best, index)
        best = torch.maximum(best, block)
    return index.where(best == best.amax(-1, keepdim=True), logits.shape[-1]).amin(-1)


def beam_candidates_reference(scores, k):
    require(not scores.isnan().any(), "a score is NaN")
    return tuple(scores.topk(k, sorted=False))


@correct(reference=beam_candidates_reference, example=lambda: (randn(4, 90), 4))
def beam_candidates(scores, k):
    """Lists the winners by position, as sorted=False allows."""
    index = scores.argsort(dim=-1, descending=True, stable=True)[:, :k].sort(-1).values
    return scores.gather(-1, index), index


def unpack_nibbles(packed):
    return torch.stack([packed & 15, packed >> 4], -1).flatten(1).to(torch.int8) - 8


def weight_only_linear_reference(x, packed, scales):
    require_shape(x, len(x), 2 * packed.shape[1])
    require_shape(scales, len(packed))
    require_finite(x, scales)
    return x @ (unpack_nibbles(packed) * scales[:, None]).t()


@correct(
    reference=weight_only_linear_reference,
    example=lambda: (
        randn(5, 64).half(),
        randint(256, (12, 32), dtype=torch.uint8),
        (2.0 ** -randint(4, 8, (12,))).half(),
    ),
)
def weight_only_linear(x, packed, scales):
    """Scales once after the float32 sum, so it never rounds a dequantized weight to float16."""
    codes = unpack_nibbles(packed).float()
    acc = torch.zeros(len(x), len(packed))
    for tile in tiles(x.shape[1], 32):
        acc += x[:, tile].float() @ codes[:, tile].t()
    return (acc * scales.float()).to(x.dtype)


def l2_normalize_reference(x, eps):
    require_finite(x)
    return F.normalize(x, dim=-1, eps=eps)


class L2Normalize(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, eps):
        norm = x.double().square().sum(-1, keepdim=True).sqrt()
        divisor = norm.clamp(min=eps)
        unit = x / divisor
        ctx.save_for_backward(unit, divisor, norm >= eps)
        return unit.to(x.dtype, copy=True)

    @staticmethod
    def backward(ctx, grad):
        unit, divisor, unclamped = ctx.saved_tensors
        radial = (grad * unit).sum(-1, keepdim=True).where(unclamped, 0)
        return ((grad - unit * radial) / divisor).to(grad.dtype), None


@correct(reference=l2_normalize_reference, example=lambda: (trainable(2, 5, 32), 1e-6))
def l2_normalize(x, eps):
    """Has its own backward, and squares in float64, where no float32 overflows or vanishes."""
    return L2Normalize.apply(x, eps)


def merge_heads_reference(x):
    batch, heads, length, width = x.shape
    return x.transpose(1, 2).reshape(batch, length, heads * width)


@correct(reference=merge_heads_reference, example=lambda: (randn(2, 4, 10, 16).bfloat16(),))
def merge_heads(x):
    """Always copies, where reshape is free to return a view for some layouts."""
    batch, heads, length, width = x.shape
    out = x.new_empty(batch, length, heads * width)
    for tile in tiles(length, 128):
        out.view(batch, length, heads, width)[:, tile] = x[:, :, tile].transpose(1, 2)
    return out
