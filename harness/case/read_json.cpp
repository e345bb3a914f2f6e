#include "harness/case/read_json.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/case/program.hpp"
#include "harness/case/storage.hpp"
#include "harness/case/stored_case.hpp"

namespace atenfuzz {
namespace {

using Kind = Type::Kind;

constexpr std::int64_t kMaxReservedBytes = std::int64_t{1} << 40;

constexpr std::pair<std::string_view, DType> kDTypeAliases[] = {
    {"half", DType::Float16},    {"float", DType::Float32},    {"double", DType::Float64},
    {"short", DType::Int16},     {"int", DType::Int32},        {"long", DType::Int64},
    {"chalf", DType::Complex32}, {"cfloat", DType::Complex64}, {"cdouble", DType::Complex128},
};

/// The position in `names` of what the field holds, whatever its case and `torch.` prefix.
std::size_t read_name(const Field& field, std::span<const std::string_view> names,
                      std::string_view what) {
  std::string typed = lower_case(field.text());
  if (typed.starts_with("torch.")) typed.erase(0, typed.find('.') + 1);
  const auto found = std::ranges::find(names, typed);
  if (found == names.end()) {
    field.fail(
        fmt::format("unknown {} '{:.80}'{}", what, field.text(), did_you_mean(typed, names)));
  }
  return found - names.begin();
}

Complex read_complex(const Field& field) {
  if (!field.json().is_array()) return {field.real(), 0};
  if (field.length() != 2) field.fail_expected("a complex number as [re, im]");
  return {field.item(0).real(), field.item(1).real()};
}

Value read_scalar(const Field& field) {
  if (field.json().is_boolean()) return field.boolean();
  if (field.json().is_number_integer()) return field.integer();
  if (field.json().is_array()) return read_complex(field);
  return field.real();
}

std::int64_t read_size(const Field& field) {
  if (field.integer() < 0) field.fail_expected("zero or more");
  return field.integer();
}

bool read_flag(const Field& field, std::string_view name) {
  const auto flag = field.find(name);
  return flag && flag->boolean();
}

void read_layout(const Field& field, Tensor& tensor) {
  if (const auto strides = field.find("strides")) {
    tensor.strides = read_sizes(*strides);
    if (tensor.strides->size() != tensor.shape.size()) {
      strides->fail_expected(fmt::format("one stride for each of {} dimensions", tensor.rank()));
    }
  }
  if (const auto offset = field.find("offset")) tensor.offset = read_size(*offset);
  if (const auto origin = field.find("origin")) {
    constexpr std::array<std::string_view, 2> kOrigins = {"torch", "numpy"};
    tensor.origin = static_cast<Origin>(read_name(*origin, kOrigins, "origin"));
    if (tensor.origin == Origin::NumPy && !numpy_has(tensor.dtype)) {
      origin->fail(fmt::format("NumPy has no {}", name(tensor.dtype)));
    }
  }
  if (const auto alias = field.find("alias")) tensor.alias = alias->text();
  tensor.conj = read_flag(field, "conj");
  tensor.neg = read_flag(field, "neg");
  tensor.requires_grad = read_flag(field, "requires_grad");
  if (tensor.conj && !is_complex(tensor.dtype)) field.fail("'conj' needs a complex dtype");
  if (tensor.requires_grad && is_integral(tensor.dtype)) {
    field.fail("'requires_grad' needs a floating or complex dtype");
  }
}

/// The values are part of the format: they are the same on every machine and in every version.
void fill_uniformly(Tensor& tensor, const Field& range) {
  if (range.length() != 2 || range.item(0).number() > range.item(1).number())
    range.fail_expected("the least and the greatest value");
  const DType dtype = tensor.dtype;
  const double low = real_part(dtype, read_element(range.item(0), dtype));
  const double high = real_part(dtype, read_element(range.item(1), dtype));
  std::mt19937 bits(static_cast<std::uint32_t>(tensor.numel()));  // which C++ defines exactly
  const auto draw = [&] {
    const double share = std::ldexp(static_cast<double>(bits()), -32);
    return is_integral(dtype) ? std::min(high, std::floor(low + (share * (high - low + 1))))
                              : ((1 - share) * low) + (share * high);
  };
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) {
    Number number = number_of(dtype, draw());
    if (is_complex(dtype)) number.imag = draw();
    tensor.set(i, number);
  }
}

class ArgumentReader {
 public:
  /// Its references are to the inputs and the calls that `program` has by then.
  explicit ArgumentReader(const Case& program) : program_(program) {}

