// `atenfuzz run`: the conformance sweep.
#include <algorithm>

#include "harness/cli/case_options.hpp"
#include "harness/cli/run_writer.hpp"

namespace atenfuzz::cli {
namespace {

struct RunOptions {
  TestOptions test{.out = "reports/latest"};
  CaseOptions generation;
  std::uint64_t cases = 0;
  bool valid_only = false;
};

/// A sweep of everything takes under a minute, and one of a few operators goes deeper.
std::uint64_t default_cases(std::size_t overloads) {
  return std::clamp<std::uint64_t>(300'000 / overloads, 100, 2000);
}

Status run_sweep(const RunOptions& options) {
  if (options.test.out.empty()) throw Error("--out may not be empty");
  Setup setup(options.test);
  Settings& settings = *setup.settings;
  const CaseOptions& generation = options.generation;
  const Catalog& catalog = settings.context.catalog;
  const std::vector<const Schema*> overloads = generation.overloads(catalog);
  generation.apply_to(settings, options.test);
  settings.cases =
      options.cases != 0 ? options.cases : default_cases(generation.selected(catalog).size());
  settings.valid_only = options.valid_only;
  RunWriter writer(settings, options.test.out, overloads.size(),
                   {{"cases_per_overload", settings.cases},
                    {"max_elements", settings.max_elements},
                    {"valid_only", settings.valid_only},
                    {"shard", generation.shard()}});
  generation.note_skipped(catalog, writer.summary());
  writer.record([&](const OnOverload& on_overload) { sweep(settings, overloads, on_overload); });
  return writer.conclude();
}

}  // namespace

void add_run(CLI::App& app, Status& status) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command =
      *app.add_subcommand("run", "Test each overload on a fixed number of generated cases");
  options->generation.add_to(command);
  add_option(command, "--cases N", options->cases,
             "For each overload. Default: 2000 for a few overloads, down to 100 for all")
      ->transform(whole_number(1, std::uint64_t{1} << 40));
  command.add_flag("--valid", options->valid_only, "Make only calls that are meant to be valid");
  add_test_options(command, options->test);
  command.callback([options, &status] { status = run_sweep(*options); });
}

}  // namespace atenfuzz::cli
