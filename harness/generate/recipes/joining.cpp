// Joining, splitting, repeating and shuffling tensors.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// One to three tensors. The first has this shape, and the others may differ from it in `dim`.
List pieces(Draft& draft, const Shape& shape, std::optional<std::int64_t> dim) {
  List tensors;
  for (std::int64_t i = draft.rng.between(0, 2); i > 0; --i) {
    tensors.emplace_back(
        draft.tensor(dim ? with_size(shape, *dim, draft.rng.between(0, 3)) : shape));
  }
  tensors.emplace_back(draft.tensor(shape));
  draft.rng.shuffle(tensors);
  return tensors;
}

void concatenate(Draft& draft) {
  const Shape shape = draft.shape(1);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  if (draft.is("_cat")) draft.set("dim", dim);  // it leaves negative dims to its caller
  List tensors = pieces(draft, shape, dim);
  // A 1-D empty tensor may stand beside tensors of any rank.
  if (draft.rng.one_in(8)) {
    tensors.insert(tensors.begin() + draft.rng.below(2), draft.tensor({0}));
  }
  draft.set("tensors", tensors);
}

void stack(Draft& draft) {
  const Shape shape = draft.shape(0, 3);
  draft.set_dim("dim", std::ssize(shape) + 1);
  draft.set("tensors", pieces(draft, shape, std::nullopt));
}

void chunks_joined(Draft& draft) {
  const Shape shape = draft.shape(1);
  draft.set("tensors", pieces(draft, shape, draft.set_dim("dim", std::ssize(shape))));
}

void sequences(Draft& draft) { draft.set("sequences", pieces(draft, draft.shape(1, 3), 0)); }

template <int lowest_rank, int highest_rank>
void unrelated(Draft& draft) {
  const Shape shape = draft.shape(lowest_rank, highest_rank);
  draft.set("tensors", pieces(draft, shape, 0));
}

void broadcast(Draft& draft) {
  const Shape shape = draft.shape();
  List tensors{draft.tensor(shape), draft.tensor(draft.broadcastable(shape))};
  draft.rng.shuffle(tensors);
  draft.set("tensors", tensors);
}

void flattened(Draft& draft) {
  const List tensors = pieces(draft, draft.shape(), 0);
  std::int64_t total = 0;
  for_each_tensor(tensors, [&](const Tensor& tensor) { total += tensor.numel(); });
  draft.set_tensor("flat", {total});
  draft.set("tensors", tensors);
}

void split(Draft& draft) {
  // `vsplit`, `hsplit` and `dsplit` each have a dim of their own.
  const std::int64_t own_dim = draft.is("dsplit") ? 2 : draft.is("hsplit") ? 1 : 0;
  const std::int64_t lowest_rank = draft.is("dsplit") ? 3 : draft.is("vsplit") ? 2 : 1;
  const Shape shape = draft.set_tensor("self", draft.shape(lowest_rank));
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t size =
      shape[draft.has("dim") ? draft.set_dim("dim", rank) : std::min(own_dim, rank - 1)];
  const Shape lengths = draft.partition(size, draft.rng.between(1, 3));
  const std::int64_t count = draft.rng.between(1, 4);
  draft.set("split_size split_sizes", lengths);
  draft.set("split_size", draft.rng.between(size > 0 ? 1 : 0, size + 1));
  draft.set("chunks sections", draft.has("dim") || size % count == 0 ? count : size);
  draft.set_integers("indices tensor_indices_or_sections", without_dim(offsets_of(lengths), 0));
  if (draft.rng.one_in(2)) {
    draft.set("tensor_indices_or_sections", Draft::shaped({}, Shape{count}));
  }
}

void repeat(Draft& draft) {
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape(0, 3)));
  const std::int64_t count = draft.rng.between(draft.is("tile") ? 0 : rank, rank + 1);
  const std::int64_t fewest = draft.rng.one_in(5) ? 0 : 1;
  draft.set("repeats dims", draft.numbers(count, fewest, 2));
}

void repeat_interleave(Draft& draft) {
  const Shape shape =
      draft.set_tensor("self", draft.has("self") ? draft.shape(0, 3) : draft.shape(1, 1));
  const bool has_dim = draft.has("dim") && !shape.empty() && !draft.rng.one_in(3);
  draft.set("dim", None{});
  const std::int64_t size =
      has_dim ? shape[draft.set_dim("dim", std::ssize(shape))] : reference::numel(shape);
  const Shape repeats = draft.numbers(size, 0, 3);
  const std::int64_t each = draft.rng.between(0, 3);
  const Parameter* parameter = draft.parameter("repeats");
  const bool is_uniform = parameter != nullptr && parameter->type.kind == Type::Kind::Int;
  draft.set("repeats", each);
  draft.set("repeats", Draft::vector(repeats, draft.index_dtype()));
  draft.offer("output_size", is_uniform ? size * each : offsets_of(repeats).back());
}

void roll(Draft& draft) {
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape()));
  const std::int64_t count = draft.rng.between(0, rank);
  draft.set("dims", draft.dims(rank, count));
  draft.set("shifts", draft.numbers(std::max<std::int64_t>(count, 1), -6, 6));
}

void rotate(Draft& draft) {
  draft.set("dims", draft.dims(std::ssize(draft.set_tensor("self", draft.shape(2))), 2));
  draft.set("k", draft.rng.between(-2, 4));
}

void pixel_shuffle(Draft& draft) {
  const auto [batch, channels, height, width] = draft.batched<3>(1);
  const std::int64_t factor = draft.rng.pick({1, 2, 2, 3});
  const Shape image = draft.is("pixel_shuffle") ? Shape{channels * factor * factor, height, width}
                                                : Shape{channels, height * factor, width * factor};
  draft.set_tensor("self", joined(batch, image));
  draft.set("upscale_factor downscale_factor", factor);
}

void channel_shuffle(Draft& draft) {
  Shape shape = draft.shape(3, 4);
  const std::int64_t groups = draft.rng.between(1, 3);
  shape[1] *= groups;
  draft.set_tensor("self", shape);
  draft.set("groups", groups);
}

}  // namespace

const RecipeRows kJoiningRecipes = {
    {"cat _cat concat concatenate", concatenate},
    {"stack _stack [hvd]stack row_stack column_stack", stack},
    {"_chunk_cat", chunks_joined},
    {"pad_sequence", sequences},
    {"meshgrid", unrelated<0, 1>},
    {"cartesian_prod", unrelated<1, 1>},
    {"block_diag", unrelated<0, 2>},
    {"broadcast_tensors", broadcast},
    {"unflatten_dense_tensors", flattened},
    {"split split_* [hvd]split tensor_split unsafe_split* chunk unsafe_chunk", split},
    {"repeat tile", repeat},
    {"repeat_interleave", repeat_interleave},
    {"roll", roll},
    {"rot90", rotate},
    {"pixel_shuffle pixel_unshuffle", pixel_shuffle},
    {"*channel_shuffle", channel_shuffle},
    {"combinations vander", input_of_rank<1, 1>},
};

}  // namespace atenfuzz
