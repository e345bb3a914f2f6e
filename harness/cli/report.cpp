// `atenfuzz report`: prints a run in one of the formats.
#include <algorithm>
#include <cstdlib>

#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/format/format.hpp"

namespace atenfuzz::cli {

void add_report(CLI::App& app, Status& /*status*/) {
  struct ReportOptions {
    Path run = "reports/latest";
    std::string format;
  };
  const auto options = std::make_shared<ReportOptions>();
  std::vector<std::string> names;
  std::string descriptions;
  for (const ReportFormat& format : kReportFormats) {
    names.emplace_back(format.name);
    descriptions += fmt::format("{}: {}\n", format.name, format.description);
  }
  CLI::App& command = *app.add_subcommand("report", "Print a run as HTML, Markdown or JUnit");
  add_option(command, "run DIR", options->run,
             "A run's folder, any folder of findings, or one finding")
      ->capture_default_str();
  add_option(command, "--format F", options->format, descriptions)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->required();
  ignore_torch_option(command);
  command.callback([options] {
    setenv("NO_COLOR", "1", 1);  // it is a document, even on a terminal
    const StoredRun run = read_run(options->run);
    const auto* format = std::ranges::find(kReportFormats, options->format, &ReportFormat::name);
    fmt::print("{}", format->write(RunReport(run)));
  });
}

}  // namespace atenfuzz::cli
