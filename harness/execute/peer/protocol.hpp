// The messages that pass between atenfuzz and a peer, as docs/targets.md gives them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/execute/target.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// What a peer says of itself.
struct Description {
  std::optional<Release> release;  // if it is a PyTorch
  std::string build;
  std::set<std::string, std::less<>> ops;
  std::vector<Schema> schemas;  // of operators that LibTorch may not know
  bool takes_storages = false;
  bool follows = false;  // to the `processor` that a request names
  bool has_gradients = false;
  bool has_values = true;
};

Description read_description(const Field& reply);

Json write_request(const Case& test_case, const CallOptions& options, bool with_storages);
Observation read_reply(const Field& reply);

/// The peer's side of those two, for one that takes storages.
Case read_request(const Field& request, const Catalog& catalog);
Json write_reply(const Observation& outcome);

}  // namespace atenfuzz
