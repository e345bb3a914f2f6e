#include "harness/report/format/run_report.hpp"

#include <algorithm>

#include "harness/report/reproducer/reproducer.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/finding.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz {
namespace {

Json summary_or_stand_in(const StoredRun& run) {
  if (!run.summary.is_null()) return run.summary;
  const Finding& first = run.findings.front();
  Json summary = {{"target", json_of(first.target)}, {"ops", Json::object()}};
  if (first.against) summary["against"] = json_of(first.against);
  return summary;
}

std::optional<std::string> trouble_with(const Field& summary, std::size_t findings) {
  if (const auto complete = summary.find("complete"); complete && !complete->boolean()) {
    return "the run is incomplete: it failed, was interrupted, lacks a shard or is still going";
  }
  if (const auto written = summary.find("findings"); written && written->json() > findings) {
    return fmt::format("the run is incomplete: its folder holds {} of its {}", findings,
                       counted(written->integer(), "finding"));
  }
  if (const auto why = summary.find("inconclusive")) return why->text();
  return std::nullopt;
}

std::vector<std::string> stale_lines(const Field& summary) {
  const auto stale = summary.find("stale");
  std::vector<std::string> lines(stale ? stale->length() : 0);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Field item = stale->item(i);
    lines[i] = fmt::format("{}: {} ({})", inert(first_line(item["file"].text())),
                           describe_entry(item["entry"].json()),
                           item["retried"].boolean() ? "no longer fails" : "did not show");
  }
  return lines;
}

}  // namespace

RunReport::RunReport(const StoredRun& run, TrialOptions trials)
    : trials(std::move(trials)),
      summary_file(run.path / "summary.json"),
      summary(summary_or_stand_in(run)),
      roots(rank_new_roots_first(run.findings)),
      fresh(std::ranges::count_if(run.findings, &Finding::is_new)),
      subject(describe_subject(summary)) {
  const Field stored(summary, summary_file);
  trouble = trouble_with(stored, run.findings.size());
  stale = stale_lines(stored);
  for (const Finding& finding : run.findings) {
    if (!finding.confirmed) unconfirmed.push_back(&finding);
  }
  totals = {{"Roots", roots.size()},
            {"New findings", fresh},
            {summary.contains("baseline") ? "Known or inherited" : "Known",
             run.findings.size() - fresh - unconfirmed.size()},
            {"Unconfirmed", unconfirmed.size()}};
  if (!summary.contains("cases")) return;
  totals.insert(totals.end(), {{"Overloads", summary["ops"].size()},
                               {"Cases", stored["cases"].integer()},
                               {"Accepted", stored["accepted"].integer()},
                               {"Compared", stored["compared"].integer()}});
  if (const auto paired = stored.find("paired")) totals.emplace_back("On both", paired->integer());
}

std::string RunReport::verdict() const {
  if (fresh == 0) return trouble ? "No verdict" : "No new finding";
  const auto is_fresh = [](const Root& root) { return root.fresh > 0; };
  return fmt::format("{} in {}", counted(fresh, "new finding"),
                     counted(std::ranges::count_if(roots, is_fresh), "root"));
}

std::vector<std::optional<std::string>> RunReport::reproducers_of(
    std::span<const Root> some) const {
  std::vector<Finding> findings;
  for (const Root& root : some)
    findings.push_back(upgraded(*root.findings.front(), root.findings.front()->file));
  std::vector<std::optional<std::string>> scripts = shorter_reproducers(findings, trials);
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    if (!scripts[i]) scripts[i] = reproducer_if_any(findings[i]);
  }
  return scripts;
}

std::optional<std::string> reproducer_if_any(const Finding& finding) {
  try {
    return python_reproducer(upgraded(finding, finding.file));
  } catch (const Error& error) {
    fmt::print(stderr, "atenfuzz: finding {} has no reproducer: {}\n", inert(finding.id),
               inert(error.what()));
    return std::nullopt;
  }
}

}  // namespace atenfuzz
