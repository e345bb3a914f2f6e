#include "harness/generate/forward.hpp"

#include <algorithm>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

/// Backward operators whose names, less `_backward`, are not those of their forward ones.
constexpr Renaming kForwardNames[] = {

    {"cummaxmin", "cummax"},
    {"embedding_dense", "embedding"},
    {"embedding_sparse", "embedding"},
    {"infinitely_differentiable_gelu", "gelu"},
    {"value_selecting_reduction", "max"},
    {"_gather_sparse", "gather"},
    {"_weight_norm_differentiable", "_weight_norm_interface"},
};

/// What a backward operator calls an argument, and what the forward one may call it.
constexpr Renaming kArgumentNames[] = {
    {"dim", "dimension"},
    {"saved_g", "g"},
    {"saved_v", "v"},
    {"train", "training"},
};

std::string_view renamed(std::span<const Renaming> renamings, std::string_view name) {
  const auto found = std::ranges::find(renamings, name, &Renaming::first);
  return found != renamings.end() ? found->second : name;
}

bool is_gradient(const Schema& backward, const Parameter& parameter) {
  // Where `input` is the input, `self` is left to mean the gradient.
  if (parameter.name == "self") return backward.find("input").has_value();
  return parameter.type.kind == Type::Kind::Tensor && parameter.name.starts_with("grad");
}

const Value* forward_argument(const Call& forward, std::string_view name) {
  if (const Value* same = forward.find(name)) return same;
  if (is_one_of(name, {"self", "input", "self_or_result"})) return &forward.args.front();
  return forward.find(renamed(kArgumentNames, name));
}

/// A parameter such as `input_sizes` or `input_dtype` describes one of the forward's tensors.
std::optional<Value> description(const Call& forward, const Parameter& parameter) {
  const std::string& name = parameter.name;
  const std::string subject =
      is_one_of(name, {"sizes", "num_weights"}) ? "self" : name.substr(0, name.find('_'));
  const Value* argument = forward_argument(forward, subject);
  if (argument == nullptr || parameter.type.kind == Type::Kind::Tensor) return std::nullopt;
  const auto* tensor = argument->get_if<Tensor>();
  if (tensor == nullptr) return None{};
  if (name.ends_with("dtype")) return tensor->dtype;
  if (name == "num_weights") return size_at(tensor->shape, 0);
  const std::int64_t length = parameter.type.length;
  return list_of(
      Sizes(tensor->shape).last(length > 0 ? std::min(length, tensor->rank()) : tensor->rank()));
}

/// What the call returned, without the arguments that it wrote. A backward operator may take a
/// dtype that its forward one lacks, so float32 stands in for such a one.
List results_of(Call forward, const Draft& backward) {
  Observation outcome = backward.context.probe(forward);
  if (!outcome.accepted() && backward.theme.dtype != DType::Float32) {
    convert_tensors(forward.args, backward.theme.dtype, DType::Float32);
    outcome = backward.context.probe(forward);
    convert_tensors(outcome.outputs, DType::Float32, backward.theme.dtype);
  }
  List outputs = std::move(outcome.outputs);
  const auto written = std::ranges::count_if(forward.schema->parameters, &Parameter::written);
  outputs.erase(outputs.begin(), outputs.begin() + std::min(written, std::ssize(outputs)));
  return outputs;
}

}  // namespace

const Schema* forward_of(const Schema& backward, const Catalog& catalog) {
  const std::size_t suffix = backward.name.find("_backward");
  if (suffix == std::string::npos || suffix == 0) return nullptr;
  const std::string stem(renamed(kForwardNames, std::string_view(backward.name).substr(0, suffix)));
  const auto shared = [&](const Schema* forward) {
    return std::ranges::count_if(forward->parameters, [&](const Parameter& parameter) {
      const auto same = backward.find(parameter.name);
      return same && backward.parameters[*same].type.text == parameter.type.text;
    });
  };
  // The `_forward` form comes first: it also returns what the backward needs.
  for (const std::string& name :
       {stem + "_forward", stem, stem.substr(stem.starts_with('_') ? 1 : 0)}) {
    std::vector<const Schema*> overloads = catalog.overloads(backward, name);
    std::erase_if(overloads, [](const Schema* s) { return s->has_out() || s->parameters.empty(); });
    if (!overloads.empty()) return *std::ranges::max_element(overloads, {}, shared);
  }
  return nullptr;
}

void feed_from_forward(Draft& backward, const Call& forward) {
  const List results = results_of(forward, backward);
  const Tensor* result = results.empty() ? nullptr : results.front().get_if<Tensor>();
  std::size_t next_saved = results.size() > 1 ? 1 : 0;
  for (const Parameter& parameter : backward.schema.parameters) {
    const std::string& name = parameter.name;
    if (parameter.is_out()) continue;
    if (is_gradient(backward.schema, parameter)) {
      if (result != nullptr) backward.set(name, backward.tensor(result->shape, result->dtype));
    } else if (const Value* shared = forward_argument(forward, name)) {
      backward.set(name, *shared);
    } else if (const auto described = description(forward, parameter)) {
      backward.set(name, *described);
    } else if (result != nullptr &&
               is_one_of(name, {"output", "out", "result", "neg_log_likelihood"})) {
      backward.set(name, *result);
    } else if (parameter.type.kind == Type::Kind::Tensor && next_saved < results.size()) {
      backward.set(name, results[next_saved++]);
    }
  }
}

}  // namespace atenfuzz
