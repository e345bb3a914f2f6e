// Takes an ATen name apart into an operator and a form.
#pragma once

#include <string_view>

namespace atenfuzz::reference {

struct ParsedName {
  std::string_view base;  // with an alias resolved
  bool is_in_place = false;
  bool is_foreach = false;
};

/// `base` may refer to `name`.
ParsedName parse_name(std::string_view name);

}  // namespace atenfuzz::reference
