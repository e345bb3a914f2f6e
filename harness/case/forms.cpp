#include "harness/case/forms.hpp"

#include <algorithm>

namespace atenfuzz {
namespace {

/// A factory's `out=` form leaves these to its destination.
bool is_implied_by_out(const Parameter& parameter) {
  const Type::Kind kind = parameter.type.kind;
  return parameter.keyword_only && parameter.default_value &&
         (kind == Type::Kind::DType || kind == Type::Kind::Layout || kind == Type::Kind::Device ||
          parameter.name == "pin_memory");
}

/// Calls `take(position in form)` for each of the functional parameters that the form has too, and
/// `imply(parameter)` for the others. False if the two do not correspond.
template <class Take, class Imply>
bool align(const Schema& form, const Schema& functional, Take take, Imply imply) {
  const std::size_t count = std::ranges::count(form.parameters, false, &Parameter::is_out);
  std::size_t next = 0;
  for (const Parameter& parameter : functional.parameters) {
    if (next < count && form.parameters[next].type.text == parameter.type.text &&
        !form.parameters[next].is_out()) {
      take(next++);
    } else if (form.has_out() && is_implied_by_out(parameter)) {
      imply(parameter);
    } else {
      return false;
    }
  }
  return next == count;
}

}  // namespace

const Schema* functional_form(const Schema& schema, const Catalog& catalog) {
  if (!schema.writes()) return nullptr;
  const std::string stem = out_of_place_name(schema.name);
  for (const std::string& name : {stem + "_functional", stem}) {
    for (const Schema* other : catalog.overloads(schema, name)) {
      if (other != &schema && other->has_kernel && !other->has_out() &&
          align(schema, *other, [](std::size_t) {}, [](const Parameter&) {})) {
        return other;
      }
    }
  }
  return nullptr;
}

Call as_functional(const Call& form, const Schema& functional) {
  const auto* out = form.args.back().get_if<Tensor>();
  Call call{&functional};
  call.args.reserve(functional.parameters.size());
  align(
      *form.schema, functional,
      [&](std::size_t position) { call.args.push_back(form.args[position]); },
      [&](const Parameter& implied) {
        const bool from_out = implied.type.kind == Type::Kind::DType && out != nullptr;
        call.args.push_back(from_out ? Value(out->dtype) : *implied.default_value);
      });
  return call;
}

std::optional<Call> call_of_any(std::span<const Schema* const> overloads, const List& args) {
  for (const Schema* schema : overloads) {
    bool fits = schema->parameters.size() >= args.size();
    for (std::size_t i = 0; fits && i < schema->parameters.size(); ++i) {
      const Parameter& parameter = schema->parameters[i];
      fits = i < args.size() ? parameter.type.holds(args[i]) : parameter.default_value.has_value();
    }
    if (!fits) continue;
    Call call{schema, args};
    for (std::size_t i = args.size(); i < schema->parameters.size(); ++i) {
      call.args.push_back(*schema->parameters[i].default_value);
    }
    return call;
  }
  return std::nullopt;
}

}  // namespace atenfuzz
