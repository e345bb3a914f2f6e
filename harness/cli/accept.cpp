// `atenfuzz accept`: adds a run's findings to a known-findings file.
#include "harness/triage/accept.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {

void add_accept(CLI::App& app, Status& /*status*/) {
  struct AcceptOptions {
    Path run;
    Path known;
    Acceptance acceptance;
  };
  const auto options = std::make_shared<AcceptOptions>();
  CLI::App& command = *app.add_subcommand("accept", "Add a run's findings to the known ones");
  add_option(command, "run DIR", options->run, "A run's folder, or one finding")->required();
  add_option(command, "--known PATH", options->known, "The file to add to, or a folder of them")
      ->required();
  command.add_option("--reason", options->acceptance.reason, "Why they may stay")->required();
  add_option(command, "--link URL", options->acceptance.link, "To a bug report");
  const auto add_unit = [&](const char* flag, Acceptance::Unit unit, const char* help) {
    return command.add_flag_callback(flag, [=] { options->acceptance.unit = unit; }, help);
  };
  add_unit("--by-root", Acceptance::Unit::Root, "Write an entry for each root, and not for each id")
      ->excludes(add_unit("--by-cause", Acceptance::Unit::Cause,
                          "Write an entry for each cause, with its operators"));
  ignore_torch_option(command);
  command.callback([options] {
    if (options->acceptance.reason.empty()) throw Error("--reason may not be empty");
    const std::size_t added =
        accept_findings(read_findings(options->run), options->known, options->acceptance);
    fmt::print("Added {} to {}\n", counted(added, "finding"), options->known.string());
  });
}

}  // namespace atenfuzz::cli
