// The options of the commands that run one finding again.
#pragma once

#include <optional>

#include "harness/cli/options.hpp"

namespace atenfuzz::cli {

class FindingOptions {
 public:
  std::string name;  // a file, or the start of an id
  TrialOptions trial{.out = "reports/latest"};

  void add_to(CLI::App& command, const std::string& description);

  /// Makes the finding's target, device and second implementation those of the options that were
  /// not given. Throws if it names a command or a library, since a file may come from anywhere:
  /// those are run only when the user names them.
  void take_target_from(const Json& finding);

  /// Does the same for its releases, and throws where one would have to be downloaded.
  void take_releases_from(const Json& finding);

 private:
  bool is_given(const std::string& option) const;

  CLI::App* command_ = nullptr;
  /// If it is the finding's choice, and not the target's.
  std::optional<std::string> second_release_;
};

}  // namespace atenfuzz::cli
