// Drafts of bug reports, one for each root. Each stands alone, to be pasted into a tracker.
#include "harness/report/format/format.hpp"
#include "harness/report/format/markup.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

std::string affected_operators(const Root& root) {
  std::string table = "| Operator | What happens | Finding |\n|---|---|---|\n";
  for (const Finding* finding : root.findings) {
    table += fmt::format("| {} | {} | {} |\n", code_cell(inert(finding->op)),
                         code_cell(inert(first_line(finding->what_happens()))),
                         code_cell(inert(finding->id)));
  }
  return table;
}

std::string versions_tested(const Finding& finding) {
  std::string list;
  for (const auto& target : {std::optional(finding.target), finding.against}) {
    if (!target) continue;
    list += "- " + code_span(describe_target(*target));
    if (!target->cpu_capability.empty())
      list += ", CPU capability " + code_span(target->cpu_capability);
    if (!target->build.empty()) list += ", build " + code_span(target->build);
    list += '\n';
  }
  return list;
}

std::string draft_of(const Root& root, const std::optional<std::string>& reproducer) {
  const Finding& finding = *root.findings.front();
  const std::string explanation = explain_finding(finding);
  const std::string_view note = root.fresh > 0  ? ""
                                : finding.known ? " It is already known."
                                                : " The baseline has it too.";
  std::string draft = fmt::format(
      "## {}\n\n{}.{}\n\n{}\n", code_span(inert(finding.title)),
      info(severity_of(finding)).description, note,
      code_block("text", explanation.substr(explanation.find("\n\n") + 2)));  // past the title
  if (reproducer) {
    draft += "### To reproduce\n\n" + code_block("python", *reproducer) + '\n';
  }
  return draft + fmt::format("### Affected operators\n\n{}\n### Versions\n\n{}",
                             affected_operators(root), versions_tested(finding));
}

}  // namespace

std::string markdown_report(const RunReport& run) {
  std::string text = fmt::format(
      "# Drafts of bug reports\n\n{} of {}, new ones first and then the worst. Nothing has been "
      "sent: run each reproducer, and search the tracker, before filing its draft.\n",
      counted(run.roots.size(), "root"), code_span(run.subject));
  if (run.trouble) text += fmt::format("\nThere may be more: {}\n", code_span(*run.trouble));
  const auto reproducers = run.reproducers_of(run.roots);
  for (std::size_t i = 0; i < run.roots.size(); ++i)
    text += "\n---\n\n" + draft_of(run.roots[i], reproducers[i]);
  return text;
}

}  // namespace atenfuzz
