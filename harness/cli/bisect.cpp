// `atenfuzz bisect`: the first bad and the first fixed release.
#include <algorithm>

#include "harness/campaign/bisection.hpp"
#include "harness/case/read_json.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/finding_lookup.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz::cli {
namespace {

struct BisectOptions : OneFindingOptions {
  std::vector<std::string> releases;
  bool as_json = false;
};

/// `--releases` varies the target, so that must be the side that is wrong.
void make_wrong_side_the_target(Finding& finding, TestOptions& test) {
  if (!finding.against || finding.wrong != Blame::Against) return;
  std::swap(finding.target, *finding.against);
  if (finding.settings) finding.settings->against_path.clear();
  if (finding.target.libraries != finding.against->libraries) {
    if (!test.against.libraries) test.against.libraries.emplace();
    std::swap(test.target.libraries, *test.against.libraries);
  }
  if (finding.kind != Violation::Kind::Mismatch) finding.oracle = kSandbox;
  if (kAcceptsInvalid.is_in(finding)) {
    finding.symptom = kRejectsValid.name;
  } else if (kRejectsValid.is_in(finding)) {
    finding.symptom = kAcceptsInvalid.name;
  }
}

void print_bisection(const Bisection& bisection) {
  if (bisection.title) fmt::print("{}\n\n", paint(Colour::Bold, inert(*bisection.title)));
  for (const auto& [release, path, verdict, note] : bisection.releases) {
    const Colour colour = verdict == "bad"                        ? Colour::Red
                          : is_one_of(verdict, {"good", "fixed"}) ? Colour::Green
                                                                  : Colour::Yellow;
    fmt::print("  {:<8}  {}  {}{}\n", inert(release), paint(colour, fmt::format("{:<8}", verdict)),
               inert(note), path.empty() ? "" : " (" + inert(path) + ")");
  }
  if (!bisection.oldest_bad) return fmt::print("\nNone of them shows the fault\n");
  const std::string unknown =
      fmt::format("not known, since none before {} is good", *bisection.oldest_bad);
  fmt::print("\nfirst bad:    {}\nfirst fixed:  {}\n", inert(bisection.first_bad.value_or(unknown)),
             inert(bisection.first_fixed.value_or("none of them")));
}

void run_bisect(BisectOptions& options) {
  for (const std::string& release : options.releases) {
    if (!parse_release(release) && !std::filesystem::exists(release)) {
      throw Error("--releases: '{}' is neither a release, such as {}, nor a path that exists",
                  release, to_string(kDefaultRelease));
    }
  }
  Json document = std::filesystem::is_regular_file(options.name) ? read_json(options.name) : Json();
  std::optional<Finding> finding;
  if (document.is_null() || is_finding(document)) {
    finding = find_finding(options.name, options.test.out);
    make_wrong_side_the_target(*finding, options.test);
    document = finding->to_json();
  }
  const Field whole(document, options.name);
  const Field stored = case_in(whole);
  read_as<StoredCase>(stored);  // so that a mistake does not wait for a download
  const TestOptions test = finding ? options.for_finding(*finding) : options.test;
  if (contains_any(test.target.target, {"@"})) {
    throw Error("--target: leave out the '@' and what follows, since --releases chooses those");
  }
  const Bisection bisection = bisect(stored, finding, options.releases, test);
  const auto& rows = bisection.releases;
  if (options.as_json) {
    fmt::print("{}", pretty(json_of(bisection)));
  } else {
    print_bisection(bisection);
  }
  if (const auto row = std::ranges::find(rows, "untested", &ReleaseVerdict::verdict);
      row != rows.end()) {
    throw Error("{} could not be tested: {}", inert(row->release), row->note);
  }
  if (std::ranges::count(rows, "absent", &ReleaseVerdict::verdict) == std::ssize(rows)) {
    throw Error("{}: none of these releases can make the call, and have it judged", options.name);
  }
}

}  // namespace

void add_bisect(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<BisectOptions>();
  CLI::App& command =
      *app.add_subcommand("bisect", "Find the first bad and the first fixed release");
  add_option(command, "--releases VERSION|PATH,...", options->releases,
             "Releases, fetched on first use, or installations, in any order")
      ->required();
  command.add_flag("--json", options->as_json, "Print the result as JSON");
  options->add_to(command, "A finding's file, the start of its id, or a case");
  command.get_option("--torch")->group("");
  command.callback([options] { run_bisect(*options); });
}

}  // namespace atenfuzz::cli
