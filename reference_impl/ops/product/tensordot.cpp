// The products that are contractions with fixed labels.
#include <cstdint>
#include <optional>
#include <vector>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"
#include "reference_impl/ops/product/contraction.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

// The labels of a matrix product. Those of a batch count from zero.
constexpr std::int64_t kRow = -1;
constexpr std::int64_t kInner = -2;
constexpr std::int64_t kColumn = -3;

/// Labels for the dimensions of a batch of things, each of which has the labels `own`.
Integers batch_labels(int batch_rank, const Integers& own) {
  Integers labels = labels_from(0, batch_rank);
  labels.insert(labels.end(), own.begin(), own.end());
  return labels;
}

ExpectedTensor tensordot(Call& call, const Tensor& self, const Tensor& other,
                         const Integers& dims_self, const Integers& dims_other) {
  require(dims_self.size() == dims_other.size(), "the lists of dims differ in length");
  wrap_dims(dims_self, self.rank());
  wrap_dims(dims_other, other.rank());
  require(dims_self.empty() || (self.rank() > 0 && other.rank() > 0), "a factor is zero-dim");
  const Labelled left{self, labels_from(0, self.rank())};
  Labelled right{other, labels_from(self.rank(), other.rank())};
  Integers kept = labels_from(0, self.rank() + other.rank());
  for (std::size_t i = 0; i < dims_self.size(); ++i) {
    const std::int64_t shared = wrap_dim(dims_self[i], self.rank());
    std::int64_t& label = right.labels[wrap_dim(dims_other[i], other.rank())];
    std::erase(kept, shared);
    std::erase(kept, label);
    label = shared;
  }
  return contract(call, {left, right}, kept);
}

ExpectedTensor inner(Call& call, const Tensor& self, const Tensor& other) {
  // With a zero-dim factor it is documented as `mul`, which promotes.
  if (self.rank() == 0 || other.rank() == 0) {
    return Pointwise(call, {self, other}, Domain::All)
        .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) { return x * y; });
  }
  require(self.shape.back() == other.shape.back(), "the inner dimensions differ");
  return tensordot(call, self, other, {-1}, {-1});
}

ExpectedTensor vdot(Call& call, const Tensor& self, const Tensor& other) {
  require(self.rank() == 1 && other.rank() == 1, "a factor has the wrong rank");
  require(self.shape == other.shape, "the inner dimensions differ");
  return contract(call, {{self, {kInner}, true}, {other, {kInner}}}, {});
}

