#include "harness/case/program.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "harness/case/wire.hpp"

namespace atenfuzz {
namespace {

/// Makes inputs of the tensors that a call holds.
void hoist_tensors(Case& program, Call& call) {
  std::map<std::string, std::string> new_names;
  const std::size_t first = program.inputs.size();
  const auto hoist = [&](const auto& again, Value& value, const std::string& name) -> void {
    if (auto* list = value.get_if<List>()) {
      for (Value& item : *list) again(again, item, name);
    } else if (value.is<Tensor>()) {
      value = add_input(program, std::move(value.as<Tensor>()), name == "self" ? "x" : name);
      new_names[name] = program.inputs.back().name;
    }
  };
  for (std::size_t i = 0; i < call.args.size(); ++i)
    hoist(hoist, call.args[i], call.schema->parameters[i].name);
  for (auto& [name, tensor] : std::span(program.inputs).subspan(first)) {
    if (new_names.contains(tensor.alias)) tensor.alias = new_names[tensor.alias];
  }
}

/// How often each input is referred to.
std::vector<int> uses_of_inputs(const Case& program) {
  std::vector<int> uses(program.inputs.size());
  for_each<TensorRef>(program, [&](TensorRef ref) {
    if (ref.is_input()) ++uses[ref.index];
  });
  return uses;
}

void drop_unused_inputs(Case& program) {
  const std::vector<int> uses = uses_of_inputs(program);
  std::set<std::string> owners;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i] > 0) owners.insert(program.inputs[i].tensor.alias);
  }
  std::vector<std::int32_t> positions;
  std::vector<Input> kept;
  for (Input& input : program.inputs) {
    const bool is_used = uses[positions.size()] > 0 || owners.contains(input.name);
    positions.push_back(static_cast<std::int32_t>(kept.size()));
    if (is_used) kept.push_back(std::move(input));
  }
  program.inputs = std::move(kept);
  for_each<TensorRef>(program, [&](TensorRef& ref) {
    if (ref.is_input()) ref.index = positions[ref.index];
  });
}

/// The one call with the inputs in it, if an alias can still name each that it views.
std::optional<Call> with_inputs_inlined(const Case& program) {
  if (std::ranges::any_of(uses_of_inputs(program), [](int uses) { return uses != 1; }))
    return std::nullopt;
  Call call = program.last();
  std::map<std::string, std::string> parameter_names;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (const auto* ref = call.args[i].get_if<TensorRef>()) {
      parameter_names[program.inputs[ref->index].name] = call.schema->parameters[i].name;
    }
    replace_references(call.args[i],
                       [&](TensorRef ref) { return program.inputs[ref.index].tensor; });
  }
  for (Tensor* tensor : tensors_in(call)) {
    if (!tensor->is_alias()) continue;
    if (!parameter_names.contains(tensor->alias)) return std::nullopt;
    tensor->alias = parameter_names[tensor->alias];
  }
  return call;
}

}  // namespace

Case with_inputs_hoisted(Case test_case) {
  for (Call& call : test_case.calls) hoist_tensors(test_case, call);
  return test_case;
}

Case normalized(Case test_case) {
  const auto of_last_call = TensorRef{static_cast<std::int32_t>(test_case.calls.size()) - 1};
  const auto& returned = test_case.schema().returns;
  const bool is_usual = test_case.returns == std::vector{of_last_call} && returned.size() == 1 &&
                        !returned.front().type.list;
  if (test_case.calls.size() == 1 || is_usual) test_case.returns.clear();
  if (!test_case.is_program()) return test_case;
  test_case = with_inputs_hoisted(std::move(test_case));
  drop_unused_inputs(test_case);
  auto alone = test_case.calls.size() == 1 ? with_inputs_inlined(test_case) : std::nullopt;
  return alone ? Case(std::move(*alone)) : std::move(test_case);
}

std::optional<Case> changed(Case test_case, const std::function<void(Case&)>& change) {
  const std::string before = encode(test_case);
  change(test_case);
  test_case = normalized(std::move(test_case));
  if (!has_valid_aliases(test_case)) return std::nullopt;
  settle_shared_storage(test_case);
  return encode(test_case) != before ? std::optional(std::move(test_case)) : std::nullopt;
}

Case first_calls(Case program, std::size_t count) {
  program.calls.resize(count);
  program.returns.clear();
  return normalized(std::move(program));
}

void replace_references(Value& value, const std::function<Value(TensorRef)>& replacement) {
  if (auto* list = value.get_if<List>()) {
    for (Value& item : *list) replace_references(item, replacement);
  } else if (value.is<TensorRef>()) {
    value = replacement(value.as<TensorRef>());
  }
}

TensorRef add_input(Case& program, Tensor tensor, std::string_view name) {
  std::string unique(name);
  for (std::size_t number = program.inputs.size();
       std::ranges::count(program.inputs, unique, &Input::name) > 0; ++number) {
    unique = fmt::format("{}{}", name, number);
  }
  program.inputs.push_back({std::move(unique), std::move(tensor)});
  return {.index = static_cast<std::int32_t>(program.inputs.size()) - 1};
}

bool remove_call(Case& program, std::size_t position,
                 const std::function<std::optional<TensorRef>(TensorRef)>& replacement) {
  program.calls.erase(program.calls.begin() + static_cast<std::ptrdiff_t>(position));
  bool is_whole = true;
  for_each<TensorRef>(program, [&](TensorRef& ref) {
    if (std::cmp_greater(ref.call, position)) {
      --ref.call;
    } else if (std::cmp_equal(ref.call, position)) {
      const std::optional<TensorRef> other = replacement(ref);
      is_whole = is_whole && other;
      ref = other.value_or(ref);
    }
  });
  return is_whole;
}

std::string name_of_holder(const Case& test_case, const Tensor* tensor) {
  for (const Input& input : test_case.inputs) {
    if (&input.tensor == tensor) return input.name;
  }
  const List& args = test_case.last().args;
  const auto holder = std::ranges::find_if(
      args, [&](const Value& value) { return std::ranges::count(tensors_in(value), tensor) > 0; });
  return test_case.schema().parameters.at(holder - args.begin()).name;
}

}  // namespace atenfuzz
