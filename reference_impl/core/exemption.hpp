// What PyTorch leaves unspecified. Every exemption stands here, with its source.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace atenfuzz::reference {

enum class Exemption : std::uint8_t {
  SignedOverflow,
};

struct ExemptionInfo {
  Exemption exemption;
  std::string_view name;  // as counted in a run's summary
  std::string_view covers;
  std::string_view source;
};

/// Every exemption, in the order of the enumeration.
std::span<const ExemptionInfo> exemptions();

}  // namespace atenfuzz::reference
