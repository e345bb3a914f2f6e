#include "harness/report/reproducer/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/case/observation.hpp"
#include "harness/report/reproducer/cpp_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

/// Words that a variable would hide or break, in either language. No glob may end with `*`, since
/// a name is freed by adding underscores.
constexpr std::string_view kTakenNames =
    // Of the reproducers.
    "above address alarm alignment allocate allocator as_tensor ask_peer at before below c10 call "
    "cap cmath compiled computed contents_of contextlib ctypes decompositions deleter dense "
    "differences differentiable directions dlopen eager_xs error expect expected f F fake_mode "
    "fill first fits_storage fork from_numpy *function generator_on got gradient gradient_of "
    "gradient_of_loss gradients guarded guarded_array in_onnx_runtime inexact inputs json leaves "
    "libc library library[0-9] library[0-9][0-9] limit log margins margins_are_intact math "
    "message_of mmap Model never_free np os other_inputs r[0-9] r[0-9][0-9] reserved resource "
    "result runpy second second_gradient share_storage signal sleef slope status std stderr "
    "strided subprocess synchronized sys tables tangent tempfile tensors_of torch types vtable "
    "wait weighted_sum weights_for wide xs "
    // Of Python.
    "abs all any bool bytes complex dict enumerate float getattr int isinstance len list map max "
    "min open print range repr str sum tuple type zip Exception *Error "
    // Of C++.
    "alignas alignof asm auto bitand bitor case catch char compl concept const constexpr default "
    "delete do double enum errno explicit export extern false friend goto inline linux long "
    "mutable namespace new noexcept nullptr operator private protected public register requires "
    "short signed sizeof static struct switch template this throw true typedef typeid typename "
    "union unix unsigned using virtual void volatile xor";

bool has_aliases(const Argument& argument) {
  return argument.value && any_tensor(*argument.value, &Tensor::is_alias);
}

/// `test` gets null for a tensor that is one of a program's.
std::vector<Script::Input> tensors_that(const ScriptCall& call,
                                        bool (*test)(const Parameter&, const Tensor*)) {
  std::vector<Script::Input> chosen;
  for (const auto& [parameter, value, variable, is_shared] : call.arguments) {
    const auto consider = [&](const Value& item, const std::string& expression) {
      const auto* tensor = item.get_if<Tensor>();
      if ((tensor != nullptr || item.is<TensorRef>()) && test(parameter, tensor))
        chosen.push_back({expression, tensor != nullptr ? tensor->shape : Shape()});
    };
    if (variable.empty()) continue;
    consider(*value, variable);
    for (std::size_t i = 0; value->is<List>() && i < value->as<List>().size(); ++i)
      consider(value->as<List>()[i], fmt::format("{}[{}]", variable, i));
  }
  return chosen;
}

ScriptCall one_call(const Call& call) {
  const Schema& schema = *call.schema;
  ScriptCall made{.op = schema.op, .returns = schema.returns, .is_random = schema.is_random};
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    Argument& argument = made.arguments.emplace_back(Argument{schema.parameters[i]});
    if (!argument.parameter.has_default(call.args[i])) argument.value = call.args[i];
  }
  return made;
}

/// One of a program's tensors, once its inputs and the calls up to `last` are named.
std::string expression_of(TensorRef ref, const ScriptCall& last, Language language) {
  if (ref.is_input()) return last.earlier.front().arguments[ref.index].variable;
  const bool is_last = ref.call + 1 == std::ssize(last.earlier);
  const ScriptCall& call = is_last ? last : last.earlier[ref.call + 1];
  std::string variable = is_last ? "result" : result_variable(last, ref.call);
  if (language == Language::Python) return python_return_value(call, variable, ref.index);
  // In C++ a call gives the tensors that it writes first, whether or not it returns them.
  const bool returns_self = !call.arguments.empty() && call.arguments.front().parameter.written;
  const auto unreturned =
      std::ssize(call.written()) - std::ranges::count_if(call.returns, &Parameter::written);
  return fmt::format("{}.at({})", variable,
                     ref.index + (returns_self && ref.index == 0 ? 0 : unreturned));
}

void name_references(ScriptCall& call, const ScriptCall& last, Language language) {
  for (Argument& argument : call.arguments) {
    if (!argument.value) continue;
    const bool is_list = argument.value->is<List>();
    std::vector<std::string> items;
    for (const Value& item : is_list ? argument.value->as<List>() : List{*argument.value}) {
      argument.is_shared = argument.is_shared || item.is<TensorRef>();
      items.push_back(item.is<TensorRef>() ? expression_of(item.as<TensorRef>(), last, language)
                      : language == Language::Python ? "None"
                                                     : "c10::nullopt");
    }
    if (!argument.is_shared) continue;
    argument.variable = !is_list ? items.front()
                        : language == Language::Python
                            ? fmt::format("[{}]", fmt::join(items, ", "))
                            : fmt::format("{}{{{}}}", cpp_list_type(argument.parameter.type),
                                          fmt::join(items, ", "));
  }
}

}  // namespace

std::vector<const Tensor*> Argument::tensors() const {
  return value ? tensors_in(*value) : std::vector<const Tensor*>();
}

const Argument* ScriptCall::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      arguments, [&](const Argument& argument) { return argument.parameter.name == name; });
  return found == arguments.end() ? nullptr : &*found;
}

