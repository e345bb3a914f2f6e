#include "harness/triage/unseen.hpp"

#include <algorithm>
#include <set>

#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/search/case_runner.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

class UnseenSearch {
 public:
  using Entry = KnownFindings::Entry;

  UnseenSearch(const Settings& settings, const Json& summary)
      : settings_(settings), summary_(summary), catalog_(settings.context.catalog) {
    for (const auto& [op, counts] : summary["ops"].items()) {
      if (counts["cases"] > counts["unsupported"]) tested_.insert(catalog_.find(op));
    }
    tested_.erase(nullptr);
  }

  std::optional<Json> judge(const Entry& entry) {
    if (!entry.is_in_scope(target_) || !asks_the_right_oracles(entry)) return {};
    const auto is_named = [&](const Schema* schema) { return names(entry, *schema); };
    const auto here = std::ranges::count_if(tested_, is_named);
    if (here == 0) return {};
    const auto everywhere = std::ranges::count_if(
        catalog_.schemas(), [&](const Schema& schema) { return is_named(&schema); });

    bool is_retried = false;
    if (entry.example) {
      const std::string source = entry.file;
      const Field stored(entry.example->test_case.json, source);
      if (!fits_release(stored, catalog_, settings_.context.target.release)) return {};
      is_retried = tested_.contains(catalog_.find(entry.example->test_case.op()));
      if (is_retried && !passes(entry, stored)) return {};
    }
    return Json{{"entry", entry.text},
                {"file", entry.file.string()},
                {"retried", is_retried},
                {"share", static_cast<double>(here) / static_cast<double>(everywhere)}};
  }

 private:
  /// An entry with no example may be of any oracle, and only a sweep searches for it thoroughly.
  /// Those of function transforms count only where they can run.
  bool has_every_oracle() const {
    return std::ranges::all_of(select_oracles({}), [&](const Oracle* oracle) {
      return std::ranges::count(settings_.oracles, oracle) > 0 ||
             (oracle->needs_python() && !settings_.context.target.has_transforms);
    });
  }

  bool asks_the_right_oracles(const Entry& entry) const {
    if (!entry.example) {
      return summary_.contains("cases_per_overload") && !settings_.valid_only &&
             settings_.dtypes.empty() && has_every_oracle();
    }
    const Json own = example_settings(settings_.recorded, target_);
    for (const auto& [name, value] : entry.example->settings.items()) {
      if (own.value(name, Json()) != value) return false;
    }
    const std::string oracle = entry.example->oracle;
    const TargetInfo* second = settings_.context.second;
    return entry.example->target == target_.name &&
           (entry.example->against.empty() ||
            (second != nullptr && entry.example->against == second->name)) &&
           (oracle == kSandbox || std::ranges::count(settings_.oracles, oracle, &Oracle::name) > 0);
  }

  /// Whether a finding that the entry covers could be of this overload.
  bool names(const Entry& entry, const Schema& schema) const {
    if ((entry.id || entry.root) && entry.example)
      return schema.op == entry.example->test_case.op();
    const auto selects = [&](const std::string& glob) {
      return (schema.is_default || contains_any(glob, {"::"})) && glob_names(glob, schema.op);
    };
    return (entry.ops.empty() ? schema.is_default : std::ranges::any_of(entry.ops, selects)) &&
           !why_skipped(schema, catalog_);
  }

  /// Another seed or fewer cases may miss a fault that is still there, which the example tells.
  bool passes(const Entry& entry, const Field& stored) {
    if (!runner_) runner_.emplace(settings_, scratch_.emplace().path());
    runner_->refresh();
    runner_->reset();
    const std::vector<Hit> hits =
        runner_->examine(read_case(stored, catalog_), entry.example->oracle);
    // To find a hit's root would take an investigation, so any hit of the example will do.
    const auto is_covered = [&](const Hit& hit) {
      return !entry.triggers.empty() ||
             entry.covers(finding_of(hit, catalog_, settings_.context.target));
    };
    return runner_->tally().unsupported == 0 && std::ranges::none_of(hits, is_covered);
  }

  const Settings& settings_;
  const Json& summary_;
  const Catalog& catalog_;
  TargetRecord target_ = record_of(settings_.context.target);
  std::set<const Schema*> tested_;
  std::optional<TemporaryFolder> scratch_;
  std::optional<CaseRunner> runner_;
};

}  // namespace

std::vector<Json> unseen_entries(const Settings& settings, const Json& summary,
                                 std::span<const Finding> findings) {
  UnseenSearch search(settings, summary);
  std::set<std::string> judged;  // two files may hold the same entry
  std::vector<Json> unseen;
  std::set<const KnownFindings::Entry*> seen;
  for (const Finding& finding : findings) {
    for (const std::size_t position : settings.known.entries_covering(finding)) {
      seen.insert(&settings.known.entries()[position]);
    }
  }
  for (const KnownFindings::Entry& entry : settings.known.entries()) {
    if (seen.contains(&entry)) continue;
    std::optional<Json> verdict = search.judge(entry);
    if (verdict && judged.insert(compact(entry.text)).second) unseen.push_back(std::move(*verdict));
  }
  return unseen;
}

}  // namespace atenfuzz
