#include "reference_impl/ops/product/contraction.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/each_index.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/layer.hpp"
#include "reference_impl/ops/product/factor.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using LabelSizes = std::map<std::int64_t, std::int64_t>;

LabelSizes sizes_of_labels(const std::vector<Labelled>& factors) {
  LabelSizes sizes;
  for (const Labelled& factor : factors) {
    for (int dim = 0; dim < factor.tensor.rank(); ++dim) {
      const std::int64_t own = factor.tensor.shape[dim];
      std::int64_t& size = sizes.try_emplace(factor.labels[dim], 1).first->second;
      if (size == 1) size = own;
      require(own == 1 || own == size, "the sizes of paired dimensions differ");
    }
  }
  return sizes;
}

/// A factor as the kernel reads it: its steps along the kept labels and along the summed ones.
struct Strand {
  View kept;
  View summed;
  bool is_conjugated;

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at, const Index& term) const {
    Element element =
        load_element(kept.dtype, kept.address(at) + (summed.address(term) - summed.data));
    if (is_conjugated) element.value.imag = -element.value.imag;
    return element;
  }
};

View along_labels(const View& factor, const Integers& own, const Integers& labels,
                  const LabelSizes& sizes) {
  View view(factor.data, factor.dtype, {}, {});
  for (const std::int64_t label : labels) {
    std::int64_t step = 0;
    for (int dim = 0; dim < factor.rank; ++dim) step += own[dim] == label ? factor.steps[dim] : 0;
    view.append(sizes.at(label), step);
  }
  return view;
}

bool is_all_finite(const Labelled& factor) {
  return holds_throughout(factor.tensor, [](const Element& x) { return x.is_finite(); });
}

/// The sum of the products at one index of the result.
struct Contraction {
  const Strand* strands;
  std::int64_t count;
  IndexSpace terms;
  Element alpha;
  bool is_regrouped;  // some factors may be summed or scaled before the others multiply them

  /// With `sum` holding what is added to the products.
  ATENFUZZ_OUT_OF_LINE Element operator()(const Index& at, Sum sum, bool has_stages) const {
    const DType dtype = alpha.dtype;
    double reach = 0;  // the largest that an intermediate can be, however the factors are grouped
    for (const Index& term : EachIndex(terms)) {
      Element product = strands[0](at, term);
      double largest = std::max(1.0, alpha.magnitude()) * std::max(1.0, product.magnitude());
      for (std::int64_t i = 1; i < count; ++i) {
        const Element factor = strands[i](at, term);
        product = product * factor;
        largest *= std::max(1.0, factor.magnitude());
      }
      product = scale(alpha, product);
      if (is_regrouped && product.is_known()) {
        // A sum that is taken early hides an infinity from a zero, and alpha = 0 may skip a NaN.
        if (std::isinf(largest) || (alpha.is_zero() && !product.is_finite())) {
          return unspecified(dtype, Exemption::EvaluationOrder);
        }
        // What an intermediate loses to underflow is multiplied by the remaining factors.
        if (product.is_finite()) {
          product.error +=
              static_cast<double>(count) * epsilon(dtype) * smallest_normal(dtype) * largest;
        }
      }
      if (product.is_finite()) reach += is_regrouped ? largest : product.magnitude();
      sum.include(as_factor(product));
    }
    if (has_stages && reach > float_format(dtype).largest) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    return convert(sum.result(), dtype);
  }
};

}  // namespace

ExpectedTensor contract(Call& call, const std::vector<Labelled>& factors, const Integers& kept,
                        const std::optional<Addend>& addend) {
  const LabelSizes sizes = sizes_of_labels(factors);
  Shape shape;
  for (const std::int64_t label : kept) shape.push_back(sizes.at(label));
  Integers summed;
  Shape summed_shape;
  for (const auto& [label, size] : sizes) {
    if (std::ranges::count(kept, label) > 0) continue;
    summed.push_back(label);
    summed_shape.push_back(size);
  }
  admit(summed_shape);

  const DType dtype = factors[0].tensor.dtype;
  const Addend rest = addend.value_or(Addend{strided::zeros(dtype, {})});
  require(broadcast(rest.input.shape, shape) == shape, "self does not broadcast to the product");
  Tensors operands;
  std::vector<Strand> strands;
  for (const auto& [tensor, labels, is_conjugated] : factors) {
    const View view = call.view(operands.emplace_back(alongside(call, tensor, dtype)));
    strands.push_back({along_labels(view, labels, kept, sizes),
                       along_labels(view, labels, summed, sizes), is_conjugated});
  }
  const Tensor added = alongside(call, rest.input, dtype);
  if (dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  const Element beta = coefficient_in(call, rest.beta, dtype);
  const Element alpha = coefficient_in(call, rest.alpha, dtype);
  const bool adds_input = addend && !rest.beta.item().is_zero();
  const bool is_regrouped =
      !is_integral(dtype) && !(is_one(alpha) && has_one_grouping(factors, kept));
  const bool is_mixed = std::ranges::any_of(
      factors, [dtype](const Labelled& factor) { return factor.tensor.dtype != dtype; });
  // A narrower factor may be summed in its own dtype.
  if (is_mixed && !has_one_grouping(factors, kept)) {
    return without_values(call, dtype, shape, Exemption::UndocumentedPromotion);
  }
  const Contraction contraction{call.device().input<Strand>(strands), std::ssize(strands),
                                IndexSpace(summed_shape), alpha, is_regrouped};
  // An empty sum that is taken early is a zero, which the other factors then multiply.
  const bool multiplies_nothing =
      is_regrouped && contraction.terms.count() == 0 &&
      !(alpha.is_finite() && std::ranges::all_of(factors, is_all_finite));
  const bool has_stages = is_regrouped || (adds_input && !is_integral(dtype));
  const View input = call.view(added).broadcast_to(shape);
  return call.compute(
      allocate(dtype, shape, contraction.count * contraction.terms.count()),
      ATENFUZZ_KERNEL(const Index& at) {
        if (multiplies_nothing) return unspecified(dtype, Exemption::EvaluationOrder);
        Sum sum(factor_dtype(dtype));
        if (adds_input) sum.include(as_factor(scale(beta, input[at])));
        return contraction(at, sum, has_stages);
      });
}

Integers labels_from(std::int64_t first, std::int64_t count) {
  Integers labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

bool has_one_grouping(const std::vector<Labelled>& factors, const Integers& kept) {
  for (const auto& [label, size] : sizes_of_labels(factors)) {
    if (std::ranges::count(kept, label) > 0) continue;
    for (const Labelled& factor : factors) {
      const auto dim = std::ranges::find(factor.labels, label) - factor.labels.begin();
      if (dim == factor.tensor.rank() || factor.tensor.shape[dim] != size) return false;
    }
  }
  return factors.size() <= 2;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