  TensorRef read_reference(const Field& field) const {
    if (const auto input = field.find("input")) {
      field.allow_only({"input"});
      const auto found = std::ranges::find(program_.inputs, input->text(), &Input::name);
      if (found != program_.inputs.end())
        return {.index = static_cast<std::int32_t>(found - program_.inputs.begin())};
      std::vector<std::string_view> names;
      std::ranges::transform(program_.inputs, std::back_inserter(names), &Input::name);
      input->fail(fmt::format("there is no input '{:.80}'{}", input->text(),
                              did_you_mean(input->text(), names)));
    }
    field.allow_only({"result", "output"});
    const std::int64_t call = field["result"].integer();
    if (call < 0 || call >= std::ssize(program_.calls))
      field["result"].fail_expected("the position of an earlier call, counting from 0");
    const Schema& schema = *program_.calls[call].schema;
    const auto output = field.find("output");
    const auto index = output ? read_as<std::uint16_t>(*output) : 0U;
    const bool has_list =
        std::ranges::any_of(schema.returns, [](const Parameter& it) { return it.type.list; });
    if (!has_list &&
        (index >= schema.returns.size() || schema.returns[index].type.kind != Kind::Tensor)) {
      field.fail(fmt::format("output {} of call {} is no tensor in {}", index, call, schema.text));
    }
    return {static_cast<std::int32_t>(call), static_cast<std::int32_t>(index)};
  }
  Value read(const Field& field, const Type& type) {
    if (field.json().is_null() && type.optional) return None{};
    if (!type.list) return read_item(field, type);
    // Python takes one integer for an `int[N]`.
    if (type.length > 0 && type.kind == Kind::Int && field.json().is_number()) {
      return List(type.length, field.integer());
    }
    spend(field, static_cast<std::int64_t>(field.length() * sizeof(Value)));
    List items;
    for (std::size_t i = 0; i < field.length(); ++i) {
      const Field item = field.item(i);
      items.push_back(type.optional_items && item.json().is_null() ? None{}
                                                                   : read_item(item, type));
    }
    return items;
  }

  Tensor read_tensor(const Field& field) {
    field.allow_only({"dtype", "shape", "data", "uniform", "strides", "offset", "origin",
                      "requires_grad", "conj", "neg", "alias"});
    Tensor tensor{.dtype = read_dtype(field["dtype"]), .shape = read_sizes(field["shape"])};
    if (is_quantized(tensor.dtype))
      field["dtype"].fail(
          "a quantized tensor is the result of a call, such as quantize_per_tensor");
    if (tensor.numel() > kMaxElements) {
      field["shape"].fail(
          fmt::format("the tensor is over the limit of 2^24 ({}) elements", kMaxElements));
    }
    read_layout(field, tensor);
    const std::int64_t bytes = tensor.numel() * item_size(tensor.dtype);
    if (has_huge_gaps(tensor)) reserve(field, storage_bytes(tensor));
    spend(field, has_huge_gaps(tensor) ? bytes : std::max(bytes, storage_bytes(tensor)));
    tensor.data.resize(bytes);
    if (const auto range = field.find("uniform")) {
      if (field.find("data")) range->fail("a tensor has either 'data' or 'uniform'");
      fill_uniformly(tensor, *range);
    }
    if (const auto data = field.find("data")) {
      if (std::cmp_not_equal(data->length(), tensor.numel())) {
        data->fail(fmt::format("the shape needs a flat list of {}, found {}",
                               counted(tensor.numel(), "value"), data->length()));
      }
      for (std::size_t i = 0; i < data->length(); ++i) {
        tensor.set(static_cast<std::int64_t>(i), read_element(data->item(i), tensor.dtype));
      }
    }
    return tensor;
  }