ExpectedTensor vecdot(Call& call, const Tensor& x, const Tensor& y, std::int64_t dim) {
  const auto shape = broadcast(x.shape, y.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  const Integers labels = labels_from(0, std::ssize(*shape));
  Integers kept = labels;
  std::erase(kept, wrap_dim(dim, static_cast<int>(shape->size())));
  // It checks for floats, though its documentation lists integers too.
  if (is_integral(x.dtype)) {
    if (x.dtype != DType::Int64) leave_unspecified(Exemption::UndefinedForDType);
    call.may_reject(Exemption::DeliberateCheck);
  }
  return contract(
      call, {{strided::expand(x, *shape), labels, true}, {strided::expand(y, *shape), labels}},
      kept);
}

ExpectedTensor addr(Call& call, const Tensor& self, const Tensor& vec1, const Tensor& vec2,
                    const Scalar& beta, const Scalar& alpha) {
  require(vec1.rank() == 1 && vec2.rank() == 1, "a factor has the wrong rank");
  // It checks that only a boolean result has a boolean coefficient.
  if (beta.dtype == DType::Bool || alpha.dtype == DType::Bool) {
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  // PyTorch's test_addr_type_promotion pins the promotion.
  const DType dtype = promote_types(self.dtype, promote_types(vec1.dtype, vec2.dtype));
  return contract(call, {{converted(vec1, dtype), {kRow}}, {converted(vec2, dtype), {kColumn}}},
                  {kRow, kColumn}, Addend{converted(self, dtype), beta, alpha});
}

ExpectedTensor addbmm(Call& call, const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                      const Scalar& beta, const Scalar& alpha) {
  require(batch1.rank() == 3 && batch2.rank() == 3, "a factor has the wrong rank");
  require(batch1.shape[0] == batch2.shape[0], "the batch sizes differ");
  require(batch1.shape[2] == batch2.shape[1], "the inner dimensions differ");
  // The result may have the dtype of either.
  if (self.dtype != batch1.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  return contract(call, {{batch1, {0, kRow, kInner}}, {batch2, {0, kInner, kColumn}}},
                  {kRow, kColumn}, Addend{self, beta, alpha});
}

/// A bias has one number for each output feature, or one for them all.
std::optional<Addend> bias_for(Call& call, const std::optional<Tensor>& bias, Sizes features) {
  if (!bias) return std::nullopt;
  if (bias->rank() > 0 && !std::ranges::equal(bias->shape, features)) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  return Addend{*bias};
}

ExpectedTensor linear(Call& call, const Tensor& input, const Tensor& weight,
                      const std::optional<Tensor>& bias) {
  require(input.rank() > 0 && weight.rank() > 0, "a factor is zero-dim");
  require(weight.rank() <= 2, "weight has more than two dimensions");
  require(input.shape.back() == weight.shape.back(), "the inner dimensions differ");
  // A vector of weights is documented from 1.11.
  if (weight.rank() == 1 && call.release() < Release{1, 11, 0}) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  const Integers features(weight.rank() - 1, kColumn);
  const Integers weight_labels = features.empty() ? Integers{kInner} : Integers{kColumn, kInner};
  return contract(call,
                  {{input, batch_labels(input.rank() - 1, {kInner})}, {weight, weight_labels}},
                  batch_labels(input.rank() - 1, features),
                  bias_for(call, bias, Sizes(weight.shape).first(features.size())));
}

ExpectedTensor bilinear(Call& call, const Tensor& input1, const Tensor& input2,
                        const Tensor& weight, const std::optional<Tensor>& bias) {
  require(input1.rank() > 0 && input2.rank() > 0 && weight.rank() == 3,
          "a factor has the wrong rank");
  const int batch_rank = input1.rank() - 1;
  require(std::ranges::equal(Sizes(input1.shape).first(batch_rank),
                             Sizes(input2.shape).first(input2.rank() - 1)),
          "the batch sizes differ");
  require(input1.shape.back() == weight.shape[1] && input2.shape.back() == weight.shape[2],
          "the inner dimensions differ");
  // A bias of a higher rank may be broadcast, and add dimensions to the result.
  if (bias && bias->rank() > input1.rank()) leave_unspecified(Exemption::UndocumentedCall);
  if (bias && bias->rank() == 0) call.may_reject(Exemption::UndocumentedCall);
  return contract(call,
                  {{input1, batch_labels(batch_rank, {kRow})},
                   {weight, {kInner, kRow, kColumn}},
                   {input2, batch_labels(batch_rank, {kColumn})}},
                  batch_labels(batch_rank, {kInner}),
                  bias_for(call, bias, Sizes(weight.shape).first(1)));
}

/// The first and the last factor may be vectors.
ExpectedTensor product_of_chain(Call& call, const Tensors& tensors) {
  std::vector<Labelled> factors;
  Integers kept;
  for (std::int64_t i = 0, last = std::ssize(tensors) - 1; i <= last; ++i) {
    const Tensor& tensor = tensors[i];
    const bool is_end = i == 0 || i == last;
    require(tensor.rank() == 2 || (tensor.rank() == 1 && is_end), "a factor has the wrong rank");
    require(i == 0 || tensors[i - 1].shape.back() == tensor.shape[0],
            "the inner dimensions differ");
    factors.push_back({tensor, labels_from(i == 0 ? 2 - tensor.rank() : i, tensor.rank())});
    if (tensor.rank() == 2 && i == 0) kept.push_back(0);
    if (tensor.rank() == 2 && i == last) kept.push_back(last + 1);
  }
  return contract(call, factors, kept);
}

ExpectedTensor multi_dot(Call& call, const Tensors& tensors) {
  require(tensors.size() >= 2, "there are too few factors");
  return product_of_chain(call, tensors);
}

ExpectedTensor chain_matmul(Call& call, const Tensors& matrices) {
  require(!matrices.empty(), "there are too few factors");
  for (const Tensor& matrix : matrices) require(matrix.rank() == 2, "a factor has the wrong rank");
  return product_of_chain(call, matrices);
}

}  // namespace

void define_tensordot(Registry& registry) {
  define(registry, "tensordot", "self other dims_self dims_other", tensordot);
  define(registry, "inner", "self other", inner);
  define(registry, "vdot", "self other", vdot);
  define(registry, "linalg_vecdot", "x y dim", vecdot);
  define(registry, "addr", "self vec1 vec2 beta alpha", addr);
  define(registry, "addbmm", "self batch1 batch2 beta alpha", addbmm);
  define(registry, "linear", "input weight bias", linear);
  define(registry, "bilinear", "input1 input2 weight bias", bilinear);
  define(registry, "linalg_multi_dot", "tensors", multi_dot);
  define(registry, "chain_matmul", "matrices", chain_matmul);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
