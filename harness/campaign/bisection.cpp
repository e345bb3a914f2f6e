#include "harness/campaign/bisection.hpp"

#include <algorithm>

#include "harness/campaign/campaign.hpp"
#include "harness/campaign/in_child.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/search/case_runner.hpp"
#include "harness/support/text.hpp"
#include "harness/triage/severity.hpp"

namespace atenfuzz {
namespace {

/// It has a verdict already if the case could not be replayed.
struct Replayed : ReleaseVerdict {
  std::vector<Finding> findings;  // the confirmed ones

  static auto members(auto& self) {
    return std::tie(self.release, self.verdict, self.note, self.findings);
  }
};

/// Whether the finding's oracle would have seen its fault in this case, were it there.
bool is_judged(const Case& test_case, const Finding& finding, const Settings& settings) {
  const TemporaryFolder scratch;
  CaseRunner runner(settings, scratch.path());
  runner.examine(test_case, finding.oracle);
  return runner.tally().would_have_shown(finding);
}

Replayed replay_on_release(const Field& stored, const std::optional<Finding>& finding,
                           const TestOptions& options) {
  Setup setup(options);
  Settings& settings = *setup.settings;
  settings.time_to_minimize = Seconds(0);
  const OracleContext& context = settings.context;
  Replayed row{{.release = to_string(context.target.release)}};
  const auto absent = [&](std::string note) {
    return Replayed{{.release = row.release, .verdict = "absent", .note = std::move(note)}};
  };

  const auto [test_case, obstacle] = read_case_on(stored, context.catalog, context.target.release);
  if (const auto op = missing_operator(stored, context.catalog)) {
    return absent(fmt::format("it lacks {}{}", first_line(*op), context.catalog.suggestion(*op)));
  }
  if (!test_case) return absent(obstacle);
  if (finding && finding->wrong == Blame::Both && context.second != nullptr &&
      label_of(*context.second) == label_of(context.target)) {
    return absent("both sides were wrong, and here it would be compared with itself");
  }
  OverloadResult result = replay_one(settings, *test_case, "the case");
  const std::string rejection = result.tally.rejection.data();
  if (result.tally.unsupported > 0) return absent("it does not support the call: " + rejection);
  if (result.findings.empty() && result.tally.accepted > 0 && finding &&
      !is_judged(*test_case, *finding, settings)) {
    return absent(
        fmt::format("the {} oracle cannot judge the call there", first_line(finding->oracle)));
  }
  row.note = result.tally.accepted > 0 ? "the call returns" : "the call is rejected: " + rejection;
  std::ranges::copy_if(result.findings, std::back_inserter(row.findings), &Finding::confirmed);
  return row;
}

Replayed replay_in_child(const Field& stored, const std::optional<Finding>& finding,
                         const TestOptions& options) {
  std::string why = "the process that loaded it died";
  try {
    if (auto row = in_child([&] { return replay_on_release(stored, finding, options); }))
      return std::move(*row);
  } catch (const Error& error) {
    why = error.what();
  }
  return {{.release = options.target.torch, .verdict = "untested", .note = why}};
}

/// Functions are renamed and inlined from one release to the next, so sites are not compared; and
/// whether a stray access meets a guard page or other unmapped memory is chance.
auto symptom_and_oracle(const Finding& finding) {
  const bool names_oracle =
      finding.kind == Violation::Kind::Mismatch || finding.oracle == "backward";
  return std::pair(kOutOfBounds.is_in(finding) ? std::string(kFatalSignal) : finding.symptom,
                   names_oracle ? finding.oracle : "");
}

void judge_release(Replayed& row, const std::optional<Finding>& subject) {
  row.verdict = "good";
  if (row.findings.empty() || !subject) return;
  const auto same =
      std::ranges::find(row.findings, symptom_and_oracle(*subject), symptom_and_oracle);
  if (same == row.findings.end()) {
    row.verdict = "other";
    row.note = "another fault: " + row.findings.front().what_happens();
    return;
  }
  const bool has_moved =
      subject->kind != Violation::Kind::Mismatch && same->cause != subject->cause;
  row.verdict = "bad";
  row.note = (has_moved ? "at another site: " : "") + same->what_happens();
}

/// Of a bare case, the worst fault that it shows anywhere, as the newest release has it.
std::optional<Finding> worst_finding_in(std::span<const Replayed> rows) {
  std::optional<Finding> worst;
  for (const Replayed& row : rows) {
    for (const Finding& finding : row.findings) {
      if (!worst || severity_of(finding) <= severity_of(*worst)) worst = finding;
    }
  }
  return worst;
}

}  // namespace

Bisection bisect(const Field& stored, std::optional<Finding> finding,
                 std::span<const std::string> releases, const TestOptions& options) {
  std::vector<Replayed> rows;
  for (const std::string& release : releases) {
    TestOptions there = options;
    there.target.torch = release;
    rows.push_back(replay_in_child(stored, finding, there));
    if (!parse_release(release)) rows.back().path = release;
  }
  std::ranges::stable_sort(
      rows, {}, [](const Replayed& row) { return parse_release(row.release).value_or(Release{}); });
  if (!finding) finding = worst_finding_in(rows);

  Bisection bisection{.title = finding ? std::optional(finding->title) : std::nullopt};
  bool has_good = false;  // before the oldest bad one
  for (Replayed& row : rows) {
    if (row.verdict.empty()) judge_release(row, finding);
    const std::string& label = row.path.empty() ? row.release : row.path;
    if (row.verdict == "bad" && !bisection.oldest_bad) bisection.oldest_bad = label;
    if (row.verdict == "good" && bisection.oldest_bad) row.verdict = "fixed";
    if (row.verdict == "fixed" && !bisection.first_fixed) bisection.first_fixed = label;
    has_good = has_good || row.verdict == "good";
    bisection.releases.push_back(static_cast<const ReleaseVerdict&>(row));
  }
  if (has_good) bisection.first_bad = bisection.oldest_bad;
  return bisection;
}

}  // namespace atenfuzz
