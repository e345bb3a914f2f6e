// The options of the commands that generate cases.
#pragma once

#include "harness/cli/options.hpp"
#include "harness/report/summary.hpp"

namespace atenfuzz::cli {

class CaseOptions {
 public:
  void add_to(CLI::App& command);

  void apply_to(Settings& settings, const TestOptions& test) const;

  // These follow `apply_to`.

  /// The selected overloads that can be tested, of all shards.
  std::vector<const Schema*> selected(const Settings& settings) const;
  /// This shard's.
  std::vector<const Schema*> overloads(const Settings& settings) const;
  /// Tells the summary of the skipped overloads that the user named or loaded.
  void note_skipped(const Settings& settings, Summary& summary) const;

  /// For the summary.
  Json describe(const Settings& settings) const;

 private:
  void read_shard(const std::string& text);

  std::vector<std::string> ops_;
  std::uint64_t seed_ = 0;
  std::int64_t max_elements_ = 0;
  std::size_t max_calls_ = 0;
  std::vector<std::string> dtypes_;
  std::size_t shard_index_ = 0;
  std::size_t shard_count_ = 1;
};

}  // namespace atenfuzz::cli
