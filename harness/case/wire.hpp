// A quick binary encoding of cases and outcomes, between processes of one run. It is never stored.
#pragma once

#include <string>
#include <string_view>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/outcome.hpp"

namespace atenfuzz {

/// Equal cases have equal bytes, NaNs included. Replaces the contents of `bytes`, and reuses its
/// capacity.
void encode(const Case& test_case, std::string& bytes);
std::string encode(const Case& test_case);

/// Bytes that `encode` cannot have given are an error. Any that follow the case are ignored.
Case decode(std::string_view bytes, const Catalog& catalog);

std::string encode(const Outcome& outcome);
Outcome decode_outcome(std::string_view bytes);

/// Whether the bytes begin as a case of that overload does.
bool calls(std::string_view bytes, const Schema& schema);

}  // namespace atenfuzz
