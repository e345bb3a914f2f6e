// `atenfuzz triage`: lists a run's findings by cause, worst first.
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

struct TriageOptions {
  Path run = "reports/latest";
  std::vector<std::string> ops;
  std::vector<std::string> kinds;
  std::vector<std::string> sides;
  std::vector<Path> known;
  bool only_new = false;
  bool only_known = false;
  bool as_json = false;

  bool selects(const Finding& finding) const {
    return (ops.empty() || any_glob_names(ops, finding.op)) &&
           (kinds.empty() || std::ranges::count(kinds, name(finding.kind)) > 0) &&
           (sides.empty() || std::ranges::count(sides, name(finding.blame())) > 0) &&
           !(finding.known ? only_new : only_known);
  }
};

Json causes_with_findings(std::span<const Cause> causes) {
  Json all = Json::array();
  for (const Cause& cause : causes) {
    Json& json = all.emplace_back(to_json(cause));
    json["title"] = cause.findings.front()->title;
    json["wrong"] = name(cause.findings.front()->blame());
    json["case"] = cause.findings.front()->test_case.json;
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
  const std::vector<Cause> causes = rank_causes(run.findings);
  if (options.as_json) return fmt::print("{}", pretty(causes_with_findings(causes)));

  std::size_t listed = 0;
  for (const Cause& cause : causes) listed += cause.findings.size();
  fmt::print("{}{}, {} new, with {}", describe_causes(causes), counted(causes.size(), "cause"),
             std::ranges::count_if(causes, [](const Cause& cause) { return cause.fresh > 0; }),
             counted(listed, "finding"));
  if (listed < run.findings.size()) fmt::print("; {} unconfirmed", run.findings.size() - listed);
  if (hidden > 0) fmt::print("; {} filtered out", hidden);
  fmt::print("\n");
  if (listed > 0 && std::filesystem::is_directory(options.run)) {
    fmt::print("`atenfuzz show ID --out {}` explains one\n",
               printable(shell_word(options.run.string())));
  }
}

}  // namespace

void add_triage(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<TriageOptions>();
  CLI::App& command = *app.add_subcommand("triage", "List a run's findings by cause, worst first");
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
  command.add_flag("--only-known", options->only_known, "Only known findings")->excludes(only_new);
  add_option(command, "--known PATH", options->known,
             "Findings that have become known since the run");
  command.add_flag("--json", options->as_json, "Print the causes as JSON");
  ignore_torch_option(command);
  command.callback([options] { run_triage(*options); });
}

}  // namespace atenfuzz::cli
