#include "harness/execute/libtorch/results.hpp"

#include <algorithm>
#include <cstring>

#include "harness/case/storage.hpp"
#include "harness/execute/libtorch/failure.hpp"

namespace atenfuzz {
namespace {

using Tag = adapter::Value::Tag;

/// An expanded view can have any number of elements in a few bytes.
constexpr std::int64_t kMaxReadBytes = std::int64_t{16} << 20;

Value read_scalar(const adapter::Value& value) {
  switch (value.tag) {
    case Tag::Bool: return value.integer != 0;
    case Tag::Int: return value.integer;
    case Tag::Float: return value.real;
    case Tag::Complex: return Complex{value.real, value.imag};
    case Tag::String:
    case Tag::Opaque: return std::string(value.text, value.integer);
    default: return None{};
  }
}

bool fits_storage(const adapter::Tensor& tensor, DType dtype) {
  const Sizes shape(tensor.shape, tensor.rank);
  const Sizes strides(tensor.strides, tensor.rank);
  const auto is_negative = [](std::int64_t value) { return value < 0; };
  if (std::ranges::any_of(shape, is_negative)) return false;
  if (reference::numel(shape) == 0) return true;
  return tensor.storage != nullptr && tensor.offset >= 0 &&
         std::ranges::none_of(strides, is_negative) &&
         storage_bytes(dtype, shape, strides, tensor.offset) <= tensor.storage_bytes;
}

class ObservationReader {
 public:
  ObservationReader(Observation& outcome, const DTypeCodes& codes)
      : outcome_(outcome), codes_(codes) {}

  /// `place` names the value if it turns out to be damaged.
  Value read(const adapter::Value& value, std::string_view place) {
    if (value.tag != Tag::Tensor) return read_scalar(value);
    const adapter::Tensor& view = value.tensor;
    const auto dtype = codes_.dtype(view.dtype);
    if (!dtype) return std::string("a tensor of another dtype");
    if (!fits_storage(view, *dtype)) {
      outcome_.damage = {Damage::Symptom::ShapeExceedsStorage, std::string(place)};
      return std::string("a tensor that does not fit its storage");
    }
    const Sizes shape(view.shape, view.rank);
    const Sizes strides(view.strides, view.rank);
    if (reference::numel(shape) > kMaxReadBytes / item_size(*dtype)) {
      return std::string("a tensor too large to read");
    }
    Tensor tensor{.dtype = *dtype,
                  .shape = {shape.begin(), shape.end()},
                  .offset = view.offset,
                  .requires_grad = view.requires_grad,
                  .conj = view.conj,
                  .neg = view.neg};
    if (!reference::is_contiguous(shape, strides)) {
      tensor.strides.emplace(strides.begin(), strides.end());
    }
    read_from_storage(tensor, static_cast<const std::byte*>(view.storage));
    tensor.strides.reset();
    tensor.offset = 0;
    tensor.conj = tensor.neg = false;
    return tensor;
  }

  void check_unchanged(const adapter::Value& value, const Tensor& given, std::string_view place) {
    const adapter::Tensor& view = value.tensor;
    const bool is_dense = value.tag == Tag::Tensor && given.has_plain_layout() &&
                          view.offset == 0 && view.storage_bytes == std::ssize(given.data);
    if (is_dense && std::ranges::equal(Sizes(view.shape, view.rank), given.shape) &&
        (given.data.empty() ||
         std::memcmp(view.storage, given.data.data(), given.data.size()) == 0)) {
      return;
    }
    const Value after = read(value, place);
    const auto* now = after.get_if<Tensor>();
    if (now != nullptr && (now->shape != given.shape || now->data != given.data)) {
      outcome_.damage = {Damage::Symptom::WritesReadOnly, std::string(place)};
      outcome_.rewritten.emplace(place, *now);
    }
  }

 private:
  Observation& outcome_;
  const DTypeCodes& codes_;
};

}  // namespace

Observation read_observation(const adapter::Result& result, const Schema& schema,
                             std::span<const Arguments::Source> sources, const DTypeCodes& codes) {
  Observation outcome;
  outcome.warnings.assign(result.warnings, result.warnings + result.warning_count);
  if (result.error.type != nullptr) {
    outcome.failure = classify_failure(result.error.type, result.error.message);
    outcome.spoils_process = spoils_process(*outcome.failure);
  }

  ObservationReader reader(outcome, codes);
  const bool shares_storage = std::ranges::any_of(sources, [](const Arguments::Source& source) {
    return source.tensor != nullptr && !source.tensor->alias.empty();
  });
  for (std::size_t i = 0; i < result.tensors.size; ++i) {
    const auto& [parameter, given] = sources[i];
    if (parameter->written) {
      Value after = reader.read(result.tensors.data[i], parameter->name);
      if (outcome.accepted()) outcome.outputs.push_back(std::move(after));
    } else if (given != nullptr && !(shares_storage && schema.writes())) {
      reader.check_unchanged(result.tensors.data[i], *given, parameter->name);
    }
  }
  if (!outcome.accepted()) return outcome;

  const adapter::Value* next = result.returns.data;
  for (const Parameter& returned : schema.returns) {
    for (std::int64_t left = 1; left > 0; --left, ++next) {
      if (next->tag == Tag::List) {
        left += next->integer;
      } else if (!returned.written) {
        outcome.outputs.push_back(reader.read(*next, kTheResult));
      }
    }
  }
  return outcome;
}

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Observation& outcome) {
  Backward& backward = outcome.backward.emplace();
  if (result.backward_error.type != nullptr) {
    backward.failure = classify_failure(result.backward_error.type, result.backward_error.message);
    outcome.spoils_process = spoils_process(*backward.failure);
  }
  ObservationReader reader(outcome, codes);
  for (const adapter::Value& gradient : std::span(result.gradients.data, result.gradients.size)) {
    backward.gradients.push_back(reader.read(gradient, kAGradient));
  }
}

}  // namespace atenfuzz
