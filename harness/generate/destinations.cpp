#include "harness/generate/destinations.hpp"

#include <algorithm>

#include "harness/case/forms.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// What the call returns, without the arguments that it writes.
List returned_by(const Call& call, const Draft& draft) {
  List outputs = draft.context.probe(call).outputs;
  std::size_t written = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.schema->parameters[i].written) written += tensors_in(call.args[i]).size();
  }
  outputs.erase(outputs.begin(), outputs.begin() + std::min(written, outputs.size()));
  return outputs;
}

/// Outcomes are flat, so the lists that a call returns are taken to be of one length.
std::size_t list_length(const Schema& functional, std::size_t returned) {
  const std::size_t lists =
      std::ranges::count_if(functional.returns, [](const Parameter& p) { return p.type.list; });
  const std::size_t singles = functional.returns.size() - lists;
  return lists == 0 || returned < singles ? 0 : (returned - singles) / lists;
}

}  // namespace

void set_destinations(Call& call, const Schema* functional, Draft& draft) {
  const Schema& schema = *call.schema;
  // A factory takes its dtype from its destination.
  if (tensors_in(call.args).empty()) {
    call.args.back() = Tensor::zeros(draft.theme.dtype, {0});
  }
  const List returned =
      functional != nullptr ? returned_by(as_functional(call, *functional), draft) : List{};
  const bool to_be_resized = draft.rng.one_in(3);

  std::size_t next = 0;
  const auto destination = [&](const Parameter& parameter) {
    const Tensor* like = next < returned.size() ? returned[next++].get_if<Tensor>() : nullptr;
    if (like == nullptr) {
      return Tensor::zeros(contains_any(parameter.name, {"ind"}) ? DType::Int64 : draft.theme.dtype,
                           {0});
    }
    const bool is_empty = to_be_resized || like->numel() > draft.context.max_elements;
    return draft.tensor(is_empty ? Shape{0} : like->shape, like->dtype, Elements::Unit);
  };
  for (std::size_t i = 0; i < schema.parameters.size(); ++i) {
    const Parameter& parameter = schema.parameters[i];
    if (!parameter.is_out()) continue;
    List tensors(!parameter.type.list ? 1
                 : returned.empty()   ? tensors_in(call.args.front()).size()
                                      : list_length(*functional, returned.size()));
    for (Value& tensor : tensors) tensor = destination(parameter);
    call.args[i] = parameter.type.list ? Value(std::move(tensors)) : std::move(tensors.front());
  }
}

}  // namespace atenfuzz
