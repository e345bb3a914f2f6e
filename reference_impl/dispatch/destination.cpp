#include "reference_impl/dispatch/destination.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/each_index.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {
namespace {

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data == b.data && a.dtype == b.dtype && a.shape == b.shape && a.strides == b.strides;
}

using Addresses = std::unordered_set<const std::byte*>;

/// The address of every `grain`th byte of each element.
Addresses addresses_of(const Tensor& tensor, int grain) {
  const View view = Operand(tensor).host_view();
  Addresses addresses;
  for (const Index& at : EachIndex(view)) {
    for (int byte = 0; byte < item_size(tensor.dtype); byte += grain) {
      addresses.insert(view.address(at) + byte);
    }
  }
  return addresses;
}

bool overlaps_itself(const Tensor& tensor) {
  if (!may_overlap(tensor.shape, tensor.strides)) return false;
  return tensor.numel() > kMaxElements ||
         std::ssize(addresses_of(tensor, item_size(tensor.dtype))) < tensor.numel();
}

/// Two columns of a matrix span the same memory, but share none.
bool shares_memory(const Tensor& a, const Tensor& b) {
  if (!may_share_memory(a, b)) return false;
  if (std::max(a.numel(), b.numel()) > kMaxElements) return true;
  const int grain = std::min(item_size(real_dtype(a.dtype)), item_size(real_dtype(b.dtype)));
  const Addresses taken = addresses_of(a, grain);
  return std::ranges::any_of(addresses_of(b, grain),
                             [&](const std::byte* address) { return taken.contains(address); });
}

/// Whether writing a result of that shape may change another argument before it is read.
bool changes_an_argument(const Binding& binding, std::span<const Value> arguments,
                         const Tensor& destination, const Shape& result) {
  const bool is_resized = result != destination.shape;
  const bool may_be_operand =
      is_pointwise(binding.definition->writes) && !binding.is_foreach && !is_resized;
  for (const Value& argument : arguments) {
    for (const Value& item : items(argument)) {
      const auto* other = item.get_if<Tensor>();
      if (other == nullptr || other == &destination) continue;
      if (may_be_operand && is_same_view(*other, destination)) continue;
      if ((is_resized ? may_share_memory : shares_memory)(*other, destination)) return true;
    }
  }
  return false;
}

/// Leaves the values of a result open, and with them any check. Its dtype and shape stand.
void excuse_values(ExpectedTensor& result, Outputs& outputs, Exemption exemption) {
  const Expectation anything = expect(unspecified(result.dtype, exemption));
  std::ranges::fill(result.elements, anything);
  outputs.may_reject = exemption;
  outputs.check = nullptr;
  for (ExpectedTensor& tensor : outputs.tensors) {
    std::ranges::replace_if(
        tensor.elements,
        [](const Expectation& element) { return element.kind == Expectation::Kind::Checked; },
        anything);
  }
}

void cast_elements(ExpectedTensor& result, DType dtype) {
  for (Expectation& expectation : result.elements) {
    if (expectation.kind >= Expectation::Kind::Checked) continue;
    expectation = expect(convert({expectation.value, expectation.bound, result.dtype}, dtype));
  }
  result.dtype = dtype;
}

/// An operator that is not pointwise may cast its result, or compute in the destination's dtype.
/// What is expected of the first holds for the second too, unless that dtype is the poorer one.
void cast_whole(const Operator& definition, DType dtype, ExpectedTensor& result, Outputs& outputs) {
  const bool is_wider = promote_types(result.dtype, dtype) == dtype &&
                        is_integral(result.dtype) == is_integral(dtype) &&
                        result.dtype != DType::Bool;
  const bool only_moves_data =
      std::ranges::none_of(definition.slots,
                           [](const Slot& slot) { return slot.types == "ScalarType"; }) &&
      std::ranges::all_of(result.elements, [](const Expectation& element) {
        return element.kind < Expectation::Kind::Bounded;
      });
  const bool is_plain_cast = only_moves_data && can_cast(result.dtype, dtype) && !outputs.check;
  if (!is_wider && !is_plain_cast) {
    excuse_values(result, outputs, Exemption::DestinationDType);
  }
  for (Expectation& element : result.elements) {
    if (only_moves_data || is_integral(dtype)) break;
    // It may have been rounded, or have overflowed, only in the narrower dtype. Complex
    // arithmetic spreads a NaN to both parts.
    const Complex value{element.value.real, element.value.imag};
    if (std::isinf(modulus(value)) || (is_complex(dtype) && !is_finite(value))) {
      element = expect(unspecified(dtype, Exemption::DestinationDType));
    } else if (element.kind < Expectation::Kind::Bounded && is_finite(value)) {
      element = expect(rounded(result.dtype, value, 0, 1));
    }
  }
  outputs.may_reject = Exemption::DestinationDType;
  cast_elements(result, dtype);
}

