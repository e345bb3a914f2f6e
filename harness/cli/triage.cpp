// `atenfuzz triage`: lists a run's findings by root, worst first.
#include "harness/case/catalog.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/oracle/violation.hpp"
#include "harness/report/overview.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/support/command.hpp"
#include "harness/triage/known.hpp"

namespace atenfuzz::cli {
namespace {

constexpr std::size_t kOneScreen = 8;  // roots

struct TriageOptions {
  Path run = kLatestRun;
  std::vector<std::string> ops;
  std::vector<std::string> kinds;
  std::vector<std::string> sides;
  std::vector<Path> known;
  bool only_new = false;
  bool only_known = false;
  bool as_json = false;
  bool lists_all = false;

  bool selects(const Finding& finding) const {
    return (ops.empty() || any_glob_names(ops, finding.op)) &&
           (kinds.empty() || std::ranges::count(kinds, name(finding.kind)) > 0) &&
           (sides.empty() || std::ranges::count(sides, name(finding.blame())) > 0) &&
           !(finding.known || finding.inherited ? only_new : only_known);
  }
};

Json roots_with_findings(std::span<const Root> roots) {
  Json all = Json::array();
  for (const Root& root : roots) {
    Json& json = all.emplace_back(to_json(root));
    json["cause"] = root.findings.front()->cause;
    json["title"] = root.findings.front()->title;
    json["wrong"] = name(root.findings.front()->blame());
    json["case"] = root.findings.front()->test_case.json;
  }
  return all;
}

void run_triage(const TriageOptions& options) {
  const KnownFindings known(options.known);
  StoredRun run = read_run(options.run);
  if (!run.summary.is_null() && !run.summary.value("complete", true)) {
    fmt::print(stderr, "atenfuzz: this run was cut short, or is still going\n");
  }
  for (Finding& finding : run.findings) {
    if (known.reason_for(finding) != nullptr) finding.known = true;
  }
  const std::size_t hidden = std::erase_if(
      run.findings, [&](const Finding& finding) { return !options.selects(finding); });
  const std::vector<Root> roots = rank_roots(run.findings);
  if (options.as_json) return fmt::print("{}", pretty(roots_with_findings(roots)));

  std::size_t listed = 0;
  for (const Root& root : roots) listed += root.findings.size();
  fmt::print("{}{}, {} new, with {}",
             describe_roots(roots, options.lists_all ? std::nullopt : std::optional(kOneScreen)),
             counted(roots.size(), "root"),
             std::ranges::count_if(roots, [](const Root& root) { return root.fresh > 0; }),
             counted(listed, "finding"));
  if (listed < run.findings.size()) fmt::print("; {} unconfirmed", run.findings.size() - listed);
  if (hidden > 0) fmt::print("; {} filtered out", hidden);
  fmt::print("\n");
  if (listed > 0 && std::filesystem::is_directory(options.run)) {
    fmt::print(
        "`atenfuzz show ID --out {}` explains one{}\n", printable(shell_word(options.run.string())),
        roots.size() > kOneScreen && !options.lists_all ? ", and --all lists every root" : "");
  }
}

}  // namespace

void add_triage(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<TriageOptions>();
  CLI::App& command = *app.add_subcommand("triage", "List a run's findings by root, worst first");
  add_option(command, "run DIR", options->run, "A run's folder, or any folder of findings")
      ->capture_default_str();
  add_option(command, "--ops GLOB,...", options->ops, "Only the findings of these operators");
  command.add_option("--kind", options->kinds, "Only the findings of these kinds")
      ->check(CLI::IsMember(names_of(Violation::Kind{})))
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--wrong", options->sides, "After --against: only where this side is wrong")
      ->check(CLI::IsMember(names_of(Blame{})))
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::Option* only_new = command.add_flag("--new", options->only_new, "Only new findings");
  command.add_flag("--only-known", options->only_known, "Only known and inherited findings")
      ->excludes(only_new);
  add_option(command, "--known PATH", options->known,
             "Findings that have become known since the run");
  command.add_flag("--all", options->lists_all, "List every root, and not just a screenful");
  command.add_flag("--json", options->as_json, "Print the roots as JSON");
  ignore_torch_option(command);
  command.callback([options] { run_triage(*options); });
}

}  // namespace atenfuzz::cli
