// What a stored summary says of the kind of its run.
#pragma once

#include <cstddef>

#include "harness/support/json.hpp"

namespace atenfuzz {

inline std::size_t shard_count(const Json& summary) {
  return summary.value(Json::json_pointer("/shard/count"), std::size_t{1});
}

/// True for `run` and `fuzz`. The summary of `replay` lacks the generator's settings.
inline bool has_generated_cases(const Json& summary) { return summary.contains("max_elements"); }

}  // namespace atenfuzz
