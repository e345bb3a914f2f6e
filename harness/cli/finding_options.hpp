// How the commands that run a finding again choose its target and its settings.
#pragma once

#include <set>
#include <string>

#include "harness/cli/options.hpp"

namespace atenfuzz::cli {

/// The finding needs a library, a command or an installation that the command line does not name.
/// A file may come from anywhere, so those are run only when the user names them.
struct MissingOption : Error {
  using Error::Error;
};

/// Whether a stored document says where its case was run.
bool is_finding(const Json& document);

class FindingOptions {
 public:
  TestOptions test;  // as the command line gives them

  void add_to(CLI::App& command);
  bool is_given(const std::string& option) const;

  /// Where there are several findings, each must be announced before any is run. A command or a
  /// library that is given for some of them is then not taken for the others too.
  void announce(const Finding& finding);

  /// The finding's own options, but for those that the command line names.
  TestOptions for_finding(const Finding& finding) const;

  /// Says on standard error, once each, how this setup differs from the finding's. Throws if it
  /// would compare an implementation with itself, and so could not show the finding.
  void check_setup(const Finding& finding, const Settings& settings) const;

 private:
  /// Whether the command line has the option for a finding that does not ask for it.
  bool overrides(const std::string& option) const;
  void take_target(const Finding& finding, TestOptions& options) const;
  void take_second(const Finding& finding, TestOptions& options) const;
  void take_settings(const Finding& finding, TestOptions& options) const;

  CLI::App* command_ = nullptr;
  std::set<std::string> asked_for_;  // the options that some finding needs repeated
  mutable std::set<std::string> noted_;
};

/// For the commands that take one finding, by its file or by the start of its id.
struct OneFindingOptions : FindingOptions {
  std::string name;

  void add_to(CLI::App& command, const std::string& description);
};

}  // namespace atenfuzz::cli