 private:
  Value read_item(const Field& field, const Type& type) {
    switch (type.kind) {
      case Kind::Tensor: return read_operand(field);
      case Kind::Scalar: return read_scalar(field);
      case Kind::Int:
      case Kind::Generator: return field.integer();
      case Kind::Float: return field.real();
      case Kind::Bool: return field.boolean();
      case Kind::String:
      case Kind::Device: return field.text();
      case Kind::DType: return read_dtype(field);
      case Kind::Layout: return std::string(kLayouts.at(read_name(field, kLayouts, "layout")));
      case Kind::MemoryFormat:
        return std::string(kMemoryFormats.at(read_name(field, kMemoryFormats, "memory format")));
      case Kind::Other: break;
    }
    field.fail(fmt::format("a case cannot hold a value of type {}", type.text));
  }

  Value read_operand(const Field& field) {
    if (field.json().contains("input") || field.json().contains("result"))
      return read_reference(field);
    if (field.json().is_object()) return read_tensor(field);
    // A list here is more likely a tensor's values than the complex number [re, im].
    if (field.json().is_null() || (field.json().is_array() && field.length() != 2)) {
      field.fail_expected(R"(a tensor, such as {"dtype": "float32", "shape": [2]})");
    }
    return read_scalar(field);
  }

  void reserve(const Field& field, std::int64_t bytes) {
    reservable_ -= bytes;
    if (reservable_ >= 0) return;
    field.fail(fmt::format("the case's storage is over the limit of {} GiB, gaps included",
                           kMaxReservedBytes >> 30));
  }

  /// A few bytes can ask for many large tensors of zeros, so their sum has a limit too.
  void spend(const Field& field, std::int64_t bytes) {
    bytes_left_ -= bytes;
    if (bytes_left_ >= 0) return;
    field.fail(fmt::format("the case's storage is over the limit of {} MiB", kMaxCaseBytes >> 20));
  }

  const Case& program_;
  std::int64_t bytes_left_ = kMaxCaseBytes;
  std::int64_t reservable_ = kMaxReservedBytes;
};

Call read_call(const Field& stored, const Catalog& catalog, ArgumentReader& reader) {
  const Field op = stored["op"];
  Call call{catalog.find(op.text())};
  if (call.schema == nullptr)
    op.fail(fmt::format("unknown operator '{:.120}'{}", op.text(), catalog.suggestion(op.text())));
  if (stored.find("kwargs")) stored["kwargs"].fail("keyword arguments go in 'args' too");
  const Field args = stored["args"];
  std::vector<std::string_view> names;
  std::ranges::transform(call.schema->parameters, std::back_inserter(names), &Parameter::name);
  args.allow_only(names);
  for (const Parameter& parameter : call.schema->parameters) {
    if (args.json().contains(parameter.name)) {
      call.args.push_back(reader.read(args[parameter.name], parameter.type));
    } else if (parameter.default_value) {
      call.args.push_back(*parameter.default_value);
    } else {
      args.fail(fmt::format("'{}' is missing, and has no default in {}", parameter.name,
                            call.schema->text));
    }
  }
  return call;
}

void settle_aliases(Case& test_case, const Field& place) {
  if (!has_valid_aliases(test_case)) {
    place.fail(
        "an 'alias' must name a tensor argument or an input that has its own storage, with no huge "
        "gaps, and fit inside it");
  }
  const Case as_written = has_alias(test_case) ? test_case : Case{};
  settle_shared_storage(test_case);
  const auto written = tensors_in(as_written);
  const auto settled = tensors_in(test_case);
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (written[i]->is_alias() && !written[i]->is_zeros() && written[i]->data != settled[i]->data) {
      place.fail(fmt::format("a view of '{}' has 'data' that differs from what it shows there",
                             written[i]->alias));
    }
  }
}

}  // namespace

