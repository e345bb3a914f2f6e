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
  std::string release;  // if it is a PyTorch
  std::string build;
  std::set<std::string> ops;
  std::vector<std::string> schemas;  // of operators that LibTorch may not know
  std::set<std::string> random;      // those of them that are tagged so
  bool takes_storages = false;
  bool follows = false;  // to the `processor` that a request names
  bool has_gradients = false;
  bool has_values = true;
  bool runs_programs = false;
  bool tells_placements = false;
  bool has_transforms = false;
  bool guards_memory = false;
  std::vector<std::string> stages;  // if it compiles
  bool counts_lines = false;

  static void fields(auto& self, auto&& field) {
    field("release", self.release, Presence::Optional);
    field("build", self.build, Presence::Optional);
    field("ops", self.ops);
    field("schemas", self.schemas, Presence::Optional);
    field("random", self.random, Presence::Optional);
    field("storages", self.takes_storages, Presence::Defaulted);
    field("programs", self.runs_programs, Presence::Defaulted);
    field("placements", self.tells_placements, Presence::Defaulted);
    field("follows", self.follows, Presence::Defaulted);
    field("gradients", self.has_gradients, Presence::Defaulted);
    field("transforms", self.has_transforms, Presence::Optional);
    field("guards", self.guards_memory, Presence::Optional);
    field("stages", self.stages, Presence::Optional);
    field("lines", self.counts_lines, Presence::Optional);
    field("values", self.has_values, Presence::Defaulted);
  }
};

Json write_request(const Case& test_case, const CallOptions& options, bool with_storages);
/// One of the `programs` of a request to a peer that compiles.
Json write_program(const Case& test_case, const CallOptions& options);
Observation read_reply(const Field& reply);

/// The peer's side of a request and its reply, for one that takes storages.
Case read_request(const Field& request, const Catalog& catalog);
Json write_reply(const Observation& outcome);

}  // namespace atenfuzz
