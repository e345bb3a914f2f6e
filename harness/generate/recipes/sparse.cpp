// Operators that build sparse, nested and jagged tensors out of strided ones.
#include <algorithm>
#include <string>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// A constructor's options must agree with its values.
void set_options(Draft& draft, const std::string& layout) {
  draft.set("dtype", draft.theme.dtype);
  draft.set("layout", layout);
}

void coordinates(Draft& draft) {
  const Shape shape = draft.shape(0, 3);
  const std::int64_t sparse_rank = draft.rng.between(shape.empty() ? 0 : 1, std::ssize(shape));
  const Sizes sparse = Sizes(shape).first(sparse_rank);
  const std::int64_t count = reference::numel(sparse) > 0 ? draft.rng.between(0, 4) : 0;
  Shape indices;
  for (const std::int64_t size : sparse) {
    indices = joined(indices, draft.numbers(count, 0, size - 1));
  }
  draft.set("indices", Draft::shaped({sparse_rank, count}, indices));
  draft.set_tensor("values", joined({count}, Sizes(shape).subspan(sparse_rank)));
  draft.set("size", shape);
  draft.set("sparse_dim", sparse_rank);
  draft.set("dense_dim", std::ssize(shape) - sparse_rank);
  draft.offer("is_coalesced", false);
  set_options(draft, "sparse_coo");
}

/// The format that the operator's name gives, or else any.
std::string compressed_format(Draft& draft) {
  const std::array<std::string, 4> formats{"csr", "csc", "bsr", "bsc"};
  const auto named = std::ranges::find_if(
      formats, [&](const std::string& format) { return draft.is("*_" + format + '*'); });
  return named != formats.end() ? *named : draft.rng.pick(formats);
}

void compressed(Draft& draft) {
  const auto [dense, lines, width] = draft.batched<2>(1);
  const std::string format = compressed_format(draft);
  const bool by_rows = format.back() == 'r';
  const Shape block = format.front() == 'b' ? draft.numbers(2, 1, 2) : Shape{};
  const Shape lengths = draft.numbers(lines, 0, std::min<std::int64_t>(width, 3));
  Shape plain;
  for (const std::int64_t length : lengths) {
    Shape places = draft.permutation(width);
    places.resize(length);
    std::ranges::sort(places);
    plain = joined(plain, places);
  }
  const std::int64_t count = std::ssize(plain);
  const DType dtype = draft.index_dtype();
  draft.set("compressed_indices compressed_idx crow_indices ccol_indices",
            Draft::vector(offsets_of(lengths), dtype));
  draft.set("plain_indices plain_idx col_indices row_indices", Draft::vector(plain, dtype));
  draft.set_tensor("values", joined(joined({count}, block), dense));
  const Shape matrix{(by_rows ? lines : width) * size_at(block, 0),
                     (by_rows ? width : lines) * size_at(block, 1)};
  draft.set("size", joined(matrix, dense));
  draft.set("blocksize", block);
  draft.set("dense_dim", std::ssize(dense));
  draft.set("index_dtype", dtype);
  draft.set("nnz", count);
  draft.set("cdim", lines);
  draft.set("dim", width);
  set_options(draft, "sparse_" + format);
}

void compress_indices(Draft& draft) {
  const auto [count, size] = draft.sizes<2>();
  Shape rows = draft.numbers(size > 0 ? count : 0, 0, size - 1);
  std::ranges::sort(rows);
  draft.set("self", Draft::vector(rows, draft.index_dtype()));
  draft.set("size", size);
}

void from_strided(Draft& draft) {
  const bool is_coo = draft.has("sparse_dim") || (draft.has("layout") && draft.rng.one_in(3));
  const std::string format = is_coo ? "coo" : compressed_format(draft);
  Shape shape = draft.shape(is_coo ? 0 : 2, 3);
  const Shape block = format.front() == 'b' ? draft.numbers(2, 1, 2) : Shape{};
  for (std::size_t i = 0; i < block.size(); ++i) shape[i] *= block[i];
  draft.set_tensor("self", shape);
  draft.set("layout", "sparse_" + format);
  draft.set("blocksize", block.empty() ? Value(None{}) : list_of(block));
  draft.set("sparse_dim", draft.rng.between(shape.empty() ? 0 : 1, std::ssize(shape)));
  draft.set("dense_dim", is_coo ? Value(None{}) : std::ssize(shape) - 2);
}

void diagonals(Draft& draft) {
  const auto [count, rows, columns] = draft.sizes<3>();
  Shape offsets = draft.permutation(count);
  for (std::int64_t& offset : offsets) offset -= count / 2;
  draft.set_tensor("diagonals", {count, columns});
  draft.set("offsets", Draft::vector(offsets));
  draft.set("shape", Shape{rows, columns});
  draft.offer("layout", draft.rng.pick({"sparse_coo", "sparse_csr", "sparse_csc"}));
}

/// Sequences of different lengths: padded, or end to end with the numbers that tell them apart.
void ragged(Draft& draft) {
  const auto [batch, longest, features] = draft.sizes<3>();
  const Shape lengths = with_size(draft.numbers(batch, 0, longest), 0, longest);
  const Shape offsets = offsets_of(lengths);
  Shape sizes;
  Shape strides;
  Shape starts;
  Shape mask;
  List sequences;
  for (std::int64_t i = 0; i < batch; ++i) {
    sizes = joined(sizes, {lengths[i], features});
    strides = joined(strides, {features, 1});
    starts.push_back(offsets[i] * features);
    for (std::int64_t step = 0; step < longest; ++step) mask.push_back(step < lengths[i] ? 1 : 0);
    sequences.emplace_back(draft.tensor({lengths[i], features}));
  }
  draft.set_tensor("padded dense t", {batch, longest, features});
  draft.set_tensor("values", {offsets.back(), features});
  draft.set_tensor("self", {offsets.back() * features});
  draft.set("list", sequences);
  draft.set("mask", Draft::shaped({batch, longest}, mask, DType::Bool));
  draft.set("nested_size cpu_nested_shape_example", Draft::shaped({batch, 2}, sizes));
  draft.set("nested_strides", Draft::shaped({batch, 2}, strides));
  draft.set("offsets", Draft::vector(starts));
  draft.set("offsets", List{Draft::vector(offsets)});
  draft.set("max_lengths", Shape{longest});
  draft.offer("total_L", offsets.back());
  draft.set("fuse_transform_0213", false);
}

}  // namespace

const RecipeRows kSparseRecipes = {
    {"*sparse_coo_tensor*", coordinates},
    {"*sparse_[bc]s[rc]_tensor* *sparse_compressed_tensor* _validate_compressed_sparse_indices "
     "_convert_indices_from_csr_to_coo",
     compressed},
    {"_convert_indices_from_coo_to_csr", compress_indices},
    {"to_sparse* _to_sparse*", from_strided},
    {"_spdiags", diagonals},
    {"_nested_from_padded _nested_tensor_from_* _nested_view_from_buffer* _nested_compute_* "
     "*_jagged_*forward",
     ragged},
};

}  // namespace atenfuzz
