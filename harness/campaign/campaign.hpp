// Spreads overloads over jobs, each of which has a worker of its own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/search/tally.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

/// What came of some cases of one overload.
struct OverloadResult {
  std::string op;
  Tally tally{};  // without the calls that confirm and minimize
  std::vector<Finding> findings;

  static auto members(auto& self) { return std::tie(self.op, self.tally, self.findings); }
};

using OnOverload = std::function<void(OverloadResult)>;

void sweep(const Settings& settings, std::span<const Schema* const> overloads,
           const OnOverload& on_overload);

struct EncodedCase {
  std::string bytes;  // encoded, which leaves out tensors of zeros
  std::string source;
};

struct Batch {
  const Schema* schema = nullptr;
  std::vector<EncodedCase> cases;
};

void replay(const Settings& settings, std::span<const Batch> batches,
            const OnOverload& on_overload);

OverloadResult replay_one(const Settings& settings, const Case& test_case,
                          const std::string& source);

}  // namespace atenfuzz
