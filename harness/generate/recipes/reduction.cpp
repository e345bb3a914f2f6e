// Reductions, order statistics, histograms and finite differences.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

void top_elements(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape());
  const std::int64_t size = size_at(shape, draft.set_dim("dim", std::ssize(shape)));
  draft.set("k", draft.rng.between(draft.is("topk") ? 0 : 1, size));
}

void running_extremes(Draft& draft) {
  const Shape shape = draft.set_tensor("values", draft.set_tensor("self", draft.shape()));
  draft.set("indices", Tensor::zeros(DType::Int64, shape));
  draft.set("dim", draft.dim(std::ssize(shape)));
}

void quantile(Draft& draft) {
  draft.set_tensor("self", draft.shape());
  const Shape shape = draft.rng.one_in(2) ? Shape{} : Shape{draft.size()};
  draft.set("q", draft.tensor(shape, draft.theme.dtype, Elements::Unit));
}

void segments(Draft& draft) {
  const Shape shape = draft.set_tensor("data", draft.shape(1, 3));
  const std::int64_t axis = draft.rng.one_in(3) ? draft.dim(std::ssize(shape)) : 0;
  const Shape outer(shape.begin(), shape.begin() + axis);
  const std::int64_t count = draft.size();
  const bool by_offsets = draft.has("offsets") && draft.rng.one_in(2);
  Shape values;
  for (std::int64_t i = reference::numel(outer); i > 0; --i) {
    const Shape lengths = draft.partition(shape[axis], count);
    values = joined(values, by_offsets ? offsets_of(lengths) : lengths);
  }
  for (const char* name : {"lengths", "indices", "offsets"}) draft.set(name, None{});
  const Shape bounds = joined(outer, {by_offsets ? count + 1 : count});
  draft.set(by_offsets ? "offsets" : "lengths", Draft::shaped(bounds, values, draft.index_dtype()));
  draft.set("axis", axis);
}

void covariance(Draft& draft) {
  const Shape observations{size_at(draft.shape(1, 1), 0)};
  const Shape shape = draft.rng.one_in(4) ? observations : joined({draft.size()}, observations);
  draft.set_tensor("self", shape);
  draft.offer("fweights", draft.integers(observations, 1, 3));
  const DType real =
      is_integral(draft.theme.dtype) ? DType::Float32 : real_dtype(draft.theme.dtype);
  draft.offer("aweights", draft.tensor(observations, real, Elements::Unit));
}

/// `count` + 1 increasing values.
Tensor edges(Draft& draft, std::int64_t count) {
  return Draft::vector(offsets_of(draft.numbers(count, 1, 2)), draft.theme.dtype);
}

void histogram(Draft& draft) {
  const bool is_joint = draft.is("*histogramdd*");
  const Shape samples = draft.shape(is_joint ? 1 : 0, 3);
  const Shape bins = draft.numbers(is_joint ? draft.rng.between(1, 3) : 1, 1, 4);
  List all_edges;
  List range;
  for (const std::int64_t count : bins) {
    all_edges.emplace_back(edges(draft, count));
    range.insert(range.end(), {-1.0, draft.rng.pick({-1.0, 0.5, 2.0})});
  }
  draft.set_tensor("self", is_joint ? joined(samples, {std::ssize(bins)}) : samples);
  for (const Value& form : List{bins[0], list_of(bins), all_edges[0], all_edges}) {
    draft.set("bins", form);
  }
  draft.offer("range", range);
  draft.offer("weight", draft.tensor(samples));
  const bool has_limits = draft.rng.one_in(2);
  draft.set("min", has_limits ? range[0] : 0.0);
  draft.set("max", has_limits ? range[1] : 0.0);
  if (is_joint || !draft.rng.one_in(4)) return;
  // Whole numbers, each on an edge of its own bin.
  const std::int64_t count = draft.rng.between(5, 200);
  Tensor on_edges = draft.tensor({count});
  for (std::int64_t i = 0; i < count; ++i)
    on_edges.set(i, number_of(on_edges.dtype, static_cast<double>(i)));
  draft.set("self", std::move(on_edges));
  draft.set("weight", None{});
  draft.set("bins", count);
  draft.set("range", List{0.0, static_cast<double>(count)});
  draft.set("min", 0.0);
  draft.set("max", static_cast<double>(count));
}

void bin_counts(Draft& draft) {
  const Shape shape = draft.shape(1, 1);
  const bool is_integer = category(draft.theme.dtype) == Category::Integer;
  draft.set("self", draft.integers(shape, 0, 6, is_integer ? draft.theme.dtype : DType::Int64));
  draft.offer("weights", draft.tensor(shape));
}

void difference(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(1));
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  for (const char* name : {"prepend", "append"}) {
    draft.offer(name, draft.tensor(with_size(shape, dim, draft.rng.between(0, 2))));
  }
}

void gradient(Draft& draft) {
  Shape shape = draft.shape(1, 3);
  // Every dim needs more points than the order of the edges.
  for (std::int64_t& size : shape) size += size > 0 ? 2 : 0;
  const std::int64_t rank = std::ssize(draft.set_tensor("self", shape));
  const Parameter* dim = draft.parameter("dim");
  const bool takes_list = dim != nullptr && dim->type.list;
  const Shape dims = draft.dims(rank, takes_list ? draft.rng.between(1, rank) : 1);
  List steps;
  List coordinates;
  for (const std::int64_t each : dims) {
    steps.emplace_back(draft.rng.pick({0.5, 1.0, 2.0}));
    coordinates.emplace_back(
        edges(draft, std::max<std::int64_t>(shape[(each + rank) % rank] - 1, 0)));
  }
  draft.set("dim", takes_list ? Value(list_of(dims)) : dims[0]);
  for (const Value& form : List{steps[0], steps, coordinates}) draft.set("spacing", form);
}

void trapezoid(Draft& draft) {
  const Shape shape = draft.set_tensor("y", draft.shape(1));
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  draft.set_tensor("x", draft.rng.one_in(2) ? shape : Shape{shape[dim]});
}

/// For operators that read a tensor as one number. The empty themes stay empty.
void one_element(Draft& draft) {
  Shape shape = draft.shape();
  for (std::int64_t& size : shape) size = std::min<std::int64_t>(size, 1);
  draft.set_tensor("self", shape);
}

}  // namespace

const RecipeRows kReductionRecipes = {
    {"topk kthvalue", top_elements},
    {"_cummax_helper _cummin_helper", running_extremes},
    {"quantile nanquantile", quantile},
    {"segment_reduce", segments},
    {"cov", covariance},
    {"corrcoef", input_of_rank<0, 2>},
    {"histc histogram *histogramdd*", histogram},
    {"bincount", bin_counts},
    {"diff", difference},
    {"gradient", gradient},
    {"trapz *trapezoid", trapezoid},
    {"item _local_scalar_dense is_nonzero *_assert_async", one_element},
};

}  // namespace atenfuzz
