#include "harness/oracle/function/oracles.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/compiled.hpp"
#include "harness/oracle/function/comparison.hpp"
#include "harness/oracle/mirror.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/rounding.hpp"

namespace atenfuzz {
namespace {

const std::string& name_of_input(const Trial& trial, std::size_t position) {
  return trial.schema().parameters.at(position).name;
}

Violation broken_rule(std::string symptom, std::string rule, std::string detail) {
  return {.symptom = std::move(symptom),
          .site = rule,
          .detail = std::move(detail),
          .expected = {.outcome = std::move(rule)}};
}

/// Once one oracle has found a fault, the others would only find it again.
bool has_more_to_judge(const Trial& trial) {
  return trial.observed().accepted() && trial.verdict.hits.empty();
}

// ---- `results`

Violation stray_write(const Damage& damage) {
  Violation violation = broken_rule("out-of-bounds-write", "it stays inside its tensors",
                                    "it writes beside the elements of " + damage.place);
  violation.kind = Violation::Kind::Memory;
  return violation;
}

std::optional<Violation> changed_input(const Trial& trial) {
  const Observation& own = trial.observed();
  if (own.damage) return stray_write(*own.damage);
  for (std::size_t i = 0; i < own.after.rows.front().size(); ++i) {
    if (own.after.rows.front()[i].value.is<None>() ||
        trial.context.contract->domain->roles()[i].is_written)
      continue;
    Violation violation = broken_rule(kMutation, "it leaves its inputs as they are",
                                      "it changes " + name_of_input(trial, i));
    violation.expected.input = i;
    return violation;
  }
  return std::nullopt;
}

std::optional<Violation> aliased_input(Trial& trial) {
  const FunctionContract& contract = *trial.context.contract;
  const Observation& own = trial.observed();
  const auto roles = contract.domain->roles();
  for (std::size_t i = 0; i < own.outputs.size(); ++i) {
    // The inputs' storages are numbered first.
    const auto input = static_cast<std::size_t>(own.placements[i].storage);
    if (input >= roles.size() || roles[input].is_written ||
        own.outputs[i].as<Tensor>().numel() == 0)
      continue;
    if (contract.has_reference && trial.run(trial.test_case, {.on_second = true})
                                      .placements.at(i)
                                      .shares_storage_with(own.placements[i]))
      continue;
    Violation violation = broken_rule(
        kAliasing, "a result has storage of its own",
        fmt::format("output {} shares storage with {}", i, name_of_input(trial, input)));
    violation.expected.output = i;
    violation.expected.input = input;
    return violation;
  }
  return std::nullopt;
}

/// Whether two outputs have an element's bytes in common.
bool overlap(const Observation& seen, std::size_t one, std::size_t other) {
  if (!seen.placements[one].shares_storage_with(seen.placements[other])) return false;
  const auto placed = [&](std::size_t i) {
    Tensor tensor = laid_out(seen.outputs[i].as<Tensor>(), seen.placements[i]);
    tensor.conj = tensor.neg = false;
    return tensor;
  };
  Tensor marks = placed(one);
  Tensor read = placed(other);
  std::ranges::fill(marks.data, std::byte{1});
  std::vector<std::byte> storage(std::max(storage_bytes(marks), storage_bytes(read)));
  write_to_storage(marks, storage.data());
  read_from_storage(read, storage.data());
  return !read.is_zeros();
}

std::optional<Violation> overlapping_outputs(Trial& trial) {
  const Observation& own = trial.observed();
  for (std::size_t one = 0; trial.context.contract->has_reference && one < own.outputs.size();
       ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      if (!overlap(own, one, other) ||
          overlap(trial.run(trial.test_case, {.on_second = true}), one, other))
        continue;
      return broken_rule(kAliasing, "results do not overlap",
                         fmt::format("outputs {} and {} overlap in memory", other, one));
    }
  }
  return std::nullopt;
}

/// The bytes between the elements of a view are zero, except in the mode `filled-gaps`.
std::optional<Violation> use_of_gaps(Trial& trial, FunctionComparison& comparison) {
  if (!any_tensor(trial.call(),
                  [](const Tensor& it) { return storage_bytes(it) > std::ssize(it.data); }))
    return std::nullopt;
  const Observation filled = trial.run(trial.test_case, {.mode = "filled-gaps"});
  if (filled.damage) return stray_write(*filled.damage);
  const std::optional<Violation> wrong = comparison.difference(filled);
  if (!wrong) return std::nullopt;
  return broken_rule("uninitialised", "it reads only its tensors' elements",
                     "with NaN between the elements of its inputs, " + wrong->detail);
}

/// Fresh memory holds NaN or the greatest integer, except in the mode `unfilled`.
std::optional<Violation> unwritten_memory(Trial& trial) {
  const auto is_fill = [](DType dtype, const Number& it) {
    return is_integral(dtype) ? dtype != DType::Bool && it.integer == integer_range(dtype).highest
                              : is_nan(dtype, it);
  };
  const List& outputs = trial.observed().outputs;
  if (!any_tensor(outputs, [&](const Tensor& it) { return any_element(it, is_fill); }))
    return std::nullopt;
  const List others = trial.run(trial.test_case, {.mode = "unfilled"}).outputs;
  for (std::size_t i = 0; i < std::min(outputs.size(), others.size()); ++i) {
    const auto* own = outputs[i].get_if<Tensor>();
    const auto* other = others[i].get_if<Tensor>();
    if (own == nullptr || other == nullptr || own->shape != other->shape) continue;
    for (const std::int64_t element : differing_elements(*own, *other, {})) {
      if (!is_fill(own->dtype, own->at(element))) continue;
      Violation violation = broken_rule(
          "uninitialised", "it writes all that it returns",
          fmt::format("element {} of output {} depends on memory that was never written", element,
                      i));
      violation.expected.output = i;
      return violation;
    }
  }
  return std::nullopt;
}

void check_results(Trial& trial) {
  const Observation& own = trial.observed();
  if (!own.is_answer()) return trial.skip();
  FunctionComparison comparison(trial, trial.test_case);
  if (!comparison.is_valid()) return trial.skip();
  trial.verdict.compared = true;
  std::optional<Violation> violation = own.accepted() ? changed_input(trial) : std::nullopt;
  if (!violation) violation = comparison.difference(own);
  const bool may_be_unwritten =
      violation ? kWrongValue.is_in(*violation) : !trial.context.contract->has_reference;
  if (auto unwritten = may_be_unwritten ? unwritten_memory(trial) : std::nullopt)
    violation = std::move(unwritten);
  if (!violation) violation = aliased_input(trial);
  if (!violation) violation = overlapping_outputs(trial);
  if (!violation) violation = use_of_gaps(trial, comparison);
  if (violation) trial.report(std::move(*violation));
}

// ---- `backward`

void check_function_backward(Trial& trial) {
  const FunctionContract& contract = *trial.context.contract;
  if (!has_more_to_judge(trial) || !any_tensor(trial.observed().outputs, &Tensor::requires_grad))
    return;
  for (const std::string_view layout : {"contiguous", "transposed", "sliced", "expanded"}) {
    const bool is_plain = layout == "contiguous";
    if (!is_plain && !contract.takes_strided_gradient) return;
    const CallOptions options{.backward = true, .mode = layout};
    FunctionComparison comparison(trial, trial.test_case, options);
    if (!comparison.is_valid()) return;
    const Observation own = trial.run(trial.test_case, options);
    std::optional<Violation> violation = comparison.difference(own);
    if (!violation && own.damage &&
        !(own.damage->place == "grad_output" && contract.may_change_grad_output))
      violation = broken_rule(kMutation, "its backward leaves what it is given as it is",
                              "its backward changes " + own.damage->place);
    if (!violation) continue;
    if (!is_plain) {
      violation->detail = fmt::format("where grad_output is {}, {}", layout, violation->detail);
      violation->site += ", whatever the layout of grad_output";
    }
    violation->expected.function = layout;
    return trial.report(std::move(*violation));
  }
}

// ---- `state`

const Symptom kKeepsState{.name = "state", .fault = "keeps state between calls"};

/// The case is called first, then others, and then again. All results are kept until the end.
void check_state(Trial& trial) {
  if (!has_more_to_judge(trial)) return;
  const Domain& domain = *trial.context.contract->domain;
  Rng rng(0);
  const auto is_long = [](const Tensor& tensor) { return tensor.numel() > 1024; };
  if (any_tensor(trial.call(), is_long) && trial.call() != domain.example()) return;  // for speed
  std::vector later = {Case(domain.resized(shapes_of(trial.call()), Values::Ordinary, rng)),
                       trial.test_case};
  if (!any_tensor(domain.example(), [](const Tensor& it) { return it.numel() > 1 << 15; }))
    later.insert(later.begin() + 1, Case(domain.example()));
  if (!domain.admits(later.front().last()) ||
      !FunctionComparison(trial, trial.test_case).is_valid() ||
      !FunctionComparison(trial, later.front()).is_valid())
    return;
  const auto report = [&](const std::string& detail, std::vector<StoredCase> wrong = {}) {
    Violation violation = broken_rule(kKeepsState, "one call has no effect on another", detail);
    violation.expected.calls = std::move(wrong);
    trial.report(std::move(violation));
  };
  const Observation series = trial.run(trial.test_case, {.reruns = later});
  if (series.damage) return report("a later call changes " + series.damage->place);
  for (std::size_t i = 0; i < series.reruns.size(); ++i) {
    FunctionComparison comparison(trial, later.at(i));
    if (const auto wrong =
            comparison.is_valid() ? comparison.difference(series.reruns[i]) : std::nullopt)
      return report("after another call, " + wrong->detail, {StoredCase(later[i])});
  }
  if (!any_tensor(trial.observed().outputs, &Tensor::requires_grad)) return;
  FunctionComparison comparison(trial, trial.test_case, {.backward = true});
  if (!comparison.is_valid()) return;
  if (const auto wrong = comparison.difference(
          trial.run(trial.test_case, {.backward = true, .reruns = std::span(later).first(1)})))
    report("with another call before its backward, " + wrong->detail);
}

// ---- `fake`

void check_fake(Trial& trial) {
  if (!trial.context.contract->has_fake || !has_more_to_judge(trial) ||
      !FunctionComparison(trial, trial.test_case).is_valid())
    return;
  const Observation& real = trial.observed();
  const Observation fake = trial.run(trial.test_case, {.mode = "fake"});
  if (!fake.is_answer()) return;
  const auto report = [&](const Symptom& symptom, const std::string& detail) {
    Violation violation = broken_rule(symptom, "its fake implementation describes what it returns",
                                      "the fake implementation " + detail);
    violation.expected = outcome_of(real);
    violation.actual = outcome_of(fake);
    trial.report(std::move(violation));
  };
  if (fake.failure) return report(kRejectsValid, "raises " + first_line(fake.failure->message));
  if (fake.outputs.size() != real.outputs.size())
    return report(kWrongCount, "returns " + counted(fake.outputs.size(), "value"));
  for (std::size_t i = 0; i < real.outputs.size(); ++i) {
    const auto* said = fake.outputs[i].get_if<Tensor>();
    const auto* made = real.outputs[i].get_if<Tensor>();
    if (said == nullptr || made == nullptr) continue;
    const auto gives = [&](std::string_view what, const auto& wrong, const auto& right) {
      return fmt::format("gives output {} the {} {}, but it has {}", i, what, wrong, right);
    };
    if (said->dtype != made->dtype)
      return report(kWrongDType, gives("dtype", name(said->dtype), name(made->dtype)));
    if (said->shape != made->shape)
      return report(kWrongShape, gives("shape", said->shape, made->shape));
    const auto strides = significant_strides({fake.outputs[i], fake.placements[i]});
    const auto right = significant_strides({real.outputs[i], real.placements[i]});
    if (strides && right && strides != right)
      return report(kOtherStrides, gives("strides", *strides, *right));
  }
}

template <void (*check)(Trial&)>
Judge always(const Schema& /*schema*/, const OracleContext& /*context*/) {
  return check;
}

}  // namespace

std::vector<const Oracle*> function_oracles() {
  static const Oracle results{.name = "results", .bind = always<check_results>};
  static const Oracle backward{.name = "backward", .bind = always<check_function_backward>};
  static const Oracle fake{.name = "fake", .bind = always<check_fake>};
  // What a function keeps between calls must come from the one case.
  static const Oracle state{.name = "state",
                            .bind = always<check_state>,
                            .symptoms = {&kKeepsState},
                            .needs_fresh_worker = true};
  return {&results, &backward, &fake, &state};
}

}  // namespace atenfuzz
