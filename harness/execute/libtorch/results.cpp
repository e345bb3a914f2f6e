#include "harness/execute/libtorch/results.hpp"

#include <algorithm>
#include <cstring>

#include "harness/case/storage.hpp"
#include "harness/execute/libtorch/failure.hpp"
#include "harness/support/text.hpp"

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

// ---- Schemas

/// Before 1.13 a schema calls dtypes, layouts and memory formats integers.
std::string true_type(const Schema& schema, std::string_view name, std::string_view type) {
  if (!schema.is_aten()) return std::string(type);
  if (type != "int" && type != "int?") return std::string(type);
  const std::string optional(type.substr(3));
  if (name.ends_with("dtype") || name == "self_type" ||
      is_one_of(schema.name, {"can_cast", "promote_types"})) {
    return "ScalarType" + optional;
  }
  if (name == "layout") return "Layout" + optional;
  return (name == "memory_format" ? "MemoryFormat" : "int") + optional;
}

Value read_default(adapter::Values values, const Type& type, const DTypeCodes& codes) {
  const adapter::Value& first = *values.data;
  if (first.tag == Tag::List) {
    List items;
    std::transform(values.data + 1, values.data + values.size, std::back_inserter(items),
                   read_scalar);
    return items;
  }
  if (first.tag != Tag::Int) return read_scalar(first);
  switch (type.kind) {
    case Type::Kind::Float: return static_cast<double>(first.integer);
    case Type::Kind::DType: return codes.dtype(first.integer).value_or(DType::Float32);
    case Type::Kind::Layout: return std::string(kLayouts.at(first.integer));
    case Type::Kind::MemoryFormat: return std::string(kMemoryFormats.at(first.integer));
    default: return first.integer;
  }
}

/// Old releases have no tags, and not every random operator takes a generator.
bool is_random(const Schema& schema) {
  return schema.find("generator") || schema.find("dropout_p") || schema.find("dropout") ||
         contains_any(schema.name, {"rand", "dropout"});
}

// ---- Outcomes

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

class OutcomeReader {
 public:
  OutcomeReader(Observation& outcome, const DTypeCodes& codes) : outcome_(outcome), codes_(codes) {}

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

Schema read_schema(const adapter::Schema& described, const DTypeCodes& codes) {
  const std::string name = described.name;
  const std::string overload = described.overload;
  Schema schema{.op = overload.empty() ? name : name + '.' + overload,
                .name = name.substr(name.find("::") + 2),
                .text = described.text,
                .has_kernel = described.has_kernel};
  const std::span all(described.parameters, described.argument_count + described.return_count);
  for (const adapter::Parameter& given : all.first(described.argument_count)) {
    Parameter& parameter = schema.parameters.emplace_back(
        Parameter{.name = given.name,
                  .type = Type::parse(true_type(schema, given.name, given.type), given.length),
                  .keyword_only = given.keyword_only,
                  .written = given.written});
    if (given.default_value.size != 0) {
      parameter.default_value = read_default(given.default_value, parameter.type, codes);
    }
  }
  for (const adapter::Parameter& given : all.last(described.return_count)) {
    schema.returns.push_back(
        {.name = given.name, .type = Type::parse(given.type), .written = given.written});
  }
  // Old schemas of in-place operators on lists do not say that they write.
  const bool is_in_place = schema.is_aten() && out_of_place_name(schema.name) != schema.name;
  if (is_in_place && !schema.parameters.empty() &&
      schema.parameters.front().type.text == "Tensor[]") {
    schema.parameters.front().written = true;
  }
  schema.is_random = described.is_seeded || is_random(schema);
  return schema;
}

Observation read_outcome(const adapter::Result& result, const Schema& schema,
                         std::span<const Arguments::Source> sources, const DTypeCodes& codes) {
  Observation outcome;
  outcome.warnings.assign(result.warnings, result.warnings + result.warning_count);
  if (result.error.type != nullptr) {
    outcome.failure = classify_failure(result.error.type, result.error.message);
    outcome.spoils_process = spoils_process(*outcome.failure);
  }

  OutcomeReader reader(outcome, codes);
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
        outcome.outputs.push_back(reader.read(*next, "the result"));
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
  OutcomeReader reader(outcome, codes);
  for (const adapter::Value& gradient : std::span(result.gradients.data, result.gradients.size)) {
    backward.gradients.push_back(reader.read(gradient, "a gradient"));
  }
}

}  // namespace atenfuzz
