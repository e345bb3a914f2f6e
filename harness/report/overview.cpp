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

/// The first few items, each as a label and two lines, and where the rest are listed.
template <class Items, class Describe>
std::string describe_some(const Items& items, std::string_view rest, const Describe& describe) {
  std::string text;
  for (const auto& item : items | std::views::take(kMostInSummary)) {
    const auto [label, first, second] = describe(item);
    text += fmt::format("{}  {}\n          {}\n", label, first, second);
  }
  if (items.size() > kMostInSummary)
    text += fmt::format("...{}, which {} lists\n", and_more(items.size(), kMostInSummary), rest);
  return text.empty() ? text : text + '\n';
}

std::array<std::string, 3> new_cause(const Json& cause) {
  return {paint(Colour::Red, fmt::format("{:<8}", inert_value(cause["kind"]))),
          inert_value(cause["cause"]),
          fmt::format("{}{}: {}", inert_value(cause["ops"][0]), and_more(cause["ops"].size(), 1),
                      inert_value(cause["ids"][0]))};
}

std::array<std::string, 3> stale_entry(const Json& stale) {
  return {paint(Colour::Yellow, "stale   "), describe_entry(stale.at("entry")),
          fmt::format("is known in {}, but {}", inert_value(stale.at("file")),
                      stale.at("retried") == true ? "no longer fails" : "did not show")};
}

std::array<std::string, 3> untested_overload(const Untested::value_type& untested) {
  return {paint(Colour::Yellow, "untested"), inert(untested.first), inert(untested.second)};
}

/// Only where there are two implementations.
std::string describe_wrong_side(const Finding& finding) {
  if (!finding.against) return "";
  std::string who(name(finding.blame()));
  if (finding.blame() == Blame::Target) who = describe_target(finding.target);
  if (finding.blame() == Blame::Against) who = describe_target(*finding.against);
  return fmt::format("    {:<16}  {}\n", "wrong", who);
}

std::string describe_ranked_cause(const Cause& cause) {
  constexpr std::size_t kMostOps = 4;
  const Finding& first = *cause.findings.front();
  const std::size_t count = cause.findings.size();
  const std::string state = cause.fresh == 0 ? paint(Colour::Faint, "known")
                            : cause.fresh == count
                                ? paint(Colour::Red, "new")
                                : paint(Colour::Red, fmt::format("{} new", cause.fresh));
  std::string text =
      fmt::format("  {}  ({}, {}, {})\n    {}  {}\n", inert(cause.name), name(cause.kind),
                  counted(count, "finding"), state, paint(Colour::Yellow, inert(first.id)),
                  inert(first_line(describe_call(first.test_case))));
  text += describe_wrong_side(first);
  std::vector<std::string> others;
  for (const std::string& op : cause.ops) {
    if (first.op != op && others.size() < kMostOps) others.push_back(inert(op));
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
  const auto fresh =
      std::ranges::count_if(causes, [](const Json& cause) { return cause["new"] > 0; });
  std::string text =
      describe_some(std::vector<Json>(causes.begin(), causes.begin() + fresh), "`atenfuzz triage`",
                    new_cause) +
      describe_some(summary.value("stale", std::vector<Json>()), "summary.json", stale_entry) +
      describe_some(untested_by_name(summary), "summary.json", untested_overload);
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
  if (summary.value("exempt_elements", Json(0)) > 0) {
    text += fmt::format("{:.1f}% of the elements that the reference was asked about are exempt\n",
                        100.0 * static_cast<double>(count("exempt_elements")) /
                            static_cast<double>(count("elements")));
  }
  return text +
         fmt::format("{}: {}, {}, {} accepted, {} compared, {} unsupported, {:.1f} CPU seconds\n",
                     describe_subject(summary), counted(summary["ops"].size(), "overload"),
                     counted(count("cases"), "case"), count("accepted"), count("compared"),
                     count("unsupported"), summary["cpu_seconds"].get<double>());
}

}  // namespace atenfuzz
