// `atenfuzz run`: the conformance sweep.
#include <algorithm>
#include <regex>

#include "harness/cli/options.hpp"
#include "harness/cli/recorder.hpp"
#include "harness/generate/skipped.hpp"

namespace atenfuzz::cli {
namespace {

struct RunOptions {
  TrialOptions trial{.out = "reports/latest"};
  std::vector<std::string> ops;
  std::uint64_t cases = 0;
  std::uint64_t seed = 0;
  std::int64_t max_elements = 4096;
  std::string shard = "0/1";
};

struct Shard {
  std::size_t index = 0;
  std::size_t count = 0;
};

Shard parse_shard(const std::string& text) {
  std::smatch parts;
  const bool matches = std::regex_match(text, parts, std::regex(R"((\d{1,9})/(\d{1,9}))"));
  const Shard shard = matches ? Shard{std::stoul(parts[1]), std::stoul(parts[2])} : Shard{};
  if (shard.index >= shard.count) {
    throw Error("--shard: expected I/N with I from 0 to N - 1, found '{}'", text);
  }
  return shard;
}

/// A sweep of everything takes under a minute, and one of a few operators goes deeper.
std::uint64_t default_cases(std::size_t overloads) {
  return std::clamp<std::uint64_t>(300'000 / overloads, 100, 2000);
}

Status run_sweep(const RunOptions& options) {
  const Shard shard = parse_shard(options.shard);
  if (options.trial.out.empty()) throw Error("--out may not be empty");
  Setup setup(options.trial);
  const Catalog& catalog = setup.target->catalog();
  std::vector<const Schema*> selected = catalog.select(options.ops);
  const Schema& first = *selected.front();
  std::erase_if(selected,
                [&](const Schema* schema) { return why_skipped(*schema, catalog).has_value(); });
  if (selected.empty()) {
    throw Error("no case was run: {} is left out, since {}", first.op,
                *why_skipped(first, catalog));
  }
  std::vector<const Schema*> overloads;
  for (std::size_t i = shard.index; i < selected.size(); i += shard.count) {
    overloads.push_back(selected[i]);
  }
  if (overloads.empty()) {
    throw Error("no case was run: shard {} gets none of the {}", options.shard,
                counted(selected.size(), "overload"));
  }

  Settings& settings = *setup.settings;
  settings.seed = options.seed;
  settings.cases = options.cases != 0 ? options.cases : default_cases(selected.size());
  settings.max_elements = options.max_elements;
  Recorder recorder(settings, options.trial.out, overloads.size(),
                    {{"cases_per_overload", settings.cases},
                     {"max_elements", settings.max_elements},
                     {"shard", {{"index", shard.index}, {"count", shard.count}}}});
  recorder.record([&](const OnOverload& on_overload) { sweep(settings, overloads, on_overload); });
  return recorder.conclude();
}

}  // namespace

void add_run(CLI::App& app, Status& status) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command =
      *app.add_subcommand("run", "Test each overload on a fixed number of generated cases");
  command
      .add_option("--ops", options->ops,
                  "Operators, such as matmul, fft_* or aten::add.Tensor. Default: all")
      ->type_name("GLOB,...")
      ->delimiter(',');
  command
      .add_option("--cases", options->cases,
                  "For each overload. Default: 2000 for a few overloads, down to 100 for all")
      ->type_name("N")
      ->transform(whole_number(1, std::uint64_t{1} << 40));
  command.add_option("--seed", options->seed, "The same seed gives the same cases")
      ->type_name("N")
      ->transform(whole_number(0, UINT64_MAX))
      ->capture_default_str();
  command.add_option("--max-elements", options->max_elements, "For each generated tensor")
      ->type_name("N")
      ->transform(whole_number(1, kMaxElements))
      ->capture_default_str();
  command
      .add_option("--shard", options->shard,
                  "Test only the Ith of N shares of the overloads, counting from 0")
      ->type_name("I/N");
  options->trial.add_to(command);
  command.callback([options, &status] { status = run_sweep(*options); });
}

}  // namespace atenfuzz::cli
