#include "harness/report/overview.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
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

std::array<std::string, 3> new_root(const Json& root) {
  return {paint(Colour::Red, fmt::format("{:<8}", inert_value(root["kind"]))),
          inert_value(root["root"]),
          fmt::format("{}{}: {}", inert_value(root["ops"][0]), and_more(root["ops"].size(), 1),
                      inert_value(root["ids"][0]))};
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

/// At most so many bytes of it, without half a character at the end.
std::string shortened(const std::string& text, std::size_t width) {
  return inert(text.size() <= width ? text : text.substr(0, width - 3) + "...");
}

std::string describe_ranked_root(const Root& root, bool is_brief) {
  constexpr std::size_t kMostOps = 4;
  constexpr std::size_t kWidth = 78;
  const Finding& first = *root.findings.front();
  const std::size_t count = root.findings.size();
  const std::string state = root.fresh == 0 ? paint(Colour::Faint, status_of_finding(first))
                            : root.fresh == count
                                ? paint(Colour::Red, "new")
                                : paint(Colour::Red, fmt::format("{} new", root.fresh));
  const std::string title =
      first_line(first.title.substr(first.title.starts_with("aten::") ? 6 : 0));
  std::string text =
      fmt::format("  {}  ({}, {}, {})\n    {}  {}\n", inert(root.name), name(root.kind),
                  counted(count, "finding"), state, paint(Colour::Yellow, inert(first.id)),
                  is_brief ? shortened(title, kWidth) : inert(title));
  text += describe_wrong_side(first);
  if (is_brief) return text;
  text +=
      fmt::format("    {:<16}  {}\n", "call", inert(first_line(describe_call(first.test_case))));
  std::vector<std::string> others;
  for (const std::string& op : root.ops) {
    if (first.op != op && others.size() < kMostOps) others.push_back(inert(op));
  }
  if (others.empty()) return text;
  return text + fmt::format("    {:<16}  {}{}\n", "also in", fmt::join(others, ", "),
                            and_more(root.ops.size() - 1, kMostOps));
}

/// PyTorch's maintainers ask for one report for each class of these, and not for each operator.
std::string describe_by_class(std::span<const Root> roots) {
  std::map<std::string, std::vector<std::string>> by_class;
  for (const Root& root : roots) {
    const Finding& first = *root.findings.front();
    const auto condition = first.trigger ? first.trigger->conditions.most_telling() : std::nullopt;
    by_class[fmt::format("{}, with {}", inert(first.symptom),
                         condition ? info(*condition).phrase : "ordinary tensors")]
        .push_back(
            fmt::format("    {}  {}\n", paint(Colour::Yellow, inert(first.id)), inert(root.name)));
  }
  std::string text;
  for (const auto& [name, lines] : by_class)
    text += fmt::format("  {} ({})\n{}", name, counted(lines.size(), "root"), fmt::join(lines, ""));
  return text;
}

}  // namespace

std::string describe_roots(std::span<const Root> roots, std::optional<std::size_t> most) {
  const bool is_brief = most && roots.size() > *most;
  std::size_t left = most.value_or(roots.size());
  std::string text;
  while (!roots.empty()) {
    const Importance importance = roots.front().importance;
    const auto part = roots.first(std::ranges::count(roots, importance, &Root::importance));
    roots = roots.subspan(part.size());
    text += fmt::format("{} ({})\n", paint(Colour::Bold, description_of(importance)),
                        counted(part.size(), "root"));
    if (importance == Importance::PrivateMeaningless && !most) {
      text += describe_by_class(part);
      continue;
    }
    for (const Root& root : part.first(std::min(left, part.size())))
      text += describe_ranked_root(root, is_brief);
    left -= std::min(left, part.size());
  }
  return text;
}

std::string describe_summary(const Json& summary) {
  const Json& roots = summary["roots"];
  const auto fresh = std::ranges::count_if(roots, [](const Json& root) { return root["new"] > 0; });
  std::string text =
      describe_some(std::vector<Json>(roots.begin(), roots.begin() + fresh), "`atenfuzz triage`",
                    new_root) +
      describe_some(summary.value("stale", std::vector<Json>()), "summary.json", stale_entry) +
      describe_some(untested_by_name(summary), "summary.json", untested_overload);
  const auto count = [&](const char* name) { return summary[name].get<std::uint64_t>(); };
  text +=
      fmt::format("{}, {} new; {}, {} new, {} unconfirmed\n", counted(roots.size(), "root"), fresh,
                  counted(count("findings"), "finding"), count("new"), count("unconfirmed"));
  if (summary.contains("inherited"))
    text += fmt::format("{} inherited from the baseline\n", counted(count("inherited"), "finding"));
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
