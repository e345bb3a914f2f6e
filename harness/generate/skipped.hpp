// The overloads that no sweep calls.
#pragma once

#include <optional>
#include <string>

#include "harness/case/catalog.hpp"

namespace atenfuzz {

std::optional<std::string> why_skipped(const Schema& schema, const Catalog& catalog);

/// The overloads that are not skipped. Throws if that leaves none.
std::vector<const Schema*> testable(std::vector<const Schema*> overloads, const Catalog& catalog);

}  // namespace atenfuzz
