#include "harness/oracle/derivative.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "harness/case/program.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/finite_differences.hpp"
#include "harness/oracle/gradient_exemptions.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/wrong_gradient.hpp"

namespace atenfuzz {
namespace {

// ---- The reproducer

std::string matches_differences(const Violation& violation, const Script& script) {
  std::vector<std::string> inputs;
  inputs.reserve(script.inputs.size());
  for (const Script::Input& input : script.inputs) inputs.push_back(input.variable);
  const bool is_forward = violation.oracle == "forward-ad";
  std::string below = "inexact(f)";
  if (required(violation.actual.order, "order") == 2)
    below = fmt::format("{}({})", is_forward ? "tangent" : "gradient_of_loss", below);
  std::string lines =
      script.function(inputs) +
      fmt::format("xs = tuple(t.detach() for t in [{}])\nbelow = {}\ngot = {}(below)(*xs)\n",
                  fmt::join(inputs, ", "), below, is_forward ? "tangent" : "second_gradient");
  if (violation.actual.message) return lines;
  return lines + fmt::format(
                     "torch.testing.assert_close(got[{0}], differences(below, xs)[{0}], "
                     "rtol=1e-2, atol=1e-3)\n",
                     violation.expected.output.value_or(0));
}

// ---- Differences

constexpr double kSmallStep = 1e-5;

/// Each real number of a derivative's outputs, one after another.
using Reals = std::vector<double>;

Reals reals_of(const List& outputs) {
  Reals reals;
  for_each_tensor(outputs, [&](const Tensor& output) {
    for (std::int64_t i = 0; i < output.numel(); ++i) {
      reals.push_back(output.at(i).real);
      reals.push_back(is_complex(output.dtype) ? output.at(i).imag : 0);
    }
  });
  return reals;
}

/// So many steps along the direction of each turn.
Case stepped(Case program, double steps, std::initializer_list<double> turns) {
  std::size_t input = 0;
  for_each_tensor(program, [&](Tensor& tensor) {
    for (std::int64_t i = 0; tensor.requires_grad && i < tensor.numel(); ++i) {
      Number value = tensor.at(i);
      for (const double turn : turns) {
        value.real += steps * direction_of(input, i, turn).real;
        value.imag += steps * direction_of(input, i, turn).imag;
      }
      tensor.set(i, value);
    }
    input += tensor.requires_grad ? 1 : 0;
  });
  return program;
}

class Derivative {
 public:
  Derivative(Trial& trial, Case program, Transform::Kind kind, int order)
      : trial_(trial), transform_{.kind = kind, .program = std::move(program), .order = order} {}

  Observation observe() const { return trial_.run(trial_.test_case, {.transform = &transform_}); }

  struct Wrong {
    std::size_t position;  // among the reals
    double computed;
    double measured;
  };

  /// The first number that is not the slope of the derivative below, where that is smooth.
  std::optional<Wrong> first_wrong(const List& outputs) const {
    const Reals computed = reals_of(outputs);
    const Reals measured = slopes(kSmallStep, -kSmallStep, {kUsualTurn});
    if (measured.size() != computed.size()) return cannot_tell();
    std::vector<std::size_t> differing;
    for (std::size_t i = 0; i < computed.size(); ++i) {
      if (!is_near(computed[i], measured[i], 2e-2)) differing.push_back(i);
    }
    if (differing.empty()) return std::nullopt;

    // A function may be smooth along one line through a tie, and still have no derivative there.
    const Reals across = slopes(kSmallStep, -kSmallStep, {std::numbers::sqrt2});
    Reals rest = slopes(kSmallStep, -kSmallStep, {kUsualTurn, std::numbers::sqrt2});
    for (std::size_t i = 0; i < std::min(rest.size(), across.size()); ++i) rest[i] -= across[i];
    const std::vector<Reals> others = {
        slopes(kSmallStep, 0, {kUsualTurn}), slopes(0, -kSmallStep, {kUsualTurn}),
        slopes(20 * kSmallStep, -20 * kSmallStep, {kUsualTurn}), rest};
    for (const std::size_t i : differing) {
      const auto agrees = [&](const Reals& other) {
        return i < other.size() && is_near(other[i], measured[i], 4e-3);
      };
      if (std::ranges::all_of(others, agrees)) return Wrong{i, computed[i], measured[i]};
    }
    return cannot_tell();
  }

 private:
  static bool is_near(double a, double b, double share) {
    return std::isfinite(a - b) && std::fabs(a - b) <= share * std::max(0.1, std::fabs(b));
  }

  std::nullopt_t cannot_tell() const {
    trial_.skip(Skipped::Values);
    return std::nullopt;
  }

  /// Of the derivative below, between two steps.
  Reals slopes(double to, double from, std::initializer_list<double> turns) const {
    const auto at = [&](double steps) {
      const Derivative below(trial_, stepped(transform_.program, steps, turns), transform_.kind,
                             transform_.order - 1);
      return reals_of(below.observe().outputs);
    };
    Reals rises = at(to);
    const Reals start = at(from);
    if (start.size() != rises.size()) return {};
    for (std::size_t i = 0; i < rises.size(); ++i) {
      // A step is lost in the rounding of a great value.
      rises[i] = std::fabs(start[i]) < 1e6 ? (rises[i] - start[i]) / (to - from) : NAN;
    }
    return rises;
  }

