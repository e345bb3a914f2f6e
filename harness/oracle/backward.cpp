// The `backward` oracle: an accepted call can be differentiated, and its gradient is right.
#include <algorithm>
#include <ranges>

#include "harness/case/program.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/gradient.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string differentiates(const Violation& /*violation*/, const Script& script) {
  return script.unless_rejected(script.run(),
                                script.comment("This should return.") + script.backward());
}

std::string is_connected(const Violation& /*violation*/, const Script& script) {
  return script.of_result(
      script.expect(script.choose("differentiable(result)", "!differentiable(result).empty()"),
                    "the result is cut off from the graph"));
}

const Symptom kBackwardFails{
    .name = "backward-fails", .check = differentiates, .harm = Harm::Error};
const Symptom kDetached{.name = "detached", .check = is_connected, .fault = "is missing"};

/// The docs give no gradient to a complex basis, whose phase is free, nor to a partial QR.
/// Tensor.scatter_ has one only where `src` has the shape of `index`, which a program does not
/// show.
bool is_documented_gap(const Call& call) {
  const Schema& schema = *call.schema;
  if (schema.name == "linalg_qr") return *call.find("mode") != Value(std::string("reduced"));
  if (schema.is(Trait::ChoosesBasis))
    return schema.name == "linalg_eig" ||
           any_tensor(call, [](const Tensor& it) { return is_complex(it.dtype); });
  if (!is_one_of(out_of_place_name(schema.name), {"scatter", "scatter_add", "scatter_reduce"}) ||
      call.find("src") == nullptr) {
    return false;
  }
  const Tensor* source = call.find_tensor("src");
  const Tensor* index = call.find_tensor("index");
  return source == nullptr || index == nullptr || source->shape != index->shape;
}

/// A backward may fail only with a message that says there is no derivative. After a write,
/// autograd has refusals of its own, such as that of a saved tensor which has changed.
bool is_fault_of_backward(const Case& test_case, const Failure& failure) {
  if (failure.kind != Failure::Kind::Rejection) return false;
  if (failure.is_accident()) return true;
  return test_case.calls.size() == 1 && !why_crash_is_allowed(test_case.last()) &&
         !has_short_list(test_case.last()) &&
         !contains_any(lower_case(failure.message),
                       {"not implemented", "not differentiable", "not support", "no autograd",
                        "no derivative", "no gradient", "no backward"});
}

/// Whether autograd undertakes to follow each of the calls. It refuses `out=` and a write to a
/// leaf, and cannot know of storage that is shared or swapped behind its back.
bool is_followed_by_autograd(const Case& test_case) {
  if (test_case.calls.size() == 1) return !test_case.schema().writes();
  const bool writes = std::ranges::any_of(test_case.calls, &Schema::writes, &Call::schema);
  return std::ranges::none_of(test_case.calls, [&](const Call& call) {
    const Schema& schema = *call.schema;
    const bool writes_later_argument =
        std::ranges::any_of(schema.parameters | std::views::drop(1), &Parameter::written);
    return schema.has_out() || writes_later_argument || schema.is(Trait::ReadsStorage) ||
           (writes && schema.is(Trait::MayReturnInput));
  });
}

/// An operator with no autograd kernel gets a stand-in, which warns and passes no gradient back.
bool lacks_derivative(const Observation& observed) {
  return std::ranges::any_of(observed.warnings,
                             [](const std::string& warning) {
                               return contains_any(warning,
                                                   {"an autograd kernel was not registered"});
                             }) &&
         std::ranges::any_of(observed.backward->gradients, &Value::is<None>);
}

bool is_float(const Tensor* tensor) { return !is_integral(tensor->dtype); }

/// Asks for the gradients of all the floating tensors, or for that of one among them.
Case requiring_gradients(Case test_case, std::optional<std::size_t> only = std::nullopt) {
  std::size_t position = 0;
  for_each_tensor(test_case, [&](Tensor& tensor) {
    if (!is_float(&tensor)) return;
    tensor.requires_grad = only.value_or(position) == position;
    ++position;
  });
  return test_case;
}

/// Makes checks of which any one will do, so that only what they all skip counts as skipped.
class Alternatives {
 public:
  explicit Alternatives(Trial& trial) : trial_(trial), hits_(trial.verdict.hits.size()) {}
  Alternatives(const Alternatives&) = delete;
  Alternatives& operator=(const Alternatives&) = delete;
  ~Alternatives() { trial_.skip(least_); }

  /// False if it has found a fault.
  bool passes(const auto& check) {
    const Skipped before = std::exchange(trial_.verdict.skipped, Skipped::Nothing);
    check();
    least_ = std::min(least_, std::exchange(trial_.verdict.skipped, before));
    return trial_.verdict.hits.size() == hits_;
  }

 private:
  Trial& trial_;
  std::size_t hits_;
  Skipped least_ = Skipped::Everything;
};

/// `.sum().backward()` fails on a result that is cut off from the graph.
void check_connected(Trial& trial, const Case& test_case, const Observation& observed) {
  trial.skip(Skipped::Values);
  if (edge_class(test_case) != EdgeClass::Empty || test_case.is_program()) return;
  Case filled = test_case;
  for_each_tensor(filled,
                  [](Tensor& tensor) { tensor = with_elements(with_plain_layout(tensor), 2); });
  const Observation other = trial.run(filled, {.backward = true});
  if (!other.backward || other.backward->gradients.empty() ||
      other.outputs.size() != observed.outputs.size()) {
    return;
  }
  trial.report(
      {.symptom = kDetached,
       .site = "the result of empty tensors is part of the graph",
       .detail = "no output requires a gradient, though one does once the tensors have elements",
       .expected = {.outcome = "a result that requires a gradient", .calls = {StoredCase(filled)}},
       .actual = outcome_of(observed)},
      test_case);
}

