// Reads a stored case on another release than the one that it was written for.
#pragma once

#include <optional>
#include <string>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/release.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// Whether the release has the overload, with the arguments that the case was written for. A
/// finding is written for its own release, and any other case for the default one.
bool fits_release(const Field& stored, const Catalog& catalog, Release release);

struct CaseOnRelease {
  std::optional<Case> test_case;
  std::string obstacle;  // why the release cannot make the call, if it cannot
};

/// An argument that has another name in this release is followed by its position and its type.
CaseOnRelease read_case_on(const Field& stored, const Catalog& catalog, Release release);

}  // namespace atenfuzz
