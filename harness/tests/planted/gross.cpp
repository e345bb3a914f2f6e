// Gross faults in any overload, to test a gate: $PLANTED_FAULT is `KIND:OVERLOAD`.
#include <cstdlib>
#include <string>

#include "plant.hpp"

namespace planted {
namespace {

void add_one(Call& call) {
  call.run();
  if (call.result().is_floating_point()) call.result() = call.result().add(1);
}

void negate(Call& call) {
  call.run();
  call.result() = call.result().neg();
}

void crash(Call& call) {
  call.run();
  read_null();
}

bool plant_gross_fault() {
  const char* chosen = std::getenv("PLANTED_FAULT");
  const std::string fault = chosen != nullptr ? chosen : "";
  const std::size_t colon = fault.find(':');
  if (colon == std::string::npos) return false;
  const std::string kind = fault.substr(0, colon);
  const FaultyKernel kernel = kind == "negate" ? negate : add_one;
  return plant(fault, fault.substr(colon + 1).c_str(), kind == "segfault" ? crash : kernel);
}

const bool gross_fault_planted = plant_gross_fault();

}  // namespace
}  // namespace planted