void judge_backward(Trial& trial, const Case& test_case, const Observation& observed) {
  if (!observed.backward || lacks_derivative(observed) ||
      std::ranges::any_of(test_case.calls, is_documented_gap))
    return trial.skip();
  const auto& failure = observed.backward->failure;
  if (!failure) {
    return (observed.backward->gradients.empty() ? check_connected : check_gradient)(
        trial, test_case, observed);
  }
  if (!is_fault_of_backward(test_case, *failure)) return trial.skip();
  trial.report(
      {.symptom = kBackwardFails,
       .site = failure->is_accident() ? failure->site : gist_of(failure->message),
       .detail = "the call returns, but its backward fails: " + first_line(failure->message),
       .expected = {"gradients of the inputs' shapes"},
       .actual = outcome_of(*failure)},
      test_case);
}

const Value* gradient_in(const Observation& observed, std::size_t position) {
  const bool has_it = observed.backward && position < observed.backward->gradients.size();
  return has_it ? &observed.backward->gradients[position] : nullptr;
}

/// For the tensors that the case chooses, or else for all together and for each alone.
void differentiate(Trial& trial, const Case& given) {
  constexpr std::size_t kMostAlone = 4;
  const auto inputs = tensors_in(given);
  const bool is_chosen = std::ranges::any_of(inputs, &Tensor::requires_grad);
  const Case of_all = is_chosen ? given : requiring_gradients(given);
  const Observation together = trial.run(of_all, {.backward = true});
  Alternatives subsets(trial);
  const std::size_t floats = std::ranges::count_if(inputs, is_float);
  if (!subsets.passes([&] { judge_backward(trial, of_all, together); }) || is_chosen || floats == 1)
    return;
  for (std::size_t i = 0; i < std::min(floats, kMostAlone); ++i) {
    const Case of_one = requiring_gradients(given, i);
    const Observation alone = trial.run(of_one, {.backward = true});
    const Value* judged = gradient_in(together, i);
    if (judged != nullptr && gradient_in(alone, 0) != nullptr && *judged == *gradient_in(alone, 0))
      continue;
    if (!subsets.passes([&] { judge_backward(trial, of_one, alone); })) return;
  }
}

/// The program, returning also the earlier results whose storage its last call writes.
Case returning_what_is_written(const Trial& trial) {
  Case program = trial.test_case;
  if (!program.returns.empty() || !trial.schema().writes()) return program;
  const Observation& observed = trial.observed();
  const auto is_written = [&](TensorRef ref) {
    return !observed.placements.empty() &&
           observed.placements.front().shares_storage_with(observed.after.find(ref)->placement);
  };
  std::ranges::copy_if(observed.after.references(), std::back_inserter(program.returns),
                       is_written);
  // One for each storage will do: the first is the base of the others.
  program.returns.resize(std::min<std::size_t>(program.returns.size(), 1));
  return normalized(std::move(program));
}

bool can_be_differentiated(const Case& test_case) {
  return is_followed_by_autograd(test_case) && std::ranges::any_of(tensors_in(test_case), is_float);
}

void differentiate_all_calls(Trial& trial) {
  const Case& test_case = trial.test_case;
  if (!can_be_differentiated(test_case)) return trial.skip();
  auto& hits = trial.verdict.hits;
  const std::size_t earlier_hits = hits.size();
  differentiate(trial, returning_what_is_written(trial));
  if (hits.size() == earlier_hits || test_case.calls.size() == 1) return;

  // A wrong gradient passes through the later calls. The first call that has one is at fault.
  std::vector<Hit> of_whole(hits.begin() + static_cast<std::ptrdiff_t>(earlier_hits), hits.end());
  hits.resize(earlier_hits);
  for (std::size_t count = 1; count < test_case.calls.size() && hits.size() == earlier_hits;
       ++count) {
    differentiate(trial, first_calls(test_case, count));
  }
  if (hits.size() == earlier_hits) std::ranges::move(of_whole, std::back_inserter(hits));
}

void check_backward(Trial& trial) {
  if (!trial.observed().accepted() || trial.observed().damage ||
      std::ranges::none_of(tensors_in(trial.observed().outputs), is_float)) {
    return trial.skip();
  }
  Alternatives parts(trial);
  if (trial.test_case.calls.size() > 1 && trial.stands_alone()) {
    // The earlier calls may cut the graph, or keep the whole from being measured.
    const Case alone(trial.call());
    if (can_be_differentiated(alone) && !parts.passes([&] { differentiate(trial, alone); })) return;
  }
  parts.passes([&] { differentiate_all_calls(trial); });
}

Judge bind_backward(const Schema& /*schema*/, const OracleContext& /*context*/) {
  return check_backward;
}

}  // namespace

extern const Oracle kBackwardOracle{
    .name = "backward",
    .rule = "an accepted call must give the gradient of what it computes",
    .bind = bind_backward,
    .symptoms = {&kWrongGradient, &kBackwardFails, &kDetached},
    .needs = &TargetInfo::has_gradients,
    .judges_in_place = true};

}  // namespace atenfuzz
