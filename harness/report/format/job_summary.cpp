// A CI job's summary, in Markdown. GitHub drops one of more than 1 MiB, so every part is bounded:
// with the longest text that each can hold, they come to less than half of that.
#include <algorithm>
#include <ranges>
#include <span>

#include "harness/report/format/format.hpp"
#include "harness/report/format/markup.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"
#include "harness/report/untested.hpp"

namespace atenfuzz {
namespace {

constexpr std::size_t kMostRows = 40;
constexpr std::size_t kMostExplained = 5;
constexpr std::size_t kLongestBlock = 16 << 10;

std::string short_cell(const std::string& text) { return code_cell(inert(first_line(text))); }

std::string note_on_the_rest(std::size_t count, std::string_view where) {
  return count > kMostRows ? fmt::format("\nAnd {} more, {}.\n", count - kMostRows, where) : "";
}

std::string table_of_totals(const RunReport& run) {
  std::string names = "|";
  std::string rule = "|";
  std::string counts = "|";
  for (const auto& [name, count] : run.totals) {
    names += fmt::format(" {} |", name);
    rule += "--:|";
    counts += fmt::format(" {} |", count);
  }
  return fmt::format("\n{}\n{}\n{}\n", names, rule, counts);
}

std::string table_of_roots(std::span<const Root> roots) {
  std::string text =
      "\n### New, worst first\n\n| Root | What goes wrong | Operators | Finding |\n"
      "|---|---|---|---|\n";
  for (const Root& root : roots.first(std::min(roots.size(), kMostRows))) {
    const Finding& finding = *root.findings.front();
    text += fmt::format("| {} | {} | {}{} | {} |\n", short_cell(root.name),
                        info(root.severity).description, short_cell(finding.op),
                        root.ops.size() > 1 ? fmt::format(" and {} more", root.ops.size() - 1) : "",
                        short_cell(finding.id));
  }
  return text + note_on_the_rest(roots.size(), "which `atenfuzz triage --new` lists");
}

std::string folded_explanation(const Finding& finding,
                               const std::optional<std::string>& reproducer) {
  const auto if_short = [](const std::string& block) {
    return block.size() <= kLongestBlock ? block : "Too long for this page.\n";
  };
  return fmt::format("\n<details><summary><code>{}</code></summary>\n\n{}\n{}\n</details>\n",
                     xml_text(inert(first_line(finding.title))),
                     if_short(code_block("text", explain_finding(finding))),
                     reproducer ? if_short(code_block("python", *reproducer)) : "");
}

std::string list_of_stale_entries(std::span<const std::string> stale) {
  std::string text = "\n### Known findings that have stopped failing\n\n";
  for (const std::string& entry : stale.first(std::min(stale.size(), kMostRows))) {
    text += fmt::format("- {}\n", code_span(entry));
  }
  return text + note_on_the_rest(stale.size(), "under `stale` in `summary.json`");
}

std::string list_of_untested(const Untested& untested) {
  std::string text = "\n### Not tested\n\n";
  for (const auto& [op, why] : untested | std::views::take(kMostRows)) {
    text += fmt::format("- {}: {}\n", code_span(inert(first_line(op))),
                        code_span(inert(first_line(why))));
  }
  return text + note_on_the_rest(untested.size(), "under `untested` in `summary.json`");
}

}  // namespace

std::string summary_report(const RunReport& run) {
  std::string text = fmt::format("## atenfuzz: {}\n\n{}\n", run.verdict(), code_span(run.subject));
  if (run.trouble) {
    text += fmt::format("\n> [!CAUTION]\n> This run does not pass: {}\n",
                        code_span(first_line(*run.trouble)));
  }
  text += table_of_totals(run);
  const std::span<const Root> fresh(run.roots.begin(),
                                    std::ranges::find(run.roots, 0U, &Root::fresh));
  if (!fresh.empty()) text += table_of_roots(fresh);
  const auto reproducers = run.reproducers_of(fresh.first(std::min(fresh.size(), kMostExplained)));
  for (std::size_t i = 0; i < reproducers.size(); ++i)
    text += folded_explanation(*fresh[i].findings.front(), reproducers[i]);
  if (const Untested untested = untested_by_name(run.summary); !untested.empty()) {
    text += list_of_untested(untested);
  }
  return run.stale.empty() ? text : text + list_of_stale_entries(run.stale);
}

}  // namespace atenfuzz
