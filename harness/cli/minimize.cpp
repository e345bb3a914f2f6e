// `atenfuzz minimize`: shrinks a failing case and prints it, or reduces a corpus.
#include <algorithm>

#include "harness/case/corpus_files.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/cli/options.hpp"
#include "harness/cli/recorder.hpp"
#include "harness/fuzz/fuzz.hpp"

namespace atenfuzz::cli {
namespace {

struct MinimizeOptions {
  TrialOptions trial;
  Path path;
};

std::string describe_corpus(const Json& figures) {
  const std::string cases = counted(figures["cases"], "case");
  return figures.contains("blocks") ? cases + " with " + counted(figures["blocks"], "block")
                                    : cases;
}

/// A finding, or a case with a note, holds more than a corpus would keep of it.
void refuse_to_replace_more_than_cases(const Path& folder) {
  for_each_stored_case(folder, [](const Field& stored, const std::string& source) {
    const Json& whole = stored.document();
    if (whole.size() > (whole.contains("format") ? 3 : 2) || &whole != &stored.json()) {
      throw Error("{} holds more than a case, so it is not replaced; give --out DIR", source);
    }
  });
}

void run_reduce(const MinimizeOptions& options) {
  require_fuzzing();
  const Path& out = options.trial.out;
  std::error_code no_such_folder;
  const bool is_in_place =
      out.empty() || std::filesystem::equivalent(out, options.path, no_such_folder);
  if (is_in_place && !std::filesystem::is_directory(options.path)) {
    throw Error("{}: only a folder is reduced in place; give --out DIR", options.path.string());
  }
  // A campaign may add to the folder meanwhile, and what it adds must stay.
  const std::vector<Path> replaced = is_in_place ? stored_files(options.path) : std::vector<Path>();
  if (is_in_place) refuse_to_replace_more_than_cases(options.path);
  const Path& folder = is_in_place ? options.path : out;
  make_writable_folder(folder);

  const Setup setup(options.trial);
  const Reduction reduction = reduce_corpus(*setup.settings, options.path);
  if (is_in_place && !reduction.before.contains("blocks")) {
    throw Error(
        "without block coverage a reduction may lose some, so nothing is replaced; give --out DIR");
  }
  const std::vector<Path> written = write_corpus_files(folder, reduction.lines);
  const Descriptor from_readers = is_in_place ? lock_folder(folder, Holder::Writer) : Descriptor();
  for (const Path& file : replaced) {
    if (std::ranges::count(written, file) == 0) std::filesystem::remove(file);
  }
  fmt::print("Reduced {} to {}, in {}\n", describe_corpus(reduction.before),
             describe_corpus(reduction.after), folder.string());
}

void run_minimize(MinimizeOptions options) {
  if (std::filesystem::is_directory(options.path) ||
      lower_case(options.path.extension().string()) == ".jsonl") {
    return run_reduce(options);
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
                source, label_of(setup.target->info()));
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
      "minimize",
      "Shrink a case while it shows the same fault, or a corpus while it keeps its coverage");
  command.add_option("path", options->path, "A case, a finding, or a folder of cases")
      ->type_name("PATH")
      ->required()
      ->check(CLI::ExistingPath.description(""));
  add_trial_options(command, options->trial);
  command.callback([options] { run_minimize(*options); });
}

}  // namespace atenfuzz::cli
