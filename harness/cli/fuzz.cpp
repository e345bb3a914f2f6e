// `atenfuzz fuzz`: a coverage-guided campaign.
#include <cmath>

#include "harness/cli/case_options.hpp"
#include "harness/cli/run_writer.hpp"
#include "harness/fuzz/fuzz.hpp"

namespace atenfuzz::cli {
namespace {

struct FuzzOptions {
  TestOptions test{.out = kLatestRun};
  CaseOptions cases;
  FuzzPlan plan;
  double seconds = 0;
  std::string guidance = "blocks";
};

std::string describe_progress(const Json& members, double seconds) {
  const std::string blocks = members.contains("blocks") ? counted(members["blocks"], "block") + ", "
                             : members.contains("lines") ? counted(members["lines"], "line") + ", "
                                                         : "";
  return fmt::format("{:.0f}/{:.0f} s, {}{} kept", members["seconds"].get<double>(), seconds,
                     blocks, members["corpus"].get<std::uint64_t>());
}

void make_corpus_folder(const Path& folder) {
  try {
    make_writable_folder(folder);
  } catch (const Error& error) {
    throw Error("--corpus: {}{}", error.what(),
                std::filesystem::is_directory(folder) ? "; --seeds only reads a folder" : "");
  }
}

Status run_fuzz(FuzzOptions options) {
  require_fuzzing();
  if (std::isnan(options.seconds)) throw Error("--time: expected a number of seconds");
  if (options.test.out.empty()) throw Error("--out may not be empty");
  FuzzPlan& plan = options.plan;
  if (!plan.corpus.empty() && is_within(options.test.out, plan.corpus)) {
    throw Error("--out: the reports would be inside the corpus {}, and be read as part of it",
                plan.corpus.string());
  }
  refuse_to_displace(plan.seeds, options.test.out);
  if (!plan.corpus.empty()) {
    make_corpus_folder(plan.corpus);
    refuse_to_displace({&plan.corpus, 1}, options.test.out);
  }
  plan.time = Seconds(options.seconds);
  plan.guidance = enum_named<Guidance>(options.guidance).value();
  options.test.mapped_mb += kMappedForFuzzingMb;
  options.test.target.counts_lines = compiles(options.test.target.target);
  Setup setup(options.test);
  Settings& settings = *setup.settings;
  options.cases.apply_to(settings, options.test);
  settings.time_to_minimize = Seconds(2);
  const std::vector<const Schema*> overloads = options.cases.overloads(settings);
  Json described = {{"time", options.seconds}};
  described.update(options.cases.describe(settings));
  RunWriter writer(settings, options.test.out, overloads.size(), described);
  options.cases.note_skipped(settings, writer.summary());
  for (const Schema* schema : overloads)
    writer.summary().leave_out(schema->op, "there was no time for it");
  writer.record([&](const OnOverload& on_overload) {
    fuzz(settings, plan, overloads, on_overload, [&](const Json& members) {
      writer.summary().describe(members);
      writer.set_stage(describe_progress(members, options.seconds));
    });
    if (writer.summary().total("cases") == 0) throw Error("no case was run: raise --time");
  });
  return writer.conclude();
}

}  // namespace

void add_fuzz(CLI::App& app, Status& status) {
  const auto options = std::make_shared<FuzzOptions>();
  CLI::App& command =
      *app.add_subcommand("fuzz", "Search for faults for a given time, guided by coverage");
  add_option(command, "--time SECONDS", options->seconds,
             "How long to search, once the corpus is read")
      ->required()
      ->check(CLI::Range(0.1, 1e7).description(""));
  add_option(command, "--corpus DIR", options->plan.corpus,
             "A folder of cases to resume from and to add to");
  add_option(command, "--seeds PATH", options->plan.seeds,
             "More cases to start from, which are only read")
      ->check(CLI::ExistingPath.description(""));
  command.add_option("--guidance", options->guidance, "What makes a case worth keeping")
      ->check(CLI::IsMember(names_of(Guidance{})))
      ->capture_default_str();
  options->cases.add_to(command);
  add_test_options(command, options->test);
  command.callback([options, &status] { status = run_fuzz(*options); });
}

}  // namespace atenfuzz::cli
