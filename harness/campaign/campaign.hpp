// Spreads overloads over jobs, each of which has a lab of its own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/search/settings.hpp"

namespace atenfuzz {

/// Takes what `result_of` gives.
using OnOverload = std::function<void(Json result)>;

void sweep(const Settings& settings, std::span<const Schema* const> overloads,
           const OnOverload& on_overload);

struct StoredCase {
  std::string bytes;  // encoded, which leaves out tensors of zeros
  std::string source;
};

struct Batch {
  const Schema* schema = nullptr;
  std::vector<StoredCase> cases;
};

void replay(const Settings& settings, std::span<const Batch> batches,
            const OnOverload& on_overload);

}  // namespace atenfuzz
