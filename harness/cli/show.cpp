// `atenfuzz show`: explains one finding.
#include "harness/campaign/needs.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/report/text.hpp"

namespace atenfuzz::cli {
namespace {

/// A finding can be read on any machine, so whatever prevents running it is only mentioned.
std::string describe_needs(const Json& finding, FindingOptions& options) {
  try {
    options.take_target_from(finding);
    options.take_releases_from(finding);
    const Setup setup(options.trial);
    const std::string release = to_string(setup.target->info().release);
    const std::optional<std::string> needs = find_needs(finding, *setup.settings);
    if (!needs) return fmt::format("not known, since the fault does not show here on {}", release);
    return finding["target"]["release"] == release ? *needs
                                                   : fmt::format("on {}, {}", release, *needs);
  } catch (const Error& error) {
    return fmt::format("not known, since the case was not run: {}", error.what());
  }
}

}  // namespace

void add_show(CLI::App& app, Status& /*status*/) {
  struct ShowOptions : FindingOptions {
    bool runs_nothing = false;
  };
  const auto options = std::make_shared<ShowOptions>();
  CLI::App& command =
      *app.add_subcommand("show", "Explain a finding, and vary its case to see what it needs");
  options->add_to(command, "Its file, or the start of its id");
  command.get_option("--torch")->description("Default: the finding's release, if it is at hand");
  command.add_flag("--no-vary", options->runs_nothing, "Only read the finding, and run nothing");
  command.callback([options] {
    const Json finding = find_finding(options->name, options->trial.out);
    const std::string needs = options->runs_nothing ? "" : describe_needs(finding, *options);
    fmt::print("{}", explain_finding(finding, needs));
  });
}

}  // namespace atenfuzz::cli
