#include "harness/generate/skipped.hpp"

#include <algorithm>

#include "harness/generate/vocabulary.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr std::pair<Trait, std::string_view> kSkipped[] = {
    {Trait::DoesInputOutput, "it prints, or reads and writes files"},
    {Trait::NeedsOtherBackend, "it needs another backend"},
    {Trait::TakesPointer, "its packed weights are a pointer, which a case cannot hold"},
    {Trait::NeedsMode, "it needs inference mode, a vmap level or a distributed autograd context"},
};

/// A generated `out=` form has a kernel of its own, which only calls the functional form.
bool wraps_a_missing_kernel(const Schema& schema, const Catalog& catalog) {
  const auto forms = catalog.overloads(schema, schema.name);
  const auto can_run = [](const Schema* form) { return form->has_kernel && !form->has_out(); };
  return schema.has_out() && std::ranges::count(forms, false, &Schema::has_out) > 0 &&
         std::ranges::none_of(forms, can_run);
}

bool is_string_method(const Schema& schema) {
  return schema.is_aten() && !schema.parameters.empty() &&
         schema.parameters.front().name == "self" &&
         schema.parameters.front().type.kind == Type::Kind::String;
}

}  // namespace

std::optional<std::string> why_skipped(const Schema& schema, const Catalog& catalog,
                                       bool makes_special_tensors) {
  if (is_for_special_tensors(schema) && !makes_special_tensors)
    return "it takes only sparse, quantized or nested tensors";
  if (!is_for_special_tensors(schema) &&
      (!schema.has_kernel || wraps_a_missing_kernel(schema, catalog))) {
    return "it has no kernel on this device";
  }
  if (is_string_method(schema)) return "it is one of TorchScript's string methods";
  for (const Parameter& parameter : schema.parameters) {
    if (parameter.type.kind == Type::Kind::Other && !parameter.type.optional &&
        !parameter.default_value) {
      return "a case cannot hold its argument of type " + parameter.type.text;
    }
    if (schema.is_aten() && holds_dim_names(parameter) && !parameter.type.optional) {
      return "it needs named dims";
    }
  }
  for (const auto& [trait, reason] : kSkipped) {
    if (schema.is(trait)) return std::string(reason);
  }
  return std::nullopt;
}

std::vector<const Schema*> testable(std::vector<const Schema*> overloads, const Catalog& catalog,
                                    bool makes_special_tensors) {
  const Schema& first = *overloads.front();
  std::erase_if(overloads, [&](const Schema* schema) {
    return why_skipped(*schema, catalog, makes_special_tensors).has_value();
  });
  if (overloads.empty()) {
    throw Error("no case was run: {} is left out, since {}", first.op,
                why_skipped(first, catalog, makes_special_tensors).value_or(""));
  }
  return overloads;
}

}  // namespace atenfuzz
