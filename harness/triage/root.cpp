#include "harness/triage/root.hpp"

#include <ranges>
#include <set>

#include "harness/case/forms.hpp"
#include "harness/case/wire.hpp"
#include "harness/execute/libtorch/failure.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/oracle/mirror.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/search/crash_site.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kBackward = "backward";
constexpr std::string_view kFunctional = "_functional";  // ends the name of a form

/// A fault in such a call is attributed to its caller, which chose the arguments.
bool only_views_or_allocates(const Schema& schema) {
  return schema.is(Trait::LeavesUnwritten) || schema.is(Trait::ReadsStrides) ||
         schema.returns_view();
}

/// Whether one fault can be why the other happens.
bool may_lead_to(const Hit& inner, const Hit& outer) {
  if (inner.site == kFailedResize || inner.test_case.is_program()) return false;
  const Effect effect = effect_of(inner);
  if (effect_of(outer) == Effect::Crash) return effect == Effect::Crash;
  if (effect == Effect::Error) return inner.actual.message == outer.actual.message;
  // A result of the wrong shape makes a later step fail.
  if (effect_of(outer) == Effect::Error) return kWrongShape.is_in(inner);
  return !kAcceptsInvalid.is_in(inner) || kAcceptsInvalid.is_in(outer);
}

class RootSearch {
 public:
  RootSearch(Hit hit, Conditions needed, CaseRunner& runner, const Settings& settings)
      : blamed_(std::move(hit)),
        needed_(needed),
        runner_(runner),
        shrinker_(runner, settings),
        context_(settings.context) {}

  std::string name() {
    if (blamed_.site == kFailedResize && schema().is_aten()) return blamed_.site;
    const bool compares_two = is_one_of(blamed_.oracle, {"against", "device"});
    if (compares_two) return fmt::format("{}: {}", sides(), describe());
    if (oracle_of(blamed_).needs_python()) return fmt::format("{}: {}", blamed_.oracle, describe());
    if (!blamed_.test_case.is_program()) {
      blame_forward();
      blame_inner_call();
      blame_functional_form();
    }
    const bool is_eager = is_one_of(context_.target.name, {"libtorch", "python"});
    return is_eager ? describe() : fmt::format("{}: {}", kind_of(context_.target), describe());
  }

  /// Of the call that is blamed so far.
  const Schema& schema() const { return blamed_.test_case.schema(); }

 private:
  std::string sides() const {
    if (blamed_.oracle == "device") return "against the CPU";
    return fmt::format("{} against {}", kind_of(context_.target), kind_of(*context_.second));
  }

  /// Moves the blame to the call, if that has a fault by itself which explains this one.
  bool blame(Call call, bool with_backward) {
    if (!with_backward) for_each_tensor(call, [](Tensor& it) { it.requires_grad = false; });
    const Case alone(std::move(call));
    std::vector<std::string_view> oracles = {kSandbox};
    if (effect_of(blamed_) != Effect::Crash) oracles = {"reference", "layout", "uninit"};
    const std::string own = blamed_.oracle;
    if ((own != kBackward || with_backward) && own != kSandbox &&
        std::ranges::count(oracles, own) == 0)
      oracles.emplace_back(own);
    const auto wait = blamed_.kind == Violation::Kind::Hang ? CaseRunner::Wait::Briefly
                                                            : CaseRunner::Wait::UnlessLarge;
    for (const std::string_view oracle : oracles) {
      const std::vector<Hit> hits = runner_.examine(alone, oracle, wait);
      if (std::ranges::any_of(hits, may_damage_heap)) runner_.refresh();
      for (const Hit& hit : hits) {
        if (may_lead_to(hit, blamed_)) return adopt(hit), true;
      }
    }
    return false;
  }

  void adopt(Hit hit) {
    // The caller may have made a view or a special value, which the fault may or may not need.
    if (conditions_of(hit).without(needed_).most_telling()) hit = shrinker_.smallest(hit);
    needed_ = conditions_of(hit);
    blamed_ = std::move(hit);
  }

  void blame_forward() {
    if (blamed_.oracle == kBackward) blame(blamed_.test_case.last(), false);
  }

  void blame_inner_call() {
    constexpr std::size_t kMostTried = 32;
    const Call outer = blamed_.test_case.last();
    if (blamed_.kind == Violation::Kind::Hang) return;  // each try would take a timeout
    CaseRunner::Trace trace = runner_.trace(outer);
    if (may_damage_heap(blamed_)) runner_.refresh();
    last_throw_ = std::move(trace.last_throw);
    const bool is_backward = blamed_.oracle == kBackward;
    std::set<std::string> tried;
    // A call begins before those that it makes, so from the end the inner ones come first.
    for (const auto& [call, is_in_backward, stack] : trace.calls | std::views::reverse) {
      if (call->schema == outer.schema || only_views_or_allocates(*call->schema) ||
          why_skipped(*call->schema, context_.catalog) || (is_in_backward && !is_backward) ||
          !tried.insert(encode(*call)).second)
        continue;
      const bool is_differentiated =
          is_backward && !is_in_backward && any_tensor(*call, &Tensor::requires_grad);
      if (tried.size() > kMostTried || blame(*call, is_differentiated)) return;
    }
  }

