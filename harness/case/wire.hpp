// A quick binary encoding of cases, between processes of one run. It is never stored.
#pragma once

#include <string>
#include <string_view>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"

namespace atenfuzz {

/// Equal cases have equal bytes, NaNs included. Replaces the contents of `bytes`, and reuses its
/// capacity.
void encode(const Case& test_case, std::string& bytes);
std::string encode(const Case& test_case);

Case decode(std::string_view bytes, const Catalog& catalog);

/// Whether the bytes begin as a case of that overload does.
bool calls(std::string_view bytes, const Schema& schema);

}  // namespace atenfuzz