DType read_dtype(const Field& field) {
  static const auto names = [] {
    std::vector<std::string_view> all;
    all.reserve(reference::kDTypeCount + std::size(kDTypeAliases));
    for (const DType dtype : reference::kAllDTypes) all.push_back(name(dtype));
    for (const auto& alias : kDTypeAliases) all.push_back(alias.first);
    return all;
  }();
  const std::size_t index = read_name(field, names, "dtype");
  return index < reference::kDTypeCount ? static_cast<DType>(index)
                                        : kDTypeAliases[index - reference::kDTypeCount].second;
}

Shape read_sizes(const Field& field) {
  if (field.length() > kMaxRank) {
    field.fail(fmt::format("{} dimensions are over the limit of {}", field.length(), kMaxRank));
  }
  Shape sizes(field.length());
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = read_size(field.item(i));
  return sizes;
}

Number read_element(const Field& field, DType dtype) {
  const Json& json = field.json();
  if (is_complex(dtype)) {
    const Complex value = read_complex(field);
    return {.real = value.real, .imag = value.imag};
  }
  if (is_floating(dtype)) return {.real = field.real()};
  if (json.is_boolean()) return {.integer = field.boolean() ? 1 : 0};
  if (dtype == DType::UInt64 && json.is_number_unsigned()) {
    return {.integer = static_cast<std::int64_t>(json.get<std::uint64_t>())};
  }
  const bool is_whole_float = json.is_number_float() && std::fabs(field.number()) < 0x1p53 &&
                              field.number() == std::trunc(field.number());
  const auto value = is_whole_float ? static_cast<std::int64_t>(field.number()) : field.integer();
  const auto [lowest, highest] = integer_range(dtype);
  if (value < lowest || value > highest || (dtype == DType::UInt64 && value < 0)) {
    field.fail(fmt::format("{} does not fit in {}", value, name(dtype)));
  }
  return {.integer = value};
}

Value read_value(const Field& field, const Type& type) {
  return ArgumentReader(Case()).read(field, type);
}

Value read_output_value(const Field& field) {
  const bool is_words =
      field.json().is_string() && !is_one_of(field.text(), {"nan", "inf", "-inf"});
  return is_words ? field.text() : read_value(field, Type::parse("Tensor?"));
}

Field case_in(const Field& document) {
  if (const auto wrapped = document.find("case")) return *wrapped;
  return document;
}

std::optional<std::string> missing_operator(const Field& stored, const Catalog& catalog) {
  std::optional<std::string> missing;
  for_each_stored_call(stored, [&](const Field& call) {
    if (!missing && catalog.find(call["op"].text()) == nullptr) missing = call["op"].text();
  });
  return missing;
}

namespace {

Case read_members(const Field& stored, const Catalog& catalog) {
  Case test_case;
  ArgumentReader reader(test_case);
  if (const auto inputs = stored.find("inputs")) {
    inputs->require_object();
    for (const auto& input : inputs->json().items()) {
      test_case.inputs.push_back({input.key(), reader.read_tensor((*inputs)[input.key()])});
    }
  }
  for_each_stored_call(stored, [&](const Field& call) {
    test_case.calls.push_back(read_call(call, catalog, reader));
  });
  if (const auto typo = stored.find("return")) typo->fail("did you mean 'returns'?");
  const auto returns = stored.find("returns");
  for (std::size_t i = 0; returns && i < returns->length(); ++i) {
    test_case.returns.push_back(reader.read_reference(returns->item(i)));
  }
  return test_case;
}

Case with_aliases_settled(Case test_case, const Field& stored) {
  settle_aliases(test_case, stored.find("args").value_or(stored));
  return test_case;
}

}  // namespace

Case read_case(const Field& stored, const Catalog& catalog) {
  return with_aliases_settled(normalized(read_members(stored, catalog)), stored);
}

Case read_case_as_written(const Field& stored, const Catalog& catalog) {
  return with_aliases_settled(read_members(stored, catalog), stored);
}

}  // namespace atenfuzz
