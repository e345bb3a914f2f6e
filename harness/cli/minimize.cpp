// `atenfuzz minimize`: shrinks a failing case, and prints it.
#include <algorithm>

#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/cli/options.hpp"
#include "harness/cli/recorder.hpp"

namespace atenfuzz::cli {
namespace {

struct MinimizeOptions {
  TrialOptions trial;
  Path path;
};

void run_minimize(MinimizeOptions options) {
  if (std::filesystem::is_directory(options.path) || options.path.extension() == ".jsonl") {
    throw Error("{}: minimize takes one case; `replay --out DIR` minimizes the faults of many",
                options.path.string());
  }
  const Json json = read_json(options.path);
  const std::string source = options.path;
  const Field document(json, source);
  options.trial.known.clear();  // a known crash would be left as it is
  const Setup setup(options.trial);
  const Case test_case = read_case(case_in(document), setup.target->catalog());
  const Batch batch{test_case.schema, {{encode(test_case), source}}};
  Recorder recorder(*setup.settings, {}, 1);
  recorder.record(
      [&](const OnOverload& on_overload) { replay(*setup.settings, {&batch, 1}, on_overload); });

  std::vector<Json> findings = recorder.summary().findings();
  std::erase_if(findings, [](const Json& finding) { return finding["confirmed"] == false; });
  if (findings.empty()) {
    throw Error("{}: the case shows no fault on {}, so there is nothing to keep while it shrinks",
                source, to_string(setup.target->info().release));
  }
  // A finding's case may show other faults besides its own.
  const auto own = std::ranges::find(findings, json.value("id", Json()),
                                     [](const Json& finding) { return finding["id"]; });
  const Json& finding = own != findings.end() ? *own : findings.front();
  if (!options.trial.out.empty()) write_finding(options.trial.out, finding);
  fmt::print(stderr, "{}\n", printable(finding["title"].get<std::string>()));
  fmt::print("{}", pretty(finding["case"]));
}

}  // namespace

void add_minimize(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<MinimizeOptions>();
  CLI::App& command = *app.add_subcommand(
      "minimize", "Shrink a case for as long as it shows the same fault, and print it");
  command.add_option("path", options->path, "A case or a finding")
      ->type_name("PATH")
      ->required()
      ->check(CLI::ExistingPath.description(""));
  options->trial.add_to(command);
  command.callback([options] { run_minimize(*options); });
}

}  // namespace atenfuzz::cli
