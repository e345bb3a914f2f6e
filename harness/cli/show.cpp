// `atenfuzz show`: explains one finding.
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/run_folder.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {

void add_show(CLI::App& app, Status& /*status*/) {
  struct ShowOptions {
    std::string finding;
    Path out = "reports/latest";
    TargetOptions target;
  };
  const auto options = std::make_shared<ShowOptions>();
  CLI::App& command = *app.add_subcommand("show", "Explain a finding");
  command.add_option("finding", options->finding, "Its file, or its id")
      ->type_name("PATH")
      ->required();
  command.add_option("--out", options->out, "The run in which to look for an id")
      ->type_name("DIR")
      ->capture_default_str();
  // A finding says all that is shown, but scripts pass the same --torch to every command.
  command.add_option("--torch", options->target.torch)->group("");
  command.callback([options] {
    const bool is_file = std::filesystem::exists(options->finding);
    const Path file =
        is_file ? Path(options->finding) : finding_file(options->out, options->finding);
    if (!std::filesystem::exists(file)) {
      throw Error("{} is neither a file nor the id of a finding in {}", options->finding,
                  options->out.string());
    }
    fmt::print("{}", explain_finding(read_finding(file)));
  });
}

}  // namespace atenfuzz::cli
