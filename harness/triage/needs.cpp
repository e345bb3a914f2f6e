#include "harness/triage/needs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/case/other_release.hpp"
#include "harness/case/program.hpp"
#include "harness/case/write_json.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

void count_up(Tensor& tensor) {
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    tensor.set(i, number_of(tensor.dtype, 1.25 + static_cast<double>(i % 5)));
  }
}

void set_to_zero(Tensor& tensor) { std::ranges::fill(tensor.data, std::byte{}); }

bool has_non_finite(const Tensor* tensor) {
  for (std::int64_t i = 0; i < tensor->numel(); ++i) {
    if (!std::isfinite(real_part(tensor->dtype, tensor->at(i)))) return true;
  }
  return false;
}

Phrases value_needs(Experiment& experiment) {
  const Case& test_case = experiment.test_case();
  Phrases needs;
  bool is_indifferent = true;
  bool is_varied = false;
  Phrases holders;
  for (const Tensor* tensor : tensors_in(test_case))
    holders.push_back(name_of_holder(test_case, tensor));
  holders.erase(std::ranges::unique(holders).begin(), holders.end());
  for (const std::string& holder : holders) {
    const auto held_in = [&](auto& any) {
      auto tensors = tensors_in(any);
      std::erase_if(tensors,
                    [&](const Tensor* tensor) { return name_of_holder(any, tensor) != holder; });
      return tensors;
    };
    const auto effect_of = [&](void (*fill)(Tensor&)) {
      return experiment.effect_of([&](Case& c) {
        for (Tensor* tensor : held_in(c)) fill(*tensor);
      });
    };
    const Response counting = effect_of(count_up);
    const Response zeros = effect_of(set_to_zero);
    const auto is_lost = [](Response e) { return e != Response::Shows && e != Response::Nothing; };
    is_varied = is_varied || counting == Response::Shows;
    is_indifferent = is_indifferent && !is_lost(counting) && !is_lost(zeros);
    // If other values are only rejected, the tensor holds indices, and its zeros are not a need.
    const bool is_cured = counting == Response::Cures || zeros == Response::Cures;
    if (counting == Response::Shows || zeros == Response::Shows || !is_cured) continue;
    const auto tensors = held_in(test_case);
    needs.push_back(fmt::format("only with {} in {}",
                                std::ranges::any_of(tensors, has_non_finite) ? "NaN or infinity"
                                : std::ranges::all_of(tensors, &Tensor::is_zeros) ? "zeros"
                                                                                  : "some values",
                                holder));
  }
  return is_indifferent && is_varied ? Phrases{"any values"} : needs;
}

List other_values(const Value& value, const Parameter& parameter) {
  if (value.is<bool>()) return {!value.as<bool>()};
  if (parameter.default_value == value || value.is<None>()) return {};
  List others;
  if (parameter.default_value || parameter.type.optional) {
    others.push_back(parameter.default_value.value_or(None{}));
  }
  for (const std::int64_t number : {1, 2, 0, -1}) {
    if (value.is<std::int64_t>()) others.emplace_back(number);
    if (value.is<double>()) others.emplace_back(static_cast<double>(number));
    if (value.is<List>() && parameter.type.kind == Type::Kind::Int) {
      others.emplace_back(List(std::max<std::size_t>(value.as<List>().size(), 1), number));
    }
  }
  return others;
}

/// The arguments of which no other value shows the fault, and one cures it.
Phrases argument_needs(Experiment& experiment) {
  const Case& test_case = experiment.test_case();
  Phrases needs;
  for (std::size_t i = 0; i < test_case.last().args.size(); ++i) {
    const Parameter& parameter = test_case.schema().parameters[i];
    const Value& own = test_case.last().args[i];
    std::optional<Value> cure;
    const auto shows = [&](const Value& other) {
      const Response effect = experiment.effect_of([&](Case& c) { c.last().args[i] = other; });
      if (effect == Response::Cures && !cure) cure = other;
      return effect == Response::Shows;
    };
    if (std::ranges::any_of(other_values(own, parameter), shows) || !cure) continue;
    const auto written = [&](const Value& value) {
      const Json json = to_json(value);
      return json.is_null() ? "None" : json.is_string() ? json.get<std::string>() : compact(json);
    };
    if (parameter.type.kind == Type::Kind::Tensor) {
      needs.push_back("only with " + parameter.name);
    } else if (own.is<bool>()) {
      needs.push_back(fmt::format("only with {}={}", parameter.name, written(own)));
    } else {
      needs.push_back(
          fmt::format("with {}={} but not {}", parameter.name, written(own), written(*cure)));
    }
  }
  return needs;
}

std::optional<Hit> reproduce_finding(const Finding& finding, const OracleContext& context,
                                     CaseRunner& runner) {
  const Json json = finding.to_json();
  const Field document(json, finding.file);
  const Field stored = document["case"];
  const auto [found, obstacle] = read_case_on(stored, context.catalog, context.target.release);
  if (!found) throw Error("{}", obstacle);
  const Case& test_case = *found;
  // Some of the others write files.
  for (const Call& call : test_case.calls) testable({call.schema}, context.catalog);
  std::vector<Hit> hits = runner.examine(test_case, finding.oracle);
  runner.refresh();
  auto own = std::ranges::find(hits, finding.first_id(), id_of);
  if (own == hits.end()) {
    own = std::ranges::find(hits, finding.symptom, &Hit::symptom);
  }
  return own != hits.end() ? std::optional(std::move(*own)) : std::nullopt;
}

}  // namespace

std::optional<std::string> find_needs(const Finding& finding, const Settings& settings) {
  const TemporaryFolder scratch;
  CaseRunner runner(settings, scratch.path());
  std::optional<Hit> hit = reproduce_finding(finding, settings.context, runner);
  if (!hit) return std::nullopt;
  Experiment experiment(runner, std::move(*hit));
  Phrases needs = tensor_needs(experiment, settings.context.target);
  for (const Phrases& more : {value_needs(experiment), argument_needs(experiment)}) {
    needs.insert(needs.end(), more.begin(), more.end());
  }
  Phrases earlier;
  for (const Call& call : experiment.test_case().calls) earlier.push_back(call.schema->op);
  earlier.pop_back();
  if (!earlier.empty() && finding.minimized)
    needs.insert(needs.begin(), fmt::format("only after {}", fmt::join(earlier, ", ")));
  return needs.empty() ? "nothing that varying the case could tell"
                       : fmt::to_string(fmt::join(needs, "; "));
}

}  // namespace atenfuzz
