// `atenfuzz show`: explains one finding.
#include "harness/cli/commands.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/execute/libtorch/installation.hpp"
#include "harness/report/finding_lookup.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/needs.hpp"

namespace atenfuzz::cli {
namespace {

struct ShowOptions : OneFindingOptions {
  bool runs_nothing = false;
};

/// Takes the finding's release if it is at hand, and throws where one would have to be downloaded.
void choose_releases(const Finding& finding, const ShowOptions& given, TestOptions& options) {
  const std::string& against = options.against.name;
  if (const std::size_t at = against.find('@'); at != std::string::npos &&
                                                !given.is_given("--against") &&
                                                !is_fetched(against.substr(at + 1))) {
    throw Error("PyTorch {} is not at hand; give --against, with @VERSION to fetch it or @PATH",
                against.substr(at + 1));
  }
  if (given.is_given("--torch") || contains_any(options.target.target, {"@", "exec:"})) return;
  const std::string& release = finding.target.release;
  if (is_fetched(release)) {
    options.target.torch = release;
  } else if (!python_has_torch()) {
    throw Error("PyTorch {0} is not at hand; give --torch {0} to fetch it, or --torch PATH",
                release);
  }
}

std::string describe_needs(const Finding& finding, const ShowOptions& given) {
  TestOptions options = given.for_finding(finding);
  choose_releases(finding, given, options);
  const Setup setup(options);
  given.check_setup(finding, *setup.settings);
  const std::string release = to_string(setup.target->info().release);
  const std::optional<std::string> needs = find_needs(finding, *setup.settings);
  if (!needs) return fmt::format("not known, since the fault does not show here on {}", release);
  return finding.target.release == release ? *needs : fmt::format("on {}, {}", release, *needs);
}

/// A finding can be read on any machine, so it is shown whatever prevents running it.
void run_show(const ShowOptions& options) {
  const Finding finding = find_finding(options.name, options.test.out);
  const auto show_unrun = [&](const Error& why) {
    fmt::print("{}",
               explain_finding(
                   finding, fmt::format("not known, since the case was not run: {}", why.what())));
  };
  try {
    fmt::print("{}", explain_finding(finding,
                                     options.runs_nothing ? "" : describe_needs(finding, options)));
  } catch (const MissingOption& error) {
    show_unrun(error);
    throw Error("{}; --no-vary only reads the finding", error.what());
  } catch (const Error& error) {
    show_unrun(error);
  }
}

}  // namespace

void add_show(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App& command =
      *app.add_subcommand("show", "Explain a finding, and vary its case to see what it needs");
  options->add_to(command, "Its file, or the start of its id");
  command.get_option("--torch")->description("Default: the finding's release, if it is at hand");
  command.add_flag("--no-vary", options->runs_nothing, "Only read the finding, and run nothing");
  command.callback([options] { run_show(*options); });
}

}  // namespace atenfuzz::cli
