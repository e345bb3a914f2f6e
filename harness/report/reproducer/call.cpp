#include "harness/report/reproducer/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/case/storage.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

/// Words that a variable would hide or break, in either language. No glob may end with `*`, since
/// a name is freed by adding underscores.
constexpr std::string_view kTakenNames =
    // Of the reproducers.
    "above address alarm alignment allocate allocator as_tensor ask_peer at before below c10 call "
    "cap cmath computed contents_of ctypes decompositions deleter differentiable dlopen error "
    "expect "
    "expected fake_mode fill first fits_storage fork from_numpy *function got gradient gradients "
    "guarded guarded_array is_close json leaves libc library library[0-9] library[0-9][0-9] "
    "limit log margins margins_are_intact math message_of mmap never_free np os resource "
    "result runpy second signal slope status std stderr strided subprocess sys tables tempfile "
    "tensors_of torch vtable wait weighted_sum weights_for "
    // Of Python.
    "abs all any bool bytes complex float getattr int isinstance len list map min open print range "
    "repr str sum tuple type zip Exception *Error "
    // Of C++.
    "alignas alignof asm auto bitand bitor case catch char compl concept const constexpr default "
    "delete do double enum errno explicit export extern false friend goto inline linux long "
    "mutable namespace new noexcept nullptr operator private protected public register requires "
    "short signed sizeof static struct switch template this throw true typedef typeid typename "
    "union unix unsigned using virtual void volatile xor";

bool has_aliases(const Argument& argument) {
  return argument.value && any_tensor(*argument.value, &Tensor::is_alias);
}

std::vector<Script::Input> tensors_that(const ScriptCall& call,
                                        bool (*test)(const Parameter&, const Tensor&)) {
  std::vector<Script::Input> chosen;
  for (const auto& [parameter, value, variable, is_shared] : call.arguments) {
    if (variable.empty()) continue;
    if (value->is<Tensor>() && test(parameter, value->as<Tensor>()))
      chosen.push_back({variable, value->as<Tensor>().shape});
    for (std::size_t i = 0; value->is<List>() && i < value->as<List>().size(); ++i) {
      const auto* item = value->as<List>()[i].get_if<Tensor>();
      if (item != nullptr && test(parameter, *item)) {
        chosen.push_back({fmt::format("{}[{}]", variable, i), item->shape});
      }
    }
  }
  return chosen;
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
  return tensors_that(*this, [](const Parameter& given, const Tensor&) { return given.written; });
}

std::string ScriptCall::device_for(const std::string& named) const {
  return named == targets_device ? device : named;
}

std::vector<Script::Input> ScriptCall::inputs() const {
  return tensors_that(*this,
                      [](const Parameter&, const Tensor& tensor) { return tensor.requires_grad; });
}

ScriptCall script_call(const Call& call) {
  const Schema& schema = *call.schema;
  ScriptCall made{.op = schema.op, .returns = schema.returns, .is_random = schema.is_random};
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    Argument& argument = made.arguments.emplace_back(Argument{schema.parameters[i]});
    if (!argument.parameter.has_default(call.args[i])) argument.value = call.args[i];
  }
  return made;
}

OverloadName split_name(std::string_view op) {
  const std::size_t colons = op.find("::");
  const std::string_view rest = op.substr(colons + 2);
  const std::string_view name = rest.substr(0, rest.find('.'));
  return {std::string(op.substr(0, colons)), std::string(name),
          std::string(rest.substr(std::min(rest.size(), name.size() + 1)))};
}

void name_variables(ScriptCall& call, std::string_view prefix, const ScriptCall* other) {
  call.prefix = prefix;
  std::set<std::string> used;
  const auto is_fake = [](const ScriptCall& any) {
    return any.route == ScriptCall::Route::FakeTensors;
  };
  bool may_share = other != nullptr && other->device == call.device &&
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
    std::string name = std::string(prefix) + as_identifier(argument.parameter.name);
    while (!is_python_name(name) || matches_any_glob(name, kTakenNames) || used.contains(name)) {
      name += '_';
    }
    argument.variable = *used.insert(name).first;
  }
}

std::string listed(std::span<const Script::Input> tensors) {
  return fmt::to_string(fmt::join(tensors | std::views::transform(&Script::Input::variable), ", "));
}

DType widest_of(DType dtype) {
  if (is_integral(dtype)) return dtype;
  return is_complex(dtype) ? DType::Complex128 : DType::Float64;
}

Tensor as_bits(Tensor raw) {
  raw.dtype = item_size(raw.dtype) == 1 ? DType::UInt8 : DType::Int16;
  return raw;
}

Tensor storage_of(const Tensor& tensor) {
  Tensor flat = Tensor::zeros(tensor.dtype, {storage_bytes(tensor) / item_size(tensor.dtype)});
  flat.origin = tensor.origin;
  write_to_storage(tensor, flat.data.data());
  return flat;
}

std::optional<std::pair<Tensor, Tensor>> as_scattered(const Tensor& flat) {
  constexpr std::int64_t kLong = 64;
  const std::size_t item = item_size(flat.dtype);
  std::vector<std::int64_t> places;
  Tensor values{.dtype = flat.dtype};
  for (std::int64_t i = 0; i < flat.numel(); ++i) {
    const auto bytes = std::span(flat.data).subspan(i * item, item);
    if (std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{0}; })) continue;
    places.push_back(i);
    values.data.insert(values.data.end(), bytes.begin(), bytes.end());
  }
  const std::int64_t count = std::ssize(places);
  if (flat.numel() < kLong || count == 0 || 4 * count > flat.numel() || !is_computed(flat.dtype)) {
    return std::nullopt;
  }
  values.shape = {count};
  Tensor positions = Tensor::zeros(DType::Int64, {count});
  for (std::int64_t i = 0; i < count; ++i) positions.set(i, {.integer = places[i]});
  return std::pair(std::move(values), std::move(positions));
}

}  // namespace atenfuzz::reproducer