std::vector<const Argument*> ScriptCall::definitions() const {
  std::vector<const Argument*> own;
  for (const bool views : {false, true}) {
    for (const Argument& argument : arguments) {
      if (!argument.variable.empty() && !argument.is_shared && has_aliases(argument) == views) {
        own.push_back(&argument);
      }
    }
  }
  return own;
}

std::vector<Script::Input> ScriptCall::written() const {
  return tensors_that(*this, [](const Parameter& given, const Tensor*) { return given.written; });
}

std::string ScriptCall::device_for(const std::string& named) const {
  return named == targets_device ? device : named;
}

std::vector<Script::Input> ScriptCall::inputs() const {
  return tensors_that(earlier.empty() ? *this : earlier.front(),
                      [](const Parameter&, const Tensor* tensor) {
                        return tensor != nullptr && tensor->requires_grad;
                      });
}

std::vector<std::string> ScriptCall::tensors() const {
  std::vector<std::string> variables;
  for (std::size_t i = 0; !earlier.empty() && i < earlier.front().arguments.size(); ++i)
    variables.push_back(earlier.front().arguments[i].variable);
  return variables;
}

std::vector<const ScriptCall*> ScriptCall::steps() const {
  std::vector<const ScriptCall*> all;
  all.reserve(earlier.size() + 1);
  for (const ScriptCall& step : earlier) all.push_back(&step);
  all.push_back(this);
  return all;
}

ScriptCall script_call(const Case& test_case) {
  ScriptCall last = one_call(test_case.last());
  last.reads_special = reads_special_tensors(test_case);
  if (!test_case.is_program()) return last;
  ScriptCall& inputs = last.earlier.emplace_back();
  for (const auto& [name, tensor] : test_case.inputs)
    inputs.arguments.push_back({{.name = name, .type = Type::parse("Tensor")}, tensor});
  std::ranges::transform(std::span(test_case.calls).first(test_case.calls.size() - 1),
                         std::back_inserter(last.earlier), one_call);
  return last;
}

std::string result_variable(const ScriptCall& last, std::size_t position) {
  return fmt::format("{}r{}", last.prefix, position);
}

std::vector<std::string> with_earlier_results(std::string result, const ScriptCall& last) {
  std::vector variables{std::move(result)};
  for (std::size_t i = 1; i < last.earlier.size(); ++i)
    variables.push_back(result_variable(last, i - 1));
  return variables;
}

OverloadName split_name(std::string_view op) {
  const std::size_t colons = op.find("::");
  const std::string_view rest = op.substr(colons + 2);
  const std::string_view name = rest.substr(0, rest.find('.'));
  return {std::string(op.substr(0, colons)), std::string(name),
          std::string(rest.substr(std::min(rest.size(), name.size() + 1)))};
}

void name_variables(ScriptCall& call, const Case& test_case, Language language,
                    std::string_view prefix, const ScriptCall* other) {
  call.prefix = prefix;
  if (!call.earlier.empty()) {
    for (ScriptCall& step : call.earlier) {
      step.device = call.device;
      step.targets_device = call.targets_device;
      step.is_earlier = true;
    }
    name_variables(call.earlier.front(), test_case, language, prefix, other);
    for (ScriptCall& step : call.earlier | std::views::drop(1))
      name_references(step, call, language);
    name_references(call, call, language);
    for (const TensorRef ref : test_case.returns)
      call.returned.push_back(expression_of(ref, call, language));
    return;
  }
  if (other != nullptr && !other->earlier.empty()) other = &other->earlier.front();
  std::set<std::string> used;
  const auto is_fake = [](const ScriptCall& any) {
    return any.route == ScriptCall::Route::FakeTensors;
  };
  bool may_share = other != nullptr && !other->op.empty() && other->device == call.device &&
                   other->route != ScriptCall::Route::Peer && is_fake(*other) == is_fake(call) &&
                   std::ranges::none_of(call.arguments, has_aliases);
  for (std::size_t i = 0; other != nullptr && i < other->arguments.size(); ++i) {
    used.insert(other->arguments[i].variable);
    may_share = may_share && !has_aliases(other->arguments[i]);
  }
  for (Argument& argument : call.arguments) {
    if (argument.tensors().empty() || call.route == ScriptCall::Route::Peer) continue;
    const Argument* same = may_share ? other->find(argument.parameter.name) : nullptr;
    argument.is_shared = same != nullptr && same->value == argument.value &&
                         !argument.parameter.written &&
                         // Running statistics are written, though their schemas do not say so.
                         !argument.parameter.name.starts_with("running_");
    if (argument.is_shared) {
      argument.variable = same->variable;
      continue;
    }
    // In Python, `self` would read as a method's.
    const bool is_self = argument.parameter.name == "self" && language == Language::Python;
    std::string name =
        std::string(prefix) + (is_self ? "x" : as_identifier(argument.parameter.name));
    while (!is_python_name(name) || matches_any_glob(name, kTakenNames) || used.contains(name)) {
      name += '_';
    }
    argument.variable = *used.insert(name).first;
  }
}

std::string python_return_value(const ScriptCall& call, const std::string& result,
                                std::size_t index) {
  const bool has_list =
      std::ranges::any_of(call.returns, [](const Parameter& it) { return it.type.list; });
  if (call.returns.size() == 1) return has_list ? fmt::format("{}[{}]", result, index) : result;
  return fmt::format("{}[{}]", has_list ? "leaves(" + result + ')' : result, index);
}

std::string listed(std::span<const Script::Input> tensors) {
  return fmt::to_string(fmt::join(tensors | std::views::transform(&Script::Input::variable), ", "));
}

}  // namespace atenfuzz::reproducer
