#include "harness/report/overview.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include <ranges>
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"
#include "harness/report/untested.hpp"

namespace atenfuzz {
namespace {

constexpr std::size_t kMostInSummary = 15;

std::string and_more(std::size_t count, std::size_t shown) {
  return count > shown ? fmt::format(" and {} more", count - shown) : "";
}

std::string describe_new_causes(const Json& causes, std::size_t fresh) {
  std::string text;
  for (std::size_t i = 0; i < std::min(fresh, kMostInSummary); ++i) {
    const Json& cause = causes[i];
    text += fmt::format("{}  {}\n          {}{}: {}\n",
                        paint(Colour::Red, fmt::format("{:<8}", inert_value(cause["kind"]))),
                        inert_value(cause["cause"]), inert_value(cause["ops"][0]),
                        and_more(cause["ops"].size(), 1), inert_value(cause["ids"][0]));
  }
  if (fresh > kMostInSummary) {
    text += fmt::format("...{}, which `atenfuzz triage` lists\n", and_more(fresh, kMostInSummary));
  }
  return fresh > 0 ? text + '\n' : text;
}

std::string describe_stale_entries(const Json& stale) {
  std::string text;
  for (std::size_t i = 0; i < std::min(stale.size(), kMostInSummary); ++i) {
    text +=
        fmt::format("{}  {}\n          is known in {}, but {}\n", paint(Colour::Yellow, "stale   "),
                    describe_entry(stale[i].at("entry")), inert_value(stale[i].at("file")),
                    stale[i].at("retried") == true ? "no longer fails" : "did not show");
  }
  if (stale.size() > kMostInSummary) {
    text +=
        fmt::format("...{}, which summary.json lists\n", and_more(stale.size(), kMostInSummary));
  }
  return stale.empty() ? text : text + '\n';
}

std::string describe_untested(const Untested& untested) {
  std::string text;
  for (const auto& [op, why] : untested | std::views::take(kMostInSummary)) {
    text += fmt::format("{}  {}\n          {}\n", paint(Colour::Yellow, "untested"), inert(op),
                        inert(why));
  }
  if (untested.size() > kMostInSummary) {
    text +=
        fmt::format("...{}, which summary.json lists\n", and_more(untested.size(), kMostInSummary));
  }
  return untested.empty() ? text : text + '\n';
}

/// Only where there are two implementations.
std::string describe_wrong_side(const Json& finding) {
  if (!finding.contains("against")) return "";
  const std::string side = wrong_side_of(finding);
  const std::string who =
      is_one_of(side, {"target", "against"}) ? describe_target(finding[side]) : inert(side);
  return fmt::format("    {:<16}  {}\n", "wrong", who);
}

std::string describe_ranked_cause(const Cause& cause) {
  constexpr std::size_t kMostOps = 4;
  const Json& first = *cause.findings.front();
  const std::size_t count = cause.findings.size();
  const std::string state = cause.fresh == 0 ? paint(Colour::Faint, "known")
                            : cause.fresh == count
                                ? paint(Colour::Red, "new")
                                : paint(Colour::Red, fmt::format("{} new", cause.fresh));
  std::string text =
      fmt::format("  {}  ({}, {}, {})\n    {}  {}\n", inert(cause.name), inert(cause.kind),
                  counted(count, "finding"), state, paint(Colour::Yellow, inert_value(first["id"])),
                  inert(first_line(describe_call(first["case"]))));
  text += describe_wrong_side(first);
  std::vector<std::string> others;
  for (const std::string& op : cause.ops) {
    if (first["op"] != op && others.size() < kMostOps) others.push_back(inert(op));
  }
  if (others.empty()) return text;
  return text + fmt::format("    {:<16}  {}{}\n", "also in", fmt::join(others, ", "),
                            and_more(cause.ops.size() - 1, kMostOps));
}

}  // namespace

std::string describe_causes(std::span<const Cause> causes) {
  std::string text;
  for (std::size_t i = 0; i < causes.size(); ++i) {
    const Severity severity = causes[i].severity;
    if (i == 0 || severity != causes[i - 1].severity) {
      text += fmt::format("{}{} ({})\n", i == 0 ? "" : "\n",
                          paint(Colour::Bold, info(severity).description),
                          counted(std::ranges::count(causes, severity, &Cause::severity), "cause"));
    }
    text += describe_ranked_cause(causes[i]);
  }
  return causes.empty() ? text : text + '\n';
}

std::string describe_summary(const Json& summary) {
  const Json& causes = summary["causes"];
  const std::size_t fresh =
      std::ranges::count_if(causes, [](const Json& cause) { return cause["new"] > 0; });
  std::string text = describe_new_causes(causes, fresh) +
                     describe_stale_entries(summary.value("stale", Json::array())) +
                     describe_untested(untested_by_name(summary));
  const auto count = [&](const char* name) { return summary[name].get<std::uint64_t>(); };
  text +=
      fmt::format("{}, {} new; {}, {} new, {} unconfirmed\n", counted(causes.size(), "cause"),
                  fresh, counted(count("findings"), "finding"), count("new"), count("unconfirmed"));
  if (summary.contains("corpus")) {
    const std::string blocks =
        summary.contains("blocks") ? counted(count("blocks"), "block") + " reached, " : "";
    text += fmt::format("{}{} in the corpus\n", blocks, counted(count("corpus"), "case"));
  }

  if (const std::size_t untested = summary["untested"].size(); untested > 0) {
    text += fmt::format("{} not tested\n", counted(untested, "overload"));
  }
  if (summary.contains("paired")) {
    text += fmt::format("{} answered by both implementations\n", counted(count("paired"), "case"));
  }
  return text +
         fmt::format("{}: {}, {}, {} accepted, {} compared, {} unsupported, {:.1f} CPU seconds\n",
                     describe_subject(summary), counted(summary["ops"].size(), "overload"),
                     counted(count("cases"), "case"), count("accepted"), count("compared"),
                     count("unsupported"), summary["cpu_seconds"].get<double>());
}

}  // namespace atenfuzz
