// `atenfuzz report`: prints a run in one of the formats.
#include <algorithm>
#include <cstdlib>

#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/finding_lookup.hpp"
#include "harness/report/format/format.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {
namespace {

/// The whole run, or the findings that an id or `--ops` selects, without the run's counts.
StoredRun chosen_findings(const std::string& subject, const Path& out,
                          std::span<const std::string> ops) {
  const bool is_id = !std::filesystem::exists(subject) &&
                     lower_case(subject).find_first_not_of("0123456789abcdef") == std::string::npos;
  const Path file = is_id ? locate_finding(subject, out) : Path(subject);
  StoredRun run = read_run(is_id ? file.parent_path() : file);
  if (!is_id && ops.empty()) return run;
  const std::string root = is_id ? read_finding(file).root : "";
  std::erase_if(run.findings, [&](const Finding& finding) {
    return (is_id && finding.root != root) || (!ops.empty() && !any_glob_names(ops, finding.op));
  });
  if (!run.summary.is_object()) {
    if (run.findings.empty()) throw Error("--ops selects no finding of {}", subject);
    return run;
  }
  // The rest of the summary counts what is left out too.
  Json summary = {{"ops", Json::object()}};
  for (const char* member : {"target", "against", "baseline", "complete", "inconclusive"}) {
    if (run.summary.contains(member)) summary[member] = run.summary[member];
  }
  run.summary = std::move(summary);
  return run;
}

}  // namespace

void add_report(CLI::App& app, Status& /*status*/) {
  struct ReportOptions {
    std::string subject = kLatestRun;
    Path out = kLatestRun;
    std::vector<std::string> ops;
    std::string format;
    TrialOptions trials;
  };
  const auto options = std::make_shared<ReportOptions>();
  std::vector<std::string> names;
  std::string descriptions;
  for (const ReportFormat& format : kReportFormats) {
    names.emplace_back(format.name);
    descriptions += fmt::format("{}: {}\n", format.name, format.description);
  }
  CLI::App& command =
      *app.add_subcommand("report", "Print a run as HTML, Markdown, JUnit or a CI summary");
  add_option(command, "run DIR|ID", options->subject,
             "A run's folder, any folder of findings, one finding, or the start of an id, which "
             "stands for its root")
      ->capture_default_str();
  add_option(command, "--out DIR", options->out, "The run in which to look for an id")
      ->capture_default_str();
  add_option(command, "--ops GLOB,...", options->ops, "Only the findings of these operators");
  add_option(command, "--format F", options->format, descriptions)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->required();
  add_trial_options(command, options->trials);
  command.callback([options] {
    setenv("NO_COLOR", "1", 1);  // it is a document, even on a terminal
    const StoredRun run = chosen_findings(options->subject, options->out, options->ops);
    const auto* format = std::ranges::find(kReportFormats, options->format, &ReportFormat::name);
    fmt::print("{}", format->write(RunReport(run, options->trials)));
  });
}

}  // namespace atenfuzz::cli