  Trial& trial_;
  Transform transform_;
};

// ---- Judging

std::string_view name_of(Transform::Kind kind, int order) {
  if (kind == Transform::Kind::Reverse) return "the second backward";
  return order == 1 ? "forward-mode AD" : "forward-mode AD of forward-mode AD";
}

class DerivativeCheck {
 public:
  DerivativeCheck(Trial& trial, Transform::Kind kind, int order)
      : trial_(trial), kind_(kind), order_(order), subject_(name_of(kind, order)) {}

  /// Nothing if it has no fault, or none that can be told.
  std::optional<Violation> of(const Case& program) const {
    const Derivative derivative(trial_, program, kind_, order_);
    const Observation observed = derivative.observe();
    if (observed.failure && observed.failure->kind == Failure::Kind::Unsupported) {
      trial_.skip();
      return std::nullopt;
    }
    if (observed.failure) return failure(program, *observed.failure);
    if (program != in_double_precision(program) || coarsest_dtype(program) != DType::Float64)
      return std::nullopt;
    // For a custom operator that has no such formula, PyTorch gives zeros.
    if (!program.schema().is_aten() &&
        !any_tensor(observed.outputs, std::not_fn(&Tensor::is_zeros))) {
      trial_.skip();
      return std::nullopt;
    }
    const auto wrong = derivative.first_wrong(observed.outputs);
    if (!wrong) return std::nullopt;
    Violation violation = wrong_value(observed.outputs, *wrong);
    const Observation plain = trial_.run(program, {.backward = true, .is_optional = true});
    if (!has_right_gradient(program, plain) || is_excused_at_this_point(program, *wrong) ||
        (kind_ != Transform::Kind::Reverse &&
         !is_differentiable(program, plain, violation.actual.output.value_or(0)))) {
      trial_.skip(Skipped::Values);
      return std::nullopt;
    }
    return violation;
  }

 private:
  /// Of an output, counted among the inexact ones. A saved mean, say, has no derivative by design.
  static bool is_differentiable(const Case& program, const Observation& observed,
                                std::size_t output) {
    auto outputs = tensors_in(observed.outputs);
    std::erase_if(outputs, [](const Tensor* it) { return is_integral(it->dtype); });
    return !program.returns.empty() || output >= outputs.size() || outputs[output]->requires_grad;
  }

  /// Otherwise the fault is the `backward` oracle's, or the function is not meant to have one.
  bool has_right_gradient(const Case& program, const Observation& observed) const {
    return can_be_measured(program, observed) && can_resolve_a_step(program) &&
           must_be_derivative(trial_, program, observed) &&
           !find_wrong_gradient(trial_, program, observed);
  }

  /// A factorisation's derivatives are documented only where its values are distinct and not zero.
  /// And a program may be smooth only because an earlier call holds a later one at its kink.
  bool is_excused_at_this_point(const Case& program, const Derivative::Wrong& wrong) const {
    const Schema& schema = program.schema();
    if (program.is_program() && !std::isfinite(wrong.computed)) return true;
    if (!program.is_program() && !schema.is(Trait::ChoosesBasis) &&
        (!schema.is(Trait::Solver) || std::isfinite(wrong.computed)))
      return false;
    const Derivative beside(trial_, nearby(program), kind_, order_);
    return !beside.first_wrong(beside.observe().outputs);
  }

  std::optional<Violation> failure(const Case& program, const Failure& failure) const {
    const Observation plain = trial_.run(program, {.backward = true, .is_optional = true});
    if (!plain.backward || plain.backward->failure || plain.backward->gradients.empty() ||
        !must_be_derivative(trial_, program, plain)) {
      trial_.skip();
      return std::nullopt;
    }
    Violation violation{
        .symptom = kDerivativeFails,
        .site = fmt::format("{}: {}", subject_,
                            failure.site.empty() ? gist_of(failure.message) : failure.site),
        .detail = fmt::format("the call has a gradient, but {} fails: {}", subject_,
                              first_line(failure.message)),
        .expected = {"a derivative"},
        .actual = outcome_of(failure)};
    violation.actual.order = order_;
    return violation;
  }

  Violation wrong_value(const List& outputs, const Derivative::Wrong& wrong) const {
    Outcome actual{.outcome = "derivative", .output = 0, .imaginary = wrong.position % 2 == 1};
    auto element = static_cast<std::int64_t>(wrong.position / 2);
    for (const Tensor* output : tensors_in(outputs)) {
      if (element < output->numel()) break;
      element -= output->numel();
      ++*actual.output;
    }
    actual.element = element;
    actual.order = order_;
    Outcome expected = actual;
    actual.slope = wrong.computed;
    expected.slope = wrong.measured;
    return {.symptom = kWrongDerivative,
            .site = fmt::format("{} agrees with finite differences", subject_),
            .detail = fmt::format("{} gives {:.6g} in {}element {} of result {}, but finite "
                                  "differences give {:.6g}",
                                  subject_, wrong.computed, actual.imaginary ? "imaginary " : "",
                                  element, *actual.output, wrong.measured),
            .expected = std::move(expected),
            .actual = std::move(actual)};
  }

