#include "reference_impl/dispatch/destination.hpp"

#include <algorithm>
#include <functional>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {
namespace {

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data == b.data && a.dtype == b.dtype && a.shape == b.shape && a.strides == b.strides;
}

/// Whether writing one element of the destination may change something that is yet to be read.
bool is_hazardous(const Binding& binding, std::span<const Value> arguments,
                  const Tensor& destination, const Shape& result) {
  if (may_overlap(destination.shape, destination.strides)) return true;
  const bool may_be_operand = is_pointwise(binding.definition->writes) && !binding.is_foreach &&
                              result == destination.shape;
  for (const Value& argument : arguments) {
    for (const Value& item : items(argument)) {
      const auto* other = item.get_if<Tensor>();
      if (other == nullptr || other == &destination) continue;
      if (may_be_operand && is_same_view(*other, destination)) continue;
      if (may_share_memory(*other, destination)) return true;
    }
  }
  return false;
}

void cast_elements(ExpectedTensor& result, DType dtype) {
  for (Expectation& expectation : result.elements) {
    if (expectation.kind == Expectation::Kind::Unspecified) continue;
    expectation = expect(convert({expectation.value, expectation.bound, result.dtype}, dtype));
  }
  result.dtype = dtype;
}

void fit_dtype(const Binding& binding, const Tensor& destination, ExpectedTensor& result,
               Outputs& outputs) {
  if (result.dtype == destination.dtype) return;
  const Writes writes = binding.definition->writes;
  if (!is_pointwise(writes)) leave_unspecified(Exemption::DestinationDType);
  require(can_cast(result.dtype, destination.dtype),
          "the result cannot be cast to the destination's dtype");
  if (writes != Writes::Arithmetic || !binding.is_in_place) {
    outputs.may_reject = Exemption::DestinationDType;
  }
  cast_elements(result, destination.dtype);
}

void fit_shape(const Binding& binding, const Tensor& destination, const ExpectedTensor& result,
               Outputs& outputs) {
  // An auxiliary output may have any shape, so its `out` may always need resizing.
  if (result.shape == destination.shape && !result.is_auxiliary) return;
  require(!binding.is_in_place, "an in-place call would change the shape of self");
  const Writes writes = binding.definition->writes;
  // arange and its like fill an `out` of as many elements in whatever shape it has.
  const bool may_keep_shape = writes == Writes::Factory
                                  ? destination.numel() == numel(result.shape)
                                  : writes == Writes::Fitted && destination.numel() > 0;
  if (may_keep_shape) leave_unspecified(Exemption::OutResize);
  if (destination.numel() > 0) {
    outputs.may_reject = Exemption::OutResize;
  } else if (!destination.resizable && !result.elements.empty()) {
    outputs.may_reject = Exemption::BorrowedStorage;
  }
}

bool writes_elements(const Binding& binding) {
  return !binding.is_in_place || binding.definition->writes != Writes::Metadata;
}

}  // namespace

bool has_hazardous_destination(const Binding& binding, std::span<const Value> arguments) {
  if (!writes_elements(binding)) return false;
  for (const std::size_t parameter : binding.destinations) {
    for (const Value& item : items(arguments[parameter])) {
      const auto* tensor = item.get_if<Tensor>();
      if (tensor != nullptr && is_hazardous(binding, arguments, *tensor, tensor->shape))
        return true;
    }
  }
  return false;
}

void write_to_destinations(const Binding& binding, std::span<const Value> arguments,
                           Outputs& outputs) {
  if (!writes_elements(binding)) return;

  std::size_t count = 0;
  for (const std::size_t parameter : binding.destinations) {
    count += items(arguments[parameter]).size();
  }
  const Writes writes = binding.definition->writes;
  const bool comes_first = writes == Writes::BeforeUpdates;
  const std::size_t results = comes_first ? items(arguments[0]).size() : outputs.tensors.size();
  require(count == results || writes == Writes::AfterUpdates,
          "out does not have one tensor for each result");

  // The outputs are in the signature's order, which has `self` first and `out` last.
  if (comes_first && !binding.is_in_place) {
    std::ranges::rotate(outputs.tensors, outputs.tensors.begin() + count);
  }
  auto result =
      comes_first && binding.is_in_place ? outputs.tensors.begin() : outputs.tensors.end() - count;
  for (const std::size_t parameter : binding.destinations) {
    for (const Value& item : items(arguments[parameter])) {
      const auto* destination = item.get_if<Tensor>();
      if (destination == nullptr) decline("a destination is not a tensor");
      fit_shape(binding, *destination, *result, outputs);
      fit_dtype(binding, *destination, *result, outputs);
      if (writes == Writes::Contiguous &&
          !is_contiguous(destination->shape, destination->strides)) {
        outputs.may_reject = Exemption::DeliberateCheck;
      }
      if (is_hazardous(binding, arguments, *destination, result++->shape)) {
        leave_unspecified(Exemption::OverlappingWrite);
      }
    }
  }
}

}  // namespace atenfuzz::reference
