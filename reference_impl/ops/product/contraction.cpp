#include "reference_impl/ops/product/contraction.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"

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

/// Whether every way to evaluate it multiplies the same pairs of elements.
bool has_one_grouping(const std::vector<Labelled>& factors, const Integers& summed,
                      const LabelSizes& sizes) {
  for (const Labelled& factor : factors) {
    for (const std::int64_t label : summed) {
      const auto dim = std::ranges::find(factor.labels, label) - factor.labels.begin();
      if (dim == factor.tensor.rank() || factor.tensor.shape[dim] != sizes.at(label)) return false;
    }
  }
  return factors.size() <= 2;
}

/// The largest that an intermediate can be, however the factors are grouped. Nothing is promised
/// unless that is in range: a sum that is taken early hides an infinity from a zero.
double largest_intermediate(const std::vector<Labelled>& factors, const Element& alpha) {
  double reach = 1 + alpha.magnitude();
  for (const Labelled& factor : factors) {
    const View elements = Operand(factor.tensor).host_view();
    if (elements.count() > kMaxElements) decline("the call is too much work");
    double total = 1;
    for (std::int64_t i = 0; i < elements.count(); ++i) total += elements.flat(i).magnitude();
    reach *= total;
  }
  if (!std::isfinite(reach)) leave_unspecified(Exemption::EvaluationOrder);
  if (reach > float_format(alpha.dtype).largest) leave_unspecified(Exemption::IntermediateOverflow);
  return reach;
}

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
  std::vector<Strand> strands;
  for (const auto& [tensor, labels, is_conjugated] : factors) {
    if (tensor.dtype != rest.input.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
    const View view = call.view(tensor);
    strands.push_back({along_labels(view, labels, kept, sizes),
                       along_labels(view, labels, summed, sizes), is_conjugated});
  }
  if (dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  const Element beta = product_coefficient(call, rest.beta, dtype);
  const Element alpha = product_coefficient(call, rest.alpha, dtype);
  const bool adds_input = addend && !rest.beta.item().is_zero();
  // What an intermediate loses to underflow is then multiplied by the remaining factors.
  const bool is_regrouped =
      !is_integral(dtype) && !(is_one(alpha) && has_one_grouping(factors, summed, sizes));
  const double underflow =
      is_regrouped ? epsilon(dtype) * smallest_normal(dtype) * largest_intermediate(factors, alpha)
                   : 0;

  const View input = call.view(rest.input).broadcast_to(shape);
  const IndexSpace terms(summed_shape);
  const auto* const strand = call.device().input<Strand>(strands);
  const std::int64_t count = std::ssize(strands);
  return call.compute(
      allocate(dtype, shape, count * terms.count()), ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(dtype);
        if (adds_input) sum.include(scale(beta, input[at]));
        Index term{};
        for (std::int64_t left = terms.count(); left > 0; --left, terms.advance(term)) {
          Element product = strand[0](at, term);
          for (std::int64_t i = 1; i < count; ++i) product = product * strand[i](at, term);
          product = scale(alpha, product);
          product.error += underflow;
          sum.include(product);
        }
        return sum.result();
      });
}

Integers labels_from(std::int64_t first, std::int64_t count) {
  Integers labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

Element product_coefficient(Call& call, const Scalar& number, DType dtype) {
  if (!can_cast(number.dtype, dtype)) leave_unspecified(Exemption::UndocumentedPromotion);
  call.may_reject_unless_fits(number, dtype);
  return convert(number.item(), dtype);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
