// Reads environment variables.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace atenfuzz {

/// Its value, or `otherwise` if it is unset or empty.
inline std::string environment_variable(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

}  // namespace atenfuzz
