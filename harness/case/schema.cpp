#include "harness/case/schema.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/support/text.hpp"
#include "reference_impl/reference.hpp"

namespace atenfuzz {
namespace {

using Kind = Type::Kind;

constexpr std::pair<std::string_view, Kind> kKinds[] = {
    {"Tensor", Kind::Tensor},
    {"Scalar", Kind::Scalar},
    {"int", Kind::Int},
    {"float", Kind::Float},
    {"bool", Kind::Bool},
    {"str", Kind::String},
    {"ScalarType", Kind::DType},
    {"Layout", Kind::Layout},
    {"MemoryFormat", Kind::MemoryFormat},
    {"Device", Kind::Device},
    {"Generator", Kind::Generator},
};

bool strip(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool is_of_kind(const Value& value, Kind kind) {
  switch (kind) {
    case Kind::Tensor: return value.is<Tensor>() || value.is<TensorRef>();
    case Kind::Scalar:
      return value.is<bool>() || value.is<std::int64_t>() || value.is<double>() ||
             value.is<Complex>();
    case Kind::Int:
    case Kind::Generator: return value.is<std::int64_t>();
    case Kind::Float: return value.is<double>();
    case Kind::Bool: return value.is<bool>();
    case Kind::DType: return value.is<DType>();
    case Kind::Other: return false;
    default: return value.is<std::string>();
  }
}

}  // namespace

bool Type::holds(const Value& value) const {
  if (value.is<None>()) return optional;
  if (!list) return is_of_kind(value, kind);
  return value.is<List>() && std::ranges::all_of(value.as<List>(), [&](const Value& item) {
           return item.is<None>() ? optional_items : is_of_kind(item, kind);
         });
}

Type Type::parse(std::string_view text, int length) {
  Type type{.length = length, .text = std::string(text)};
  if (text.starts_with("Sym")) type.text = lower_case(text.substr(3));
  std::string_view element = type.text;
  type.optional = strip(element, "?");
  type.list = strip(element, "[]");
  type.optional_items = type.list && strip(element, "?");
  for (const auto& [name, kind] : kKinds) {
    if (name == element) type.kind = kind;
  }
  return type;
}

bool Parameter::has_default(const Value& value) const {
  if (default_value != value) return false;
  return !value.is<double>() ||
         std::signbit(value.as<double>()) == std::signbit(default_value->as<double>());
}

std::optional<std::size_t> Schema::find(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

std::string Schema::base_operator() const {
  return is_aten() ? reference::base_operator(name) : op.substr(0, op.find('.'));
}

bool Schema::writes() const { return std::ranges::any_of(parameters, &Parameter::written); }

bool Schema::returns_view() const {
  return std::ranges::any_of(returns,
                             [](const Parameter& it) { return it.is_aliased && !it.written; });
}

bool Schema::has_out() const { return std::ranges::any_of(parameters, &Parameter::is_out); }

std::string out_of_place_name(std::string_view name) {
  if (name.starts_with("__i") && name.ends_with("__")) return "__" + std::string(name.substr(3));
  if (!name.ends_with("__")) strip(name, "_");
  return std::string(name);
}

bool names_dims(const Parameter& parameter) {
  return parameter.type.kind == Kind::Int &&
         is_one_of(parameter.name, {"dim", "dims", "dim0", "dim1", "dim2", "start_dim", "end_dim",
                                    "axis", "axis0", "axis1", "source", "destination"});
}

}  // namespace atenfuzz
