#include "harness/triage/reach.hpp"

#include "harness/operators/public_functions.hpp"

namespace atenfuzz {
namespace {

/// Whether Python's side of a public function lets these arguments through to the operator.
bool can_be_passed(const Json& args, std::string_view name) {
  for (const auto& [parameter, value] : args.items()) {
    const auto enumeration = value.is_number_integer() ? enumeration_of(parameter) : std::nullopt;
    if (enumeration && (value < 0 || value >= enumeration->words.size())) return false;
  }
  const Json indices = args.value("indices", Json());
  if (indices.is_array() && std::ranges::all_of(indices, &Json::is_null)) return false;
  const auto shape_of = [&](const char* argument) {
    return args.value(Json::json_pointer(fmt::format("/{}/shape", argument)), Json());
  };
  return !traits_of(name)[static_cast<std::size_t>(Trait::WrapperChecksShapes)] ||
         shape_of("self") == shape_of("target");
}

bool is_public(const std::string& op, const Json& args) {
  constexpr std::string_view kAten = "aten::";
  if (!op.starts_with(kAten)) return true;
  const std::size_t dot = std::min(op.find('.'), op.size());
  const std::string name = op.substr(kAten.size(), dot - kAten.size());
  const std::optional<PublicFunction> function = public_function_of(name);
  // The packed form of a recurrent layer takes what only `pack_padded_sequence` may make.
  if (!function || args.contains("batch_sizes")) return false;
  const bool has_out = (op.ends_with("out") && dot < op.size()) || args.contains("out");
  return (function->takes_out() || !has_out) && can_be_passed(args, name);
}

}  // namespace

Reach reach_of(const StoredCase& stored) {
  Reach reach = Reach::Public;
  for_each_stored_call(Field(stored.json, "a case"), [&](const Field& call) {
    if (!is_public(call["op"].text(), call["args"].json())) reach = Reach::Private;
  });
  return reach;
}

}  // namespace atenfuzz
