// `atenfuzz bisect`: the first bad and the first fixed release.
#include <algorithm>

#include "harness/campaign/bisection.hpp"
#include "harness/case/read_json.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz::cli {
namespace {

struct BisectOptions : OneFindingOptions {
  std::vector<std::string> releases;
  bool as_json = false;
};

Json read_finding_or_case(const BisectOptions& options) {
  if (std::filesystem::is_regular_file(options.name)) {
    Json json = read_json(options.name);
    const Field document(json, options.name);
    case_in(document)["op"].text();
    if (!json.contains("symptom")) return json;
  }
  return find_finding(options.name, options.test.out);
}

/// `--releases` varies the target, so that must be the side that is wrong.
void make_wrong_side_the_target(Json& finding, BisectOptions& options) {
  if (!finding.contains("against") || finding.value("wrong", "") != "against") return;
  std::swap(finding["target"], finding["against"]);
  finding["settings"].erase("against_path");
  if (finding["target"].value("libraries", Json()) !=
      finding["against"].value("libraries", Json())) {
    TestOptions& test = options.test;
    if (!test.against.libraries) test.against.libraries.emplace();
    std::swap(test.target.libraries, *test.against.libraries);
  }
  if (finding["kind"] != "mismatch") finding["oracle"] = kSandbox;
  const std::string symptom = finding["symptom"];
  if (symptom == "accepts-invalid") finding["symptom"] = "rejects-valid";
  if (symptom == "rejects-valid") finding["symptom"] = "accepts-invalid";
}

void print_bisection(const Json& bisection) {
  if (!bisection["title"].is_null()) {
    fmt::print("{}\n\n", paint(Colour::Bold, inert_value(bisection["title"])));
  }
  for (const Json& row : bisection["releases"]) {
    const std::string verdict = row["verdict"];
    const Colour colour = verdict == "bad"                        ? Colour::Red
                          : is_one_of(verdict, {"good", "fixed"}) ? Colour::Green
                                                                  : Colour::Yellow;
    fmt::print("  {:<8}  {}  {}{}\n", inert_value(row["release"]),
               paint(colour, fmt::format("{:<8}", verdict)), inert_value(row["note"]),
               row.contains("path") ? " (" + inert_value(row["path"]) + ")" : "");
  }
  const Json& oldest = bisection["oldest_bad"];
  if (oldest.is_null()) return fmt::print("\nNone of them shows the fault\n");
  const Json& fixed = bisection["first_fixed"];
  fmt::print("\nfirst bad:    {}\nfirst fixed:  {}\n",
             bisection["first_bad"].is_null()
                 ? fmt::format("not known, since none before {} is good", inert_value(oldest))
                 : inert_value(bisection["first_bad"]),
             fixed.is_null() ? "none of them" : inert_value(fixed));
}

void run_bisect(BisectOptions& options) {
  for (const std::string& release : options.releases) {
    if (!parse_release(release) && !std::filesystem::exists(release)) {
      throw Error("--releases: '{}' is neither a release, such as {}, nor a path that exists",
                  release, to_string(kDefaultRelease));
    }
  }
  Json document = read_finding_or_case(options);
  make_wrong_side_the_target(document, options);
  const TestOptions test =
      is_finding(document) ? options.for_finding(Field(document, options.name)) : options.test;
  if (contains_any(test.target.target, {"@"})) {
    throw Error("--target: leave out the '@' and what follows, since --releases chooses those");
  }
  const Json bisection = bisect(document, options.name, options.releases, test);
  const Json& rows = bisection["releases"];
  const auto has_verdict = [](const char* verdict) {
    return [verdict](const Json& row) { return row["verdict"] == verdict; };
  };
  if (options.as_json) {
    fmt::print("{}", pretty(bisection));
  } else {
    print_bisection(bisection);
  }
  if (const auto row = std::ranges::find_if(rows, has_verdict("untested")); row != rows.end()) {
    throw Error("{} could not be tested: {}", inert_value((*row)["release"]),
                (*row)["note"].get<std::string>());
  }
  if (std::ranges::all_of(rows, has_verdict("absent"))) {
    throw Error("{}: none of these releases can make the call, and have it judged", options.name);
  }
}

}  // namespace

void add_bisect(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<BisectOptions>();
  CLI::App& command =
      *app.add_subcommand("bisect", "Find the first bad and the first fixed release");
  command
      .add_option("--releases", options->releases,
                  "Releases, fetched on first use, or installations, in any order")
      ->type_name("VERSION|PATH,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->required();
  command.add_flag("--json", options->as_json, "Print the result as JSON");
  options->add_to(command, "A finding's file, the start of its id, or a case");
  command.get_option("--torch")->group("");
  command.callback([options] { run_bisect(*options); });
}

}  // namespace atenfuzz::cli