  void blame_functional_form() {
    const Schema* functional = functional_form(schema(), context_.catalog);
    if (functional == nullptr || !schema().has_out()) return;
    Call call = as_functional(blamed_.test_case.last(), *functional);
    for_each_tensor(call, [&](Tensor& it) {
      if (!it.alias.empty() && call.find(it.alias) == nullptr) it = with_plain_layout(it);
    });
    needs_out_ = !blame(std::move(call), false);
  }

  /// An error that shared code raises, or that shared code provokes, has its root there.
  std::optional<std::string> shared_place() const {
    if (!schema().is_aten()) return std::nullopt;
    const std::string message = blamed_.actual.message.value_or("");
    // A condition of `false` says nothing of which assert it is.
    if (kInternalAssert.is_in(blamed_) && !blamed_.site.ends_with(": false")) return blamed_.site;
    if (kInternalAssert.is_in(blamed_)) {
      return fmt::format(
          "{} ({})", blamed_.site,
          gist_of(message.substr(std::min(message.find("PyTorch."), message.size()))));
    }
    const Failure failure = classify_failure("RuntimeError", message);
    if (failure.site == kMklRefuses) return with_condition(failure.site);
    if (!failure.is_accident()) return std::nullopt;
    const std::string caller = caller_of_view(last_throw_);
    if (caller == kNoSite || caller.starts_with("at::native::")) return std::nullopt;  // its own
    return fmt::format("{}: {}", caller.substr(caller.rfind(':') + 1), failure.site);
  }

  std::string with_condition(const std::string& subject) const {
    const std::optional<Condition> condition = needed_.most_telling();
    return condition ? fmt::format("{} with {}", subject, info(*condition).phrase) : subject;
  }

  std::string describe() {
    if (auto place = shared_place()) return std::move(*place);
    std::string subject = schema().base_operator();
    if (subject.ends_with(kFunctional)) subject.resize(subject.size() - kFunctional.size());
    subject = std::string(kernel_of(subject));
    if (blamed_.oracle == kBackward) subject = fmt::format("the backward of {}", subject);
    const Ruling ruling = shrinker_.ruling_on(blamed_);
    if (!ruling.rule.empty()) return fmt::format("{} when {}", subject, ruling.rule);
    if (needs_out_) {
      return subject +
             (needed_.has(Condition::Strided) ? " with a non-contiguous out=" : " with out=");
    }
    // An operator that trusts its sizes does so in every dtype, but may take only these.
    using enum Condition;
    if (effect_of(blamed_) == Effect::Crash && ruling.validity != Validity::Valid)
      needed_ = needed_.without({MixedDTypes, Complex, SixteenBit, NarrowInteger, Integer});
    return needed_.most_telling() ? with_condition(subject)
                                  : fmt::format("{} {}", subject, class_of_fault(blamed_));
  }

  Hit blamed_;
  Conditions needed_;
  bool needs_out_ = false;
  std::vector<Frame> last_throw_;
  CaseRunner& runner_;
  Shrinker shrinker_;
  const OracleContext& context_;
};

std::string root_in_function(const Hit& hit, const Trigger& trigger) {
  const std::string_view part = hit.oracle == kBackward || hit.symptom == "detached"
                                    ? "the backward of "
                                : hit.oracle == "fake" ? "the fake implementation of "
                                                       : "";
  const auto condition = trigger.conditions.without({Condition::SmallError}).most_telling();
  return fmt::format("{}{} {}{}", part, hit.test_case.schema().name, class_of_fault(hit),
                     condition ? fmt::format(" with {}", info(*condition).phrase) : "");
}

}  // namespace

std::string class_of_fault(const Hit& hit) {
  if (hit.actual.signal == "SIGFPE") return "divides by zero";
  if (hit.kind == Violation::Kind::Hang) return "hangs";
  if (kRunawayAllocation.is_in(hit)) return "runs out of memory";
  if (effect_of(hit) == Effect::Crash) return "crashes or leaves its memory";
  if (kOtherStrides.is_in(hit) && hit.site.starts_with("compile")) return "gives other strides";
  if (effect_of(hit) == Effect::Error) return "fails";
  const Symptom& symptom = symptom_of(hit);
  if (!symptom.fault.empty()) return std::string(symptom.fault);
  if (symptom.is_in_values || kWrongShape.is_in(hit) || kWrongCount.is_in(hit))
    return "gives a wrong result";
  return fmt::format("has the symptom {}", hit.symptom);
}

std::string find_root(const Hit& hit, Trigger& trigger, CaseRunner& runner,
                      const Settings& settings) {
  if (settings.context.target.is_function) return root_in_function(hit, trigger);
  RootSearch search(hit, trigger.conditions, runner, settings);
  std::string root = as_utf8(search.name());
  if (!search.schema().has_out())
    trigger.conditions = trigger.conditions.without({Condition::Destination});
  return root;
}

}  // namespace atenfuzz