  Trial& trial_;
  Transform::Kind kind_;
  int order_;
  std::string_view subject_;
};

/// The derivatives of such an operator hold only along changes that keep its matrix Hermitian.
Case with_hermitian_matrix(const Case& test_case, const Catalog& catalog) {
  const Schema* adjoint = catalog.find("mH");
  const Schema* sum = catalog.find("add.Tensor");
  const auto* matrix = test_case.last().args.front().get_if<Tensor>();
  if (!test_case.schema().is(Trait::TakesHermitian) || matrix == nullptr || matrix->rank() < 2 ||
      adjoint == nullptr || sum == nullptr)
    return test_case;
  Case program;
  const TensorRef input = add_input(program, *matrix, "x");
  program.calls = {
      {adjoint, {input}}, {sum, {input, TensorRef{0}, std::int64_t{1}}}, test_case.last()};
  program.last().args.front() = TensorRef{1};
  return normalized(std::move(program));
}

/// And those of such a one only along changes within a triangle.
Case with_triangular_matrix(const Case& test_case, const Catalog& catalog) {
  if (!test_case.schema().is(Trait::TakesTriangle) || test_case.is_program()) return test_case;
  const List& args = test_case.last().args;
  const Schema* cut = catalog.find(args.back() == Value(true) ? "triu" : "tril");
  const auto* matrix = args[args.size() - 2].get_if<Tensor>();
  if (matrix == nullptr || matrix->rank() < 2 || cut == nullptr) return test_case;
  Case program;
  program.calls = {{cut, {add_input(program, *matrix, "x"), std::int64_t{0}}}, test_case.last()};
  program.last().args[args.size() - 2] = TensorRef{0};
  return normalized(std::move(program));
}

/// With respect to the tensors that the case chooses, or else to all the floating ones.
Case to_differentiate(Case test_case, const Catalog& catalog) {
  const bool is_chosen = any_tensor(test_case, &Tensor::requires_grad);
  for_each_tensor(test_case, [&](Tensor& tensor) {
    if (tensor.may_share_storage() || tensor.conj || tensor.neg) tensor = with_plain_layout(tensor);
    if (!is_chosen) tensor.requires_grad = !is_integral(tensor.dtype);
  });
  return with_triangular_matrix(with_hermitian_matrix(test_case, catalog), catalog);
}

}  // namespace

const Symptom kDerivativeFails{
    .name = "derivative-fails", .check = matches_differences, .harm = Harm::Error};
const Symptom kWrongDerivative{
    .name = "derivative", .check = matches_differences, .is_in_values = true};

bool may_have_derivatives(const Schema& schema) {
  return !schema.has_out() && !schema.is(Trait::ReadsStorage) && !schema.parameters.empty();
}

void check_derivatives(Trial& trial, Transform::Kind kind, std::initializer_list<int> orders) {
  const Case own = to_differentiate(trial.test_case, trial.context.catalog);
  const auto is_inexact = [](const Tensor& tensor) { return !is_integral(tensor.dtype); };
  const auto is_unfit = [](const Tensor& it) {
    return !is_computed(it.dtype) || has_huge_gaps(it);
  };
  if (!trial.observed().accepted() || !any_tensor(trial.observed().outputs, is_inexact) ||
      !any_tensor(own, &Tensor::requires_grad) || any_tensor(own, is_unfit) ||
      has_large_argument(own) || reads_special_tensors(own) || has_short_list(trial.call()) ||
      (own.calls.size() == 1 && own.schema().writes())) {
    return trial.skip();
  }
  if (std::ranges::any_of(own.calls, draws_random_values))
    return trial.exempt(Exemption::RandomValues);
  // In its own dtype, only an error is held against it.
  std::vector<Case> programs = {in_double_precision(own)};
  if (programs.front() != own) programs.push_back(own);
  for (const int order : orders) {
    const DerivativeCheck check(trial, kind, order);
    for (const Case& program : programs) {
      std::optional<Violation> violation = check.of(program);
      if (!violation) continue;
      // A fault passes through the later calls. The first call that has one is reported.
      for (std::size_t count = 1; count < program.calls.size(); ++count) {
        const Case earlier = first_calls(program, count);
        if (!any_tensor(earlier, &Tensor::requires_grad)) continue;
        if (auto first = check.of(earlier)) return trial.report(std::move(*first), earlier);
      }
      return trial.report(std::move(*violation), program);
    }
    if (trial.verdict.skipped == Skipped::Everything) {
      // A higher order that is not implemented takes nothing from the lower one.
      if (order != *orders.begin()) trial.verdict.skipped = Skipped::Values;
      return;
    }
  }
}

}  // namespace atenfuzz
