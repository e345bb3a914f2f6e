// scaled_dot_product_attention: softmax(query · keyᵀ · scale + mask) · value.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/softmax.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The dimensions before a matrix's own.
Shape batch_shape(const Tensor& matrices) {
  return {matrices.shape.begin(), matrices.shape.end() - 2};
}

/// How many heads of the query share each head of a key or a value.
std::int64_t heads_sharing(const Tensor& query, const Tensor& other, bool enable_gqa) {
  if (!enable_gqa) return 1;
  presume(query.rank() > 2 && other.rank() > 2);
  const std::int64_t heads = query.shape.end()[-3];
  const std::int64_t shared = other.shape.end()[-3];
  presume(heads > 0 && shared > 0 && heads % shared == 0);
  return heads / shared;
}

/// The batch of the result, given that of the query. The documentation has one batch for all three
/// tensors, but its formula broadcasts them.
Shape joint_batch(Call& call, const Shape& batch, const Tensor& other, std::int64_t sharing) {
  Shape own = batch_shape(other);
  if (sharing > 1) own.back() *= sharing;
  if (own != batch) call.may_reject(Exemption::UndocumentedCall);
  const std::optional<Shape> joint = broadcast(batch, own);
  presume(joint.has_value());
  return *joint;
}

/// The matrices, repeated to fill the batch, in which `sharing` heads have one of them.
Staged read_matrices(Workspace& work, const Tensor& matrices, Shape batch, std::int64_t sharing) {
  if (sharing > 1) batch.back() /= sharing;
  batch.insert(batch.end(), matrices.shape.end() - 2, matrices.shape.end());
  return work.read(matrices, batch);
}

/// What is added to each score.
Staged attention_bias(Call& call, Workspace& work, const OptionalTensor& mask, bool is_causal,
                      const Shape& scores) {
  require(!mask || !is_causal, "a mask is given with is_causal");
  presume(!mask || broadcast(mask->shape, scores) == scores);
  if (mask && mask->rank() < 2) call.may_reject(Exemption::UndocumentedCall);
  const bool is_added = mask && mask->dtype != DType::Bool;
  if (is_added && !is_floating(mask->dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (is_added && mask->dtype != work.dtype()) call.may_reject(Exemption::UndocumentedPromotion);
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
  presume(0 <= dropout_p && dropout_p <= 1);
  // The fused kernels have none.
  if (dropout_p > 0) call.may_reject(Exemption::DeliberateCheck);
  // Without features every score is zero, whatever its scale.
  const double factor = depth == 0 ? 1 : scale.value_or(1 / std::sqrt(static_cast<double>(depth)));

  const Shape batch = joint_batch(call, joint_batch(call, batch_shape(query), key, key_sharing),
                                  value, value_sharing);
  Shape shape = batch;
  shape.insert(shape.end(), {queries, keys});
  admit(shape);
  Workspace work(call, dtype);
  const Staged q = read_matrices(work, query, batch, 1);
  const Staged k = read_matrices(work, key, batch, key_sharing);
  const Staged v = read_matrices(work, value, batch, value_sharing);
  const Staged bias = attention_bias(call, work, attn_mask, is_causal, shape);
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
        const Element score = sum.result() * scaling;
        // A hidden key may be skipped, and an infinite score be taken for a mask.
        const bool is_open = score.is_nan() ? bias[i].real() == -HUGE_VAL : !score.is_finite();
        return is_open ? unspecified(dtype, Exemption::EvaluationOrder) : score + bias[i];
      },
      depth);
  const Partition rows = Partition::lines(shape, static_cast<int>(batch.size()) + 1);
  const Staged weights = softmax_of(work, Softmax::Safe, scores, rows);

  shape.back() = width;
  const Staged result = work.map(
      numel(shape),
      ATENFUZZ_KERNEL(std::int64_t i) {
        if (dropout_p > 0) return unspecified(dtype, Exemption::RandomValues);
        const std::int64_t row = i / width;
        const std::int64_t first = row / queries / value_sharing * keys;
        Sum sum(dtype);
        for (std::int64_t s = 0; s < keys; ++s) {
          const Element& weight = weights[(row * keys) + s];
          const Element term = weight * v[((first + s) * width) + (i % width)];
          sum.include(weight.is_zero() ? either(weight, term) : term);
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
