#include "harness/generate/special_tensors.hpp"

#include <algorithm>

#include "harness/generate/call_builder.hpp"

namespace atenfuzz {
namespace {

/// Some of its elements become zeros, or all, so that nothing is stored.
void thin_out(Tensor& tensor, Rng& rng) {
  const std::int64_t rarity = rng.pick({1, 2, 2, 3, 3, 1000, 1000, 1000});
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    if (rng.one_in(rarity)) tensor.set(i, {});
  }
}

/// From indices in any order, some of which are repeated, or from none.
std::optional<TensorRef> make_uncoalesced(ProgramDraft& draft, const Tensor& like) {
  const std::int64_t sparse_dims =
      draft.rng.between(draft.rng.one_in(3) ? 0 : like.rank(), like.rank());
  const Sizes sparse_sizes = Sizes(like.shape).first(sparse_dims);
  const std::int64_t stored = reference::numel(sparse_sizes) == 0 ? 0 : draft.rng.between(0, 5);
  Tensor indices = Tensor::zeros(DType::Int64, {sparse_dims, stored});
  for (std::int64_t i = 0; i < indices.numel(); ++i)
    indices.set(i, {.integer = draft.rng.below(sparse_sizes[i / stored])});
  const Tensor values =
      draft.random_tensor(joined({stored}, Sizes(like.shape).subspan(sparse_dims)), like.dtype);
  if (values.numel() > draft.context.max_elements) return std::nullopt;
  return draft.add("sparse_coo_tensor.indices_size", {indices, values, list_of(like.shape)});
}

std::optional<TensorRef> make_coo(ProgramDraft& draft, Tensor dense) {
  if (draft.rng.one_in(4)) return make_uncoalesced(draft, dense);
  thin_out(dense, draft.rng);
  if (dense.rank() < 2 || !draft.rng.one_in(4)) return draft.add("to_sparse", {dense});
  return draft.add("to_sparse.sparse_dim", {dense, draft.rng.between(1, dense.rank() - 1)});
}

std::optional<TensorRef> make_compressed(ProgramDraft& draft, Tensor dense) {
  if (dense.rank() < 2) return std::nullopt;
  // Each matrix of a batch must store as many elements as the others.
  if (dense.rank() == 2) thin_out(dense, draft.rng);
  if (!draft.rng.one_in(3))
    return draft.add(draft.rng.one_in(3) ? "to_sparse_csc" : "to_sparse_csr", {dense});
  List block;
  for (const std::int64_t size : Sizes(dense.shape).last(2))
    block.emplace_back(std::int64_t{size % 2 == 0 && draft.rng.one_in(2) ? 2 : 1});
  return draft.add(draft.rng.one_in(3) ? "to_sparse_bsc" : "to_sparse_bsr", {dense, block});
}

std::optional<TensorRef> make_quantized(ProgramDraft& draft, const Tensor& dense, DType dtype) {
  if (is_integral(dense.dtype) || !draft.context.allows(DType::Float32)) return std::nullopt;
  const Tensor values = with_dtype(dense, DType::Float32);
  const double scale = draft.rng.pick({0.5, 0.125, 1.0});
  const std::int64_t zero_point = dtype == DType::QUInt8 ? draft.rng.pick({0, 64}) : 0;
  if (dense.rank() == 0 || !draft.rng.one_in(6) || !draft.context.allows(DType::Float64)) {
    return draft.add("quantize_per_tensor", {values, scale, zero_point, dtype});
  }
  const std::int64_t axis = draft.rng.below(dense.rank());
  Tensor scales = Tensor::zeros(DType::Float64, {dense.shape[axis]});
  for (std::int64_t i = 0; i < scales.numel(); ++i)
    scales.set(i, {.real = scale * static_cast<double>(1 + (i % 2))});
  return draft.add(
      "quantize_per_channel",
      {values, scales, Draft::filled(scales.shape, static_cast<double>(zero_point), DType::Int64),
       axis, dtype});
}

/// Its components are the slices along the first dimension. If ragged, each later one is shorter.
std::optional<TensorRef> make_nested(ProgramDraft& draft, const Tensor& dense, bool is_ragged) {
  constexpr std::int64_t kMostComponents = 5;
  if (dense.rank() == 0 || dense.shape.front() > kMostComponents) return std::nullopt;
  List components;
  for (std::int64_t i = 0; i < dense.shape.front(); ++i) {
    Tensor component = Tensor::zeros(dense.dtype, without_dim(dense.shape, 0));
    std::copy_n(dense.data.begin() + (i * std::ssize(component.data)), component.data.size(),
                component.data.begin());
    if (is_ragged && component.rank() > 0) {
      component = with_shape(
          component,
          with_size(component.shape, 0, std::max<std::int64_t>(component.shape.front() - i, 0)));
    }
    components.emplace_back(std::move(component));
  }
  return draft.add("_nested_tensor_from_tensor_list", {components});
}

}  // namespace

std::optional<Case> with_special_tensors(Call call, Form form, const GeneratorContext& context,
                                         Rng& rng) {
  ProgramDraft draft(context, rng);
  const DType quantized = rng.pick({DType::QUInt8, DType::QUInt8, DType::QInt8, DType::QInt32});
  const bool may_broadcast = call.schema->is_pointwise && tensors_in(call).size() > 1;
  const auto make = [&](const Tensor& given) -> std::optional<TensorRef> {
    Tensor dense = with_plain_layout(given);
    // A kernel that walks the stored elements has no stride of zero to broadcast them with.
    if (may_broadcast && dense.rank() > 0 && rng.one_in(4))
      dense = with_shape(dense, with_size(dense.shape, rng.below(dense.rank()), 1));
    if (!is_computed(dense.dtype) || draft.program.calls.size() + 1 == kMaxCalls)
      return std::nullopt;
    switch (form) {
      case Form::Coo: return make_coo(draft, dense);
      case Form::Compressed: return make_compressed(draft, dense);
      case Form::Quantized: return make_quantized(draft, dense, quantized);
      default: return make_nested(draft, dense, form == Form::Ragged);
    }
  };
  enum Which : std::uint8_t {
    Leading,
    Like,
    Any
  };  // `Like` is all that have the first one's dtype
  const Which which = rng.pick({Leading, Leading, Like, Like, Any});
  std::int64_t leading =
      rng.between(1, std::max<std::int64_t>(std::ssize(tensors_in(call)) - 1, 1));
  const DType dtype = theme_of(call).dtype;
  for_each_tensor(call, [](Tensor& tensor) { tensor.alias.clear(); });
  const auto convert = [&](const auto& again, Value& value, bool is_out) -> void {
    if (auto* list = value.get_if<List>()) {
      for (Value& item : *list) again(again, item, is_out);
    }
    const auto* tensor = value.get_if<Tensor>();
    if (tensor == nullptr) return;
    const bool is_chosen = which == Any    ? rng.one_in(2)
                           : which == Like ? tensor->dtype == dtype && (!is_out || !rng.one_in(4))
                                           : leading-- > 0;
    if (const auto made = is_chosen ? make(*tensor) : std::nullopt) value = *made;
  };
  for (std::size_t i = 0; i < call.args.size(); ++i)
    convert(convert, call.args[i], call.schema->parameters[i].is_out());
  if (draft.program.calls.empty()) return std::nullopt;
  draft.add(std::move(call));
  return normalized(std::move(draft.program));
}

}  // namespace atenfuzz
