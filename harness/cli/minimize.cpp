// `atenfuzz minimize`: shrinks a failing case and prints it, or reduces a corpus.
#include <algorithm>

#include "harness/case/corpus_files.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/report/terminal.hpp"
#include "harness/triage/finding_set.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {
namespace {

struct MinimizeOptions : FindingOptions {
  Path path;
};

std::string describe_corpus(const Json& figures) {
  const std::string cases = counted(figures["cases"], "case");
  return figures.contains("blocks") ? cases + " with " + counted(figures["blocks"], "block")
                                    : cases;
}

void run_reduce(const MinimizeOptions& options) {
  require_fuzzing();
  const Path& out = options.test.out;
  std::error_code no_such_folder;
  const bool is_in_place =
      out.empty() || std::filesystem::equivalent(out, options.path, no_such_folder);
  if (is_in_place && !std::filesystem::is_directory(options.path)) {
    throw Error("{}: only a folder is reduced in place; give --out DIR", options.path.string());
  }
  const Path& folder = is_in_place ? options.path : out;
  make_writable_folder(folder);
  TestOptions test = options.test;
  test.mapped_mb += kMappedForFuzzingMb;
  const Setup setup(test);
  const Reduction reduction = reduce_corpus(*setup.settings, options.path, is_in_place);
  if (is_in_place && !reduction.before.contains("blocks")) {
    throw Error(
        "without block coverage a reduction may lose some, so nothing is replaced; give --out DIR");
  }
  const std::vector<Path> written = write_corpus_files(folder, reduction.lines);
  const Descriptor from_readers = is_in_place ? lock_folder(folder, Holder::Writer) : Descriptor();
  for (const Path& file : reduction.replaced) {
    const auto is_file = [&](const Path& other) {
      return other.lexically_normal() == file.lexically_normal();
    };
    if (std::ranges::none_of(written, is_file)) std::filesystem::remove(file);
  }
  fmt::print("Reduced {} to {}, in {}\n", describe_corpus(reduction.before),
             describe_corpus(reduction.after), folder.string());
  if (reduction.kept_files == 0) return;
  fmt::print("Kept {} that atenfuzz did not write; --out DIR writes a reduced copy of all\n",
             counted(reduction.kept_files, "file"));
}

/// The folder may have a finding of that id already. What the run and the user have added to that
/// stays. An id does not tell targets or releases apart, and one of another target stays whole.
void add_finding_to(const Path& run, Finding finding) {
  if (const Path file = finding_file(run, finding.id); std::filesystem::exists(file)) {
    const Finding earlier = read_finding(file);
    if (earlier.target != finding.target) {
      throw Error("--out: {} was found on another target, and is left as it is", file.string());
    }
    if (!are_one_fault(earlier, finding) && finding.id != finding.second_id()) {
      finding.id = finding.second_id();
      return add_finding_to(run, std::move(finding));
    }
    std::tie(finding.hits, finding.known, finding.reason, finding.source, finding.notes) =
        std::tie(earlier.hits, earlier.known, earlier.reason, earlier.source, earlier.notes);
  }
  write_finding(run, finding);
}

void run_minimize(const MinimizeOptions& options) {
  if (std::filesystem::is_directory(options.path) ||
      lower_case(options.path.extension().string()) == ".jsonl") {
    return run_reduce(options);
  }
  const Json json = read_json(options.path);
  const std::string source = options.path;
  const Field document(json, source);
  const auto given =
      is_finding(json) ? std::optional(upgraded(read_as<Finding>(document), source)) : std::nullopt;
  const TestOptions test = given ? options.for_finding(*given) : options.test;
  Setup setup(test);
  setup.settings->finishes_minimizing = true;
  if (given) options.check_setup(*given, *setup.settings);

  const Field stored = case_in(document);
  const Catalog& catalog = setup.target->catalog();
  std::optional<Case> test_case =
      read_case_on(stored, catalog, setup.target->info().release).test_case;
  if (!test_case) test_case = read_case(stored, catalog);  // which says what does not fit
  std::vector<Finding> findings = replay_one(*setup.settings, *test_case, source).findings;
  std::erase_if(findings, std::not_fn(&Finding::confirmed));
  if (findings.empty()) {
    throw Error("{}: the case shows no fault on {}, so there is nothing to keep while it shrinks",
                source, label_of(setup.target->info()));
  }
  // A finding's case may show other faults besides its own.
  const auto own = std::ranges::find(findings, given ? given->first_id() : "", &Finding::id);
  if (own != findings.end()) {
    own->id = given->id;
  } else if (given) {
    fmt::print(stderr, "atenfuzz: {} does not show its own fault here, but this one:\n",
               inert(source));
  }
  const Finding& finding = own != findings.end() ? *own : findings.front();
  fmt::print(stderr, "{}\n", inert(finding.title));
  fmt::print("{}", pretty(finding.test_case.json));
  if (!test.out.empty()) add_finding_to(test.out, finding);
}

}  // namespace

void add_minimize(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<MinimizeOptions>();
  CLI::App& command = *app.add_subcommand(
      "minimize",
      "Shrink a case while it shows the same fault, or a corpus while it keeps its coverage");
  add_option(command, "path PATH", options->path,
             "A case, a finding, or a corpus: a folder or a .jsonl file")
      ->required()
      ->check(CLI::ExistingPath.description(""));
  options->add_to(command);
  command.get_option("--out")->description(
      "For a case, the run to add its finding to. For a corpus, where the reduced copy goes");
  command.callback([options] { run_minimize(*options); });
}

}  // namespace atenfuzz::cli
