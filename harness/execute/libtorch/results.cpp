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

bool has_new_strides(const adapter::Tensor& view) {
  std::int64_t dense = 1;
  for (std::int32_t dim = view.rank; dim-- > 0;) {
    if (view.strides[dim] != dense ||
        __builtin_mul_overflow(dense, std::max<std::int64_t>(view.shape[dim], 1), &dense))
      return false;
  }
  return true;
}

Placement placement_of(const adapter::Value& value) {
  const adapter::Tensor& view = value.tensor;
  if (value.tag != Tag::Tensor || view.form != adapter::Form::Strided)
    return {static_cast<Form>(view.form)};
  Placement placement{.storage = view.storage_number,
                      .storage_bytes = view.storage_bytes,
                      .is_borrowed = view.borrowed,
                      .offset = view.offset,
                      .conj = view.conj,
                      .neg = view.neg};
  if (!has_new_strides(view)) placement.strides.emplace(view.strides, view.strides + view.rank);
  return placement;
}

class ObservationReader {
 public:
  ObservationReader(Observation& observed, const DTypeCodes& codes)
      : observed_(observed), codes_(codes) {}

  /// `place` names the value if it turns out to be damaged.
  Value read(const adapter::Value& value, std::string_view place) {
    if (value.tag != Tag::Tensor) return read_scalar(value);
    const adapter::Tensor& view = value.tensor;
    const auto dtype = codes_.dtype(view.dtype);
    if (!dtype) return std::string("a tensor of another dtype");
    if (!fits_storage(view, *dtype)) {
      observed_.damage = {Damage::Symptom::ShapeExceedsStorage, std::string(place)};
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

  void add_output(const adapter::Value& value, std::string_view place) {
    Value read_value = read(value, place);
    if (!observed_.accepted()) return;
    observed_.outputs.push_back(std::move(read_value));
    observed_.placements.push_back(placement_of(value));
  }

  void check_unchanged(const adapter::Value& value, const Tensor& given, std::string_view place) {
    const adapter::Tensor& view = value.tensor;
    const bool is_dense = value.tag == Tag::Tensor && given.has_plain_layout() &&
                          view.offset == 0 && view.storage_bytes == std::ssize(given.data) &&
                          has_new_strides(view) && !view.conj && !view.neg;
    if (is_dense && std::ranges::equal(Sizes(view.shape, view.rank), given.shape) &&
        (given.data.empty() ||
         std::memcmp(view.storage, given.data.data(), given.data.size()) == 0)) {
      return;
    }
    const Value after = read(value, place);
    const auto* now = after.get_if<Tensor>();
    if (now != nullptr && (now->shape != given.shape || now->data != given.data)) {
      observed_.damage = {Damage::Symptom::WritesReadOnly, std::string(place)};
      observed_.rewritten.emplace(place, *now);
    }
  }

 private:
  Observation& observed_;
  const DTypeCodes& codes_;
};

/// Unlike an output, it keeps its layout.
Value read_inner_tensor(const adapter::Value& value, const DTypeCodes& codes) {
  Observation ignored;
  Value read = ObservationReader(ignored, codes).read(value, "");
  auto* tensor = read.get_if<Tensor>();
  if (tensor == nullptr) return read;
  const Placement placement = placement_of(value);
  const bool is_wrapped_number = placement.storage == Placement::kUnknown && tensor->rank() == 0;
  if (is_wrapped_number && tensor->dtype == DType::Int64) return tensor->at(0).integer;
  if (is_wrapped_number && tensor->dtype == DType::Float64) return tensor->at(0).real;
  tensor->strides = placement.strides;
  tensor->offset = placement.offset;
  tensor->conj = placement.conj;
  tensor->neg = placement.neg;
  if (placement.is_borrowed && numpy_has(tensor->dtype)) tensor->origin = Origin::NumPy;
  return read;
}

Value read_inner_argument(const adapter::Value*& next, const Parameter& parameter,
                          const DTypeCodes& codes) {
  const adapter::Value& value = *next++;
  const Type::Kind kind = parameter.type.kind;
  if (value.tag == Tag::List) {
    List items(value.integer);
    for (Value& item : items) item = read_inner_argument(next, parameter, codes);
    return items;
  }
  if (value.tag == Tag::Tensor) return read_inner_tensor(value, codes);
  if (kind == Type::Kind::Device || kind == Type::Kind::Generator) return None{};
  if (value.tag != Tag::Int) return read_scalar(value);
  const auto named = [&](std::span<const std::string_view> names) -> Value {
    if (value.integer < 0 || value.integer >= std::ssize(names)) return value.integer;
    return std::string(names[value.integer]);
  };
  if (kind == Type::Kind::Layout) return named(kLayouts);
  if (kind == Type::Kind::MemoryFormat) return named(kMemoryFormats);
  const auto dtype = kind == Type::Kind::DType ? codes.dtype(value.integer) : std::nullopt;
  return dtype ? Value(*dtype) : value.integer;
}

}  // namespace

void read_result(const adapter::Result& result, const Schema& schema,
                 std::span<const Arguments::Source> sources, const DTypeCodes& codes,
                 Observation& observed) {
  observed.warnings.assign(result.warnings, result.warnings + result.warning_count);
  if (result.error.type != nullptr) {
    observed.failure = classify_failure(result.error.type, result.error.message);
    observed.spoils_process = spoils_process(*observed.failure);
  }

  ObservationReader reader(observed, codes);
  const auto may_be_written = [&](const Arguments::Source& source) {
    if (!source.held) return source.tensor != nullptr && source.tensor->is_alias();
    // Sparse tensors share their indices and values in ways that their placements do not tell.
    const ObservedTensor* before = observed.before.find(*source.held);
    return before != nullptr && std::ranges::any_of(sources, [&](const Arguments::Source& other) {
             const ObservedTensor* written = other.held && other.parameter->written
                                                 ? observed.before.find(*other.held)
                                                 : nullptr;
             return written != nullptr && !source.parameter->written &&
                    written->placement.storage == before->placement.storage;
           });
  };
  const bool shares_storage = schema.writes() && std::ranges::any_of(sources, may_be_written);
  for (std::size_t i = 0; i < result.tensors.size; ++i) {
    const auto& [parameter, tensor, held] = sources[i];
    const ObservedTensor* before = held ? observed.before.find(*held) : nullptr;
    const Tensor* given = before != nullptr ? before->value.get_if<Tensor>() : tensor;
    if (parameter->written) {
      reader.add_output(result.tensors.data[i], parameter->name);
    } else if (given != nullptr && !shares_storage) {
      reader.check_unchanged(result.tensors.data[i], *given, parameter->name);
    }
  }
  if (!observed.accepted()) return;

  const adapter::Value* next = result.returns.data;
  for (const Parameter& returned : schema.returns) {
    for (std::int64_t left = 1; left > 0; --left, ++next) {
      if (next->tag == Tag::List) {
        left += next->integer;
      } else if (!returned.written) {
        reader.add_output(*next, kTheResult);
      }
    }
  }
}

Snapshot read_snapshot(adapter::Values held, std::span<const std::size_t> first_held,
                       const DTypeCodes& codes) {
  // A tensor that a call has damaged is among its outputs or its arguments too.
  Observation ignored;
  ObservationReader reader(ignored, codes);
  Snapshot snapshot;
  snapshot.rows.resize(first_held.size());
  for (std::size_t i = 0; i < held.size; ++i) {
    const auto row = std::ranges::upper_bound(first_held, i) - first_held.begin() - 1;
    snapshot.rows[row].push_back({reader.read(held.data[i], ""), placement_of(held.data[i])});
  }
  return snapshot;
}

std::optional<Call> read_inner_call(const Schema& schema, adapter::Values arguments,
                                    const DTypeCodes& codes) {
  Call call{&schema};
  const adapter::Value* next = arguments.data;
  for (const Parameter& parameter : schema.parameters) {
    if (next == arguments.data + arguments.size) return std::nullopt;
    call.args.push_back(read_inner_argument(next, parameter, codes));
    const Value& value = call.args.back();
    const bool is_number = value.is<std::int64_t>() || value.is<double>();
    if (parameter.type.kind == Type::Kind::Tensor && !is_number && !parameter.type.holds(value))
      return std::nullopt;
  }
  return call.is_sound() ? std::optional(std::move(call)) : std::nullopt;
}

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Observation& observed) {
  Backward& backward = observed.backward.emplace();
  if (result.backward_error.type != nullptr) {
    backward.failure = classify_failure(result.backward_error.type, result.backward_error.message);
    observed.spoils_process = spoils_process(*backward.failure);
  }
  ObservationReader reader(observed, codes);
  for (const adapter::Value& gradient : std::span(result.gradients.data, result.gradients.size)) {
    backward.gradients.push_back(reader.read(gradient, kAGradient));
  }
}

}  // namespace atenfuzz
