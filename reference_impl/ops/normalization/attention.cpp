// scaled_dot_product_attention: softmax(query · keyᵀ · scale + mask) · value.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/softmax.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// How many heads of the query share each head of a key or a value. Their other batch dimensions
/// are the same.
std::int64_t heads_sharing(const Tensor& query, const Tensor& other, bool enable_gqa) {
  presume(other.rank() == query.rank());
  Shape batch(other.shape.begin(), other.shape.end() - 2);
  std::int64_t sharing = 1;
  if (enable_gqa) {
    presume(!batch.empty() && batch.back() > 0);
    const std::int64_t heads = query.shape[batch.size() - 1];
    presume(heads % batch.back() == 0);
    sharing = heads / std::exchange(batch.back(), heads);
  }
  presume(std::ranges::equal(batch, Sizes(query.shape).first(batch.size())));
  return sharing;
}

/// What is added to each score.
Staged attention_bias(Workspace& work, const OptionalTensor& mask, bool is_causal,
                      const Shape& scores) {
  require(!mask || !is_causal, "a mask is given with is_causal");
  presume(!mask || (mask->rank() >= 2 && broadcast(mask->shape, scores) == scores));
  const bool is_added = mask && mask->dtype != DType::Bool;
  if (is_added && mask->dtype != work.dtype()) leave_unspecified(Exemption::UndocumentedPromotion);
  const Staged given = work.read(mask, scores, 1);
  if (is_added) return given;
  const DType dtype = work.dtype();
  const std::int64_t queries = scores.end()[-2];
  const std::int64_t keys = scores.back();
  return work.map(
      given.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const bool is_hidden = given[i].is_zero() || (is_causal && i % keys > i / keys % queries);
        return exact(dtype, is_hidden ? -HUGE_VAL : 0);
      });
}

ExpectedTensor scaled_dot_product_attention(Call& call, const Tensor& query, const Tensor& key,
                                            const Tensor& value, const OptionalTensor& attn_mask,
                                            double dropout_p, bool is_causal,
                                            std::optional<double> scale, bool enable_gqa) {
  require(query.rank() >= 2 && key.rank() >= 2 && value.rank() >= 2,
          "the query, the key or the value is not a matrix or a batch of them");
  const DType dtype = floating_dtype(query, key, value);
  const std::int64_t key_sharing = heads_sharing(query, key, enable_gqa);
  const std::int64_t value_sharing = heads_sharing(query, value, enable_gqa);
  const std::int64_t queries = query.shape.end()[-2];
  const std::int64_t keys = key.shape.end()[-2];
  const std::int64_t depth = query.shape.back();
  const std::int64_t width = value.shape.back();
  require(key.shape.back() == depth, "the query and the key differ in their features");
  require(value.shape.end()[-2] == keys, "there is not one value for each key");
  if (dropout_p != 0) leave_unspecified(Exemption::RandomValues);
  const double factor = scale.value_or(1 / std::sqrt(static_cast<double>(depth)));
  if (!std::isfinite(factor)) leave_unspecified(Exemption::EvaluationOrder);
  for (const Tensor& tensor : {query, key, value}) presume_finite(tensor);

  Shape shape = query.shape;
  shape.back() = keys;
  admit(shape);
  Workspace work(call, dtype);
  const Staged q = work.read(query);
  const Staged k = work.read(key);
  const Staged v = work.read(value);
  const Staged bias = attention_bias(work, attn_mask, is_causal, shape);
  // Each factor may be scaled by the square root.
  const Element scaling =
      inexact::widened(real_in(dtype, factor), 4 * epsilon(dtype) * std::fabs(factor));
  const Staged scores = work.map(
      bias.count,
      ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t row = i / keys;
        const std::int64_t column = (row / queries / key_sharing * keys) + (i % keys);
        Sum sum(dtype);
        for (std::int64_t e = 0; e < depth; ++e)
          sum.include(q[(row * depth) + e] * k[(column * depth) + e]);
        return (sum.result() * scaling) + bias[i];
      },
      depth);
  // A query that sees no key gave NaNs until 2.5.
  const Softmax kind = call.release() >= Release{2, 5, 0} ? Softmax::Safe : Softmax::Plain;
  const Staged weights = softmax_of(work, kind, scores, Partition::lines(shape, query.rank() - 1));

  shape.back() = width;
  const Staged result = work.map(
      numel(shape),
      ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t row = i / width;
        const std::int64_t first = row / queries / value_sharing * keys;
        Sum sum(dtype);
        for (std::int64_t s = 0; s < keys; ++s) {
          sum.include(weights[(row * keys) + s] * v[((first + s) * width) + (i % width)]);
        }
        return sum.result();
      },
      keys);
  return work.output(result, shape);
}

}  // namespace

void define_attention(Registry& registry) {
  define(registry, "scaled_dot_product_attention",
         "query key value attn_mask dropout_p is_causal scale enable_gqa",
         scaled_dot_product_attention);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
