// What a stored summary says of the kind of its run.
#pragma once

#include <cstddef>

#include "harness/support/json.hpp"

namespace atenfuzz {

inline std::size_t shard_count(const Json& summary) {
  return summary.value(Json::json_pointer("/shard/count"), std::size_t{1});
}

inline std::size_t shard_index(const Json& summary) {
  return summary.value(Json::json_pointer("/shard/index"), std::size_t{0});
}

/// A sweep repeats from its seed. Campaigns do not, so any number of them add up.
inline bool is_sweep(const Json& summary) { return summary.contains("cases_per_overload"); }

/// True for `run` and `fuzz`. The summary of `replay` lacks the generator's settings.
inline bool has_generated_cases(const Json& summary) { return summary.contains("max_elements"); }

}  // namespace atenfuzz
