#include "reference_impl/dispatch/placement.hpp"

#include <string>

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {

std::optional<Placement> placement_of(const Parameter& parameter) {
  if (parameter.name == "layout") return Placement::Layout;
  if (parameter.name == "device") return Placement::Device;
  if (parameter.name == "pin_memory") return Placement::PinMemory;
  if (parameter.name == "generator") return Placement::Generator;
  return std::nullopt;
}

void admit(Placement placement, const Value& argument) {
  const auto* name = argument.get_if<std::string>();
  if (placement == Placement::Layout && name != nullptr && *name != "strided") {
    decline("the layout is not strided");
  }
  if (placement == Placement::Device && name != nullptr && *name != "cpu" &&
      !name->starts_with("cuda")) {
    decline("the device is neither a CPU nor a CUDA one");
  }
  if (placement == Placement::PinMemory && argument.is<bool>() && argument.as<bool>()) {
    decline("only some machines have pinned memory");
  }
}

}  // namespace atenfuzz::reference
