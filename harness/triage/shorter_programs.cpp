#include "harness/triage/shorter_programs.hpp"

#include <map>

#include "harness/case/last_call.hpp"
#include "harness/case/program.hpp"

namespace atenfuzz {
namespace {

/// The program without a call, whose results are inputs with the values and layouts that they had.
std::optional<Case> with_results_as_inputs(Case program, std::size_t position,
                                           const Snapshot& after) {
  std::map<TensorRef, TensorRef> inputs;
  const auto as_input = [&](TensorRef ref) -> std::optional<TensorRef> {
    const ObservedTensor* result = after.find(ref);
    if (result == nullptr || !result->value.is<Tensor>()) return std::nullopt;
    if (!inputs.contains(ref))
      inputs[ref] =
          add_input(program, laid_out(result->value.as<Tensor>(), result->placement), "x");
    return inputs[ref];
  };
  return remove_call(program, position, as_input) ? std::optional(std::move(program))
                                                  : std::nullopt;
}

/// The program without a call, whose first tensor takes the place of its results.
std::optional<Case> bypassing(Case program, std::size_t position) {
  std::optional<TensorRef> first;
  for_each<TensorRef>(program.calls[position], [&](TensorRef ref) { first = first.value_or(ref); });
  return remove_call(program, position, [&](TensorRef) { return first; })
             ? std::optional(std::move(program))
             : std::nullopt;
}

}  // namespace

std::vector<Case> shorter_programs(const Case& program, const Observe& observe) {
  std::vector<Case> shorter;
  if (!program.is_program()) return shorter;
  const auto add = [&](std::optional<Case> candidate) {
    if (candidate) shorter.push_back(std::move(*candidate));
  };
  // The last call may kill the worker, but what it is given is known from the calls before it.
  const auto state_after = [&](std::size_t count) {
    Case so_far = program;
    so_far.calls.resize(count);
    so_far.returns.clear();
    const auto observed = observe && count > 0 ? observe(so_far) : std::nullopt;
    return observed ? observed->after : Snapshot();
  };
  if (const auto last = last_call_of(program, {.before = state_after(program.calls.size() - 1)}))
    add(Case(last->call));
  for (std::size_t position = program.calls.size() - 1; position-- > 0;) {
    add(bypassing(program, position));
    add(with_results_as_inputs(program, position, state_after(position + 1)));
  }
  if (!program.returns.empty()) shorter.emplace_back(program).returns.clear();
  return shorter;
}

}  // namespace atenfuzz