void fit_dtype(const Binding& binding, const Tensor& destination, ExpectedTensor& result,
               Outputs& outputs) {
  if (result.dtype == destination.dtype) return;
  const Writes writes = binding.definition->writes;
  if (!is_pointwise(writes)) {
    cast_whole(*binding.definition, destination.dtype, result, outputs);
    return;
  }
  require(can_cast(result.dtype, destination.dtype),
          "the result cannot be cast to the destination's dtype");
  if (writes != Writes::Arithmetic || !binding.is_in_place) {
    outputs.may_reject = Exemption::DestinationDType;
  }
  cast_elements(result, destination.dtype);
}

/// These fill an `out` of as many elements in whatever shape it has, as PyTorch's test_arange and
/// test_linspace pin it.
bool fills_any_shape(std::string_view name) {
  return name == "arange" || name == "range" || name == "linspace" || name == "logspace" ||
         name == "fft_fftfreq" || name == "fft_rfftfreq";
}

void fit_shape(const Binding& binding, const Tensor& destination, ExpectedTensor& result,
               Outputs& outputs) {
  // An auxiliary output may have any shape, so its `out` may always need resizing.
  if (result.shape == destination.shape && !result.is_auxiliary) return;
  require(!binding.is_in_place, "an in-place call would change the shape of self");
  if (fills_any_shape(binding.definition->name) && destination.numel() == numel(result.shape)) {
    result.shape = destination.shape;
    outputs.may_reject = Exemption::OutResize;
    return;
  }
  if (binding.definition->writes == Writes::Fitted && destination.numel() > 0) {
    leave_unspecified(Exemption::OutResize);
  }
  if (destination.numel() > 0) {
    outputs.may_reject = Exemption::OutResize;
  } else if (!destination.resizable && !result.elements.empty()) {
    outputs.may_reject = Exemption::BorrowedStorage;
  }
}

/// ATen has checks for this. Those of the 2-D forms went when they learned channels-last.
bool needs_contiguous_out(std::string_view name, Release release) {
  const bool is_2d =
      name == "max_unpool2d" || name == "avg_pool2d" || name == "avg_pool2d_backward";
  return name == "max_unpool3d" || (is_2d && release < Release{1, 11, 0});
}

void fit_memory(const Binding& binding, std::span<const Value> arguments, const Tensor& destination,
                ExpectedTensor& result, Outputs& outputs) {
  if (overlaps_itself(destination)) excuse_values(result, outputs, Exemption::OverlappingWrite);
  if (!changes_an_argument(binding, arguments, destination, result.shape)) return;
  // Resizing may move or clear the other argument, whose values may decide the shape.
  if (result.shape != destination.shape) leave_unspecified(Exemption::OverlappingWrite);
  for (ExpectedTensor& each : outputs.tensors) {
    excuse_values(each, outputs, Exemption::OverlappingWrite);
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
      if (tensor != nullptr && changes_an_argument(binding, arguments, *tensor, tensor->shape)) {
        return true;
      }
    }
  }
  return false;
}

void write_to_destinations(const Binding& binding, std::span<const Value> arguments,
                           Release release, Outputs& outputs) {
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
      if ((writes == Writes::Contiguous ||
           needs_contiguous_out(binding.definition->name, release)) &&
          !is_contiguous(destination->shape, destination->strides)) {
        outputs.may_reject = Exemption::DeliberateCheck;
      }
      fit_shape(binding, *destination, *result, outputs);
      fit_dtype(binding, *destination, *result, outputs);
      fit_memory(binding, arguments, *destination, *result++, outputs);
    }
  }
}

}  // namespace atenfuzz::reference
