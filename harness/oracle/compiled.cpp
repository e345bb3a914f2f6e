#include "harness/oracle/compiled.hpp"

#include <list>

#include "harness/generate/reruns.hpp"
#include "harness/oracle/program_comparison.hpp"

namespace atenfuzz {
namespace {

/// The programs that one compiled function is called on, in order.
class Series {
 public:
  Series(const Case& test_case, const OracleContext& context, const Caller& caller)
      : context_(context), caller_(caller) {
    runs.emplace_back(test_case, context.target.has_gradients, context, caller);
  }

  std::list<EagerRun> runs;

  /// False, with nothing added, unless eager accepts it, and differentiates it just if it did the
  /// first.
  bool add(Case rerun) {
    const EagerRun& first = runs.front();
    const EagerRun& added =
        runs.emplace_back(std::move(rerun), first.is_differentiated, context_, caller_);
    if (added.observed.accepted() && added.is_differentiated == first.is_differentiated)
      return true;
    runs.pop_back();
    return false;
  }

  /// A compiler specialises on sizes of 0 and 1, and must notice when it is given one.
  void add_other_sizes() {
    for (const std::int64_t size : {19, 1, 0}) {
      for (Case& rerun : with_other_size(runs.front().test_case, size)) {
        if (add(std::move(rerun))) break;
      }
    }
  }

  std::vector<Case> reruns() const {
    std::vector<Case> all;
    for (const EagerRun& run : runs) all.push_back(run.test_case);
    all.erase(all.begin());
    return all;
  }

 private:
  const OracleContext& context_;
  const Caller& caller_;
};

bool have_same_shapes(const Case& one, const Case& other) {
  return std::ranges::equal(tensors_in(one), tensors_in(other), {}, &Tensor::shape, &Tensor::shape);
}

/// After Dynamo alone, one call still runs eager's own kernel. If that gives other values here than
/// in the second process, the kernel reads memory that it should not, and no compiler is at fault.
bool varies_in_eager(const Violation& violation, EagerRun& eager, const Caller& caller) {
  const std::vector<std::string>& stages = eager.context.target.stages;
  if (!violation.expected.element || eager.test_case.calls.size() > 1 || stages.size() < 2 ||
      stages.front() != "Dynamo")
    return false;
  const Observation traced =
      caller(eager.test_case, {.backward = eager.is_differentiated, .stage = 0}, kSandbox);
  Verdict ignored;
  return std::ranges::any_of(compare_programs(eager, traced, ignored),
                             [](const Violation& it) { return it.expected.element.has_value(); });
}

void add_hit(Verdict& verdict, Violation violation, const Case& first, const Case& shown_by) {
  const auto is_repeat = [&](const Hit& hit) { return hit.symptom == violation.symptom; };
  if (std::ranges::any_of(verdict.hits, is_repeat)) return;
  // Other values make a case of their own. Other sizes show only after the first have been
  // compiled.
  const bool needs_first = !have_same_shapes(first, shown_by);
  if (needs_first) {
    violation.detail = "at other sizes, " + violation.detail;
    violation.expected.calls = {StoredCase(shown_by)};
  }
  verdict.hits.push_back({std::move(violation), needs_first ? first : shown_by});
}

}  // namespace

const Symptom kMutation{.name = "mutation", .is_in_values = true, .fault = "leaves an input wrong"};
const Symptom kAliasing{.name = "aliasing", .fault = "shares other storage"};

Verdict examine_compiled(const Case& test_case, const OracleContext& context, const Caller& caller,
                         Scope scope, bool compares) {
  Series series(test_case, context, caller);
  const EagerRun& first = series.runs.front();
  Verdict verdict{.observed = first.observed, .skipped = Skipped::Everything};
  if (first.whole_program) verdict.add(*first.whole_program);
  if (!first.observed.accepted()) return verdict;
  if (scope == Scope::OtherValues) {
    for (Case& rerun : with_other_values(test_case)) series.add(std::move(rerun));
  }
  if (context.target.is_dynamic) series.add_other_sizes();

  const std::vector<Case> reruns = series.reruns();
  verdict.observed =
      caller(test_case, {.backward = first.is_differentiated, .reruns = reruns}, kSandbox);
  verdict.judged = !compares;
  const Observation& compiled = verdict.observed;
  std::size_t turn = 0;
  for (EagerRun& eager : series.runs) {
    if (!compares || turn > compiled.reruns.size()) break;
    const Observation& own = turn == 0 ? compiled : compiled.reruns[turn - 1];
    if (own.failure && own.failure->kind == Failure::Kind::Unsupported) break;
    if (turn++ == 0) verdict.skipped = Skipped::Nothing;
    verdict.compared = verdict.paired = verdict.judged = true;
    for (Violation& violation : compare_programs(eager, own, verdict)) {
      if (varies_in_eager(violation, eager, caller)) {
        verdict.skipped = std::max(verdict.skipped, Skipped::Values);
      } else {
        add_hit(verdict, std::move(violation), test_case, eager.test_case);
      }
    }
  }
  return verdict;
}

}  // namespace atenfuzz
