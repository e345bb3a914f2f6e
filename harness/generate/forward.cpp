#include "harness/generate/forward.hpp"

#include <algorithm>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

bool is_gradient(const Parameter& parameter) {
  return parameter.type.kind == Type::Kind::Tensor && parameter.name.starts_with("grad");
}

bool is_input_shape(const Parameter& parameter) {
  return is_one_of(parameter.name, {"input_size", "input_sizes", "self_sizes", "sizes"});
}

/// Backward operators often give the forward one's arguments other names.
const Value* forward_argument(const Case& forward, std::string_view name) {
  if (name.starts_with("saved_")) name.remove_prefix(name.find('_') + 1);
  if (const Value* same = forward.find(name)) return same;
  if (is_one_of(name, {"self", "input", "self_or_result"})) return &forward.args.front();
  return is_one_of(name, {"train", "update"}) ? forward.find("training") : nullptr;
}

}  // namespace

const Schema* forward_of(const Schema& backward, const Catalog& catalog) {
  const std::size_t suffix = backward.name.find("_backward");
  if (suffix == std::string::npos || suffix == 0) return nullptr;
  const std::string stem = backward.name.substr(0, suffix);
  const auto shared = [&](const Schema* forward) {
    return std::ranges::count_if(forward->parameters, [&](const Parameter& parameter) {
      const auto same = backward.find(parameter.name);
      return same && backward.parameters[*same].type.text == parameter.type.text;
    });
  };
  // The `_forward` form comes first: it also returns what the backward needs.
  for (const std::string& name : {stem + "_forward", stem, stem.substr(stem.starts_with('_') ? 1 : 0)}) {
    std::vector<const Schema*> overloads = catalog.overloads(backward, name);
    std::erase_if(overloads, [](const Schema* s) { return s->has_out() || s->parameters.empty(); });
    if (!overloads.empty()) return *std::ranges::max_element(overloads, {}, shared);
  }
  return nullptr;
}

void feed_from_forward(Draft& backward, const Case& forward) {
  const List outputs = backward.workshop.probe(forward).outputs;
  const Tensor* result = outputs.empty() ? nullptr : outputs.front().get_if<Tensor>();
  const Tensor* input = forward.args.front().get_if<Tensor>();
  std::size_t next_saved = outputs.size() > 1 ? 1 : 0;
  for (const Parameter& parameter : backward.schema.parameters) {
    const std::string& name = parameter.name;
    if (parameter.is_out()) continue;
    if (const Value* shared = forward_argument(forward, name)) {
      backward.set(name, *shared);
    } else if (input != nullptr && is_input_shape(parameter)) {
      backward.set(name, input->shape);
    } else if (input != nullptr && name == "input_dtype") {
      backward.set(name, input->dtype);
    } else if (result == nullptr) {
      continue;
    } else if (is_gradient(parameter)) {
      backward.set(name, backward.tensor(result->shape, result->dtype));
    } else if (is_one_of(name, {"output", "out", "result"})) {
      backward.set(name, *result);
    } else if (parameter.type.kind == Type::Kind::Tensor && next_saved < outputs.size()) {
      backward.set(name, outputs[next_saved++]);
    }
  }
}

}  // namespace atenfuzz
