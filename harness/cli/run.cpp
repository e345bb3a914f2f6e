// `atenfuzz run`: the conformance sweep.
#include <algorithm>

#include "harness/campaign/examples.hpp"
#include "harness/cli/case_options.hpp"
#include "harness/cli/run_writer.hpp"
#include "harness/generate/skipped.hpp"

namespace atenfuzz::cli {
namespace {

struct RunOptions {
  TestOptions test{.out = kLatestRun};
  CaseOptions generation;
  std::uint64_t cases = 0;
  bool valid_only = false;
  std::vector<Path> seeds;
};

/// A sweep of everything takes about a minute, and one of a few operators goes deeper. Cases with
/// sparse, quantized and nested tensors, one in nine, come on top of the others.
std::uint64_t default_cases(const std::vector<const Schema*>& overloads, const Settings& settings) {
  if (settings.context.target.compiles())
    return std::clamp<std::uint64_t>(1024 / overloads.size(), 8, 128);
  const std::uint64_t total = settings.makes_special_tensors ? 337'500 : 300'000;
  const auto usual = std::ranges::count(
      overloads, false, [](const Schema* schema) { return is_for_special_tensors(*schema); });
  return std::clamp<std::uint64_t>(total / std::max<std::uint64_t>(usual, 1), 100, 2000);
}

Status run_sweep(const RunOptions& options) {
  if (options.test.out.empty()) throw Error("--out may not be empty");
  refuse_to_displace(options.seeds, options.test.out);
  Setup setup(options.test);
  Settings& settings = *setup.settings;
  const CaseOptions& generation = options.generation;
  generation.apply_to(settings, options.test);
  settings.makes_special_tensors &= !options.valid_only;
  load_examples(options.seeds, settings);
  const std::vector<const Schema*> overloads = generation.overloads(settings);
  settings.cases =
      options.cases != 0 ? options.cases : default_cases(generation.selected(settings), settings);
  settings.valid_only = options.valid_only;
  Json described = {{"cases_per_overload", settings.cases}, {"valid_only", settings.valid_only}};
  if (!options.seeds.empty()) described["seeds"] = options.seeds;
  described.update(generation.describe(settings));
  RunWriter writer(settings, options.test.out, overloads.size(), described);
  generation.note_skipped(settings, writer.summary());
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
  add_option(command, "--seeds PATH", options->seeds,
             "Example calls, from which the cases of their overloads are derived. Without --ops, "
             "only those are tested")
      ->check(CLI::ExistingPath.description(""));
  command.add_flag("--valid", options->valid_only, "Make only calls that are meant to be valid");
  command.get_option("--valid")->excludes("--calls");
  add_test_options(command, options->test);
  command.callback([options, &status] { status = run_sweep(*options); });
}

}  // namespace atenfuzz::cli
