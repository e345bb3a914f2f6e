// The `vmap` oracle: under `torch.vmap`, each example of a batch gets what it gets alone.
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kAsInALoop = "vmap gives what a loop gives";

/// The call's own tensors are in the middle, between two neighbours.
constexpr std::int64_t kUsualBatch = 3;

// ---- The reproducer

std::string matches_loop(const Violation& violation, const Script& script) {
  std::vector<std::string> dims;
  dims.reserve(violation.actual.in_dims.size());
  for (const std::int64_t dim : violation.actual.in_dims)
    dims.push_back(dim < 0 ? "None" : std::to_string(dim));
  const std::vector<std::string> example = script.tensors();
  std::string lines =
      script.function(example) +
      fmt::format("expected = f({})\ngot = torch.vmap(f, ({},))({})\n", fmt::join(example, ", "),
                  fmt::join(dims, ", "), fmt::join(script.tensors(Script::Side::Equivalent), ", "));
  if (violation.actual.message) return lines;
  const std::size_t output = violation.expected.output.value_or(0);
  const std::int64_t size = required(violation.actual.batch, "batch");
  if (size > 0) {
    return lines + fmt::format(
                       "torch.testing.assert_close(got[{0}][{1}], expected[{0}], "
                       "equal_nan=True)\n",
                       output, size / 2);
  }
  return lines +
         fmt::format("torch.testing.assert_close(got[{0}], expected[{0}][None][:0])\n", output);
}

const Symptom kVmapFails{.name = "vmap-fails",
                         .check = matches_loop,
                         .harm = Harm::Error,
                         .second_call = SecondCall::Equivalent};
const Symptom kVmapDiffers{.name = "vmap-differs",
                           .check = matches_loop,
                           .is_in_values = true,
                           .second_call = SecondCall::Equivalent};

// ---- Batches

struct BatchPlan {
  std::int64_t size = kUsualBatch;
  std::int64_t dim = 0;             // or else the last, in a tensor of a lower rank
  std::optional<std::size_t> only;  // the one tensor that has a batch, beside those written
};

std::vector<BatchPlan> plans_for(const Call& call) {
  constexpr std::size_t kMostAlone = 4;
  const auto tensors = tensors_in(call);
  const std::int64_t rank = std::ranges::max(tensors, {}, &Tensor::rank)->rank();
  std::vector<BatchPlan> plans;
  for (std::int64_t dim = 0; dim <= rank; ++dim) plans.push_back({.dim = dim});
  for (std::size_t i = 0; tensors.size() > 1 && i < std::min(tensors.size(), kMostAlone); ++i) {
    plans.push_back({.only = i});
    if (tensors[i]->rank() > 0) plans.push_back({.dim = rank, .only = i});
  }
  plans.push_back({.size = 1});
  plans.push_back({.size = 0});
  return plans;
}

/// Other values that are likely to be valid too.
Tensor neighbour_of(const Tensor& tensor) {
  Tensor other = with_plain_layout(tensor);
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    const Number value = tensor.at(is_integral(tensor.dtype) ? tensor.numel() - 1 - i : i);
    other.set(i, is_integral(tensor.dtype)
                     ? Number{.integer = tensor.numel() > 1 ? value.integer : 0}
                     : Number{.real = value.real / 2, .imag = value.imag / 2});
  }
  return other;
}

Tensor stacked(const Tensor& own, const Tensor& neighbour, std::int64_t size, std::int64_t dim) {
  Tensor batch{.dtype = own.dtype, .shape = own.shape};
  batch.shape.insert(batch.shape.begin() + dim, size);
  const auto run = reference::numel(Sizes(own.shape).subspan(dim)) * item_size(own.dtype);
  for (std::int64_t start = 0; start < std::ssize(own.data); start += run) {
    for (std::int64_t position = 0; position < size; ++position) {
      const std::byte* from = &(position == size / 2 ? own : neighbour).data[start];
      batch.data.insert(batch.data.end(), from, from + run);
    }
  }
  return batch;
}

/// Of a batch in the first dimension. An empty batch gives zeros.
Tensor example_of(const Tensor& batch, std::int64_t position) {
  Tensor example = Tensor::zeros(batch.dtype, {batch.shape.begin() + 1, batch.shape.end()});
  if (!batch.data.empty())
    std::copy_n(&batch.data[position * example.data.size()], example.data.size(),
                example.data.begin());
  return example;
}

class BatchedCall {
 public:
  BatchedCall(Trial& trial, const BatchPlan& plan) : trial_(trial), plan_(plan) {
    Call neighbour = trial.call();
    std::size_t position = 0;
    for (std::size_t i = 0; i < neighbour.args.size(); ++i) {
      for_each_tensor(neighbour.args[i], [&](Tensor& tensor) {
        const bool has_batch =
            plan.only.value_or(position) == position || trial.schema().parameters[i].written;
        transform_.in_dims.push_back(has_batch ? std::min(plan.dim, tensor.rank()) : kNoBatch);
        if (has_batch) tensor = neighbour_of(tensor);
        ++position;
      });
    }
    // Results whose shapes depend on the values cannot be stacked.
    const Observation beside = trial.run(neighbour, {.is_optional = true});
    if (!beside.accepted() ||
        !std::ranges::equal(tensors_in(beside.outputs), tensors_in(trial.observed().outputs), {},
                            &Tensor::shape, &Tensor::shape))
      neighbour = trial.call();
    transform_.program = Case(trial.call());
    const auto tensors = tensors_in(transform_.program);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (transform_.in_dims[i] != kNoBatch)
        *tensors[i] =
            stacked(*tensors[i], *tensors_in(neighbour)[i], plan.size, transform_.in_dims[i]);
    }
  }

  /// False if there is no point in trying another plan.
  bool judge() {
    const Observation batched = trial_.run(trial_.test_case, {.transform = &transform_});
    if (batched.failure && batched.failure->kind == Failure::Kind::Unsupported) return true;
    trial_.verdict.compared = true;
    std::optional<Violation> violation =
        batched.failure ? failure(*batched.failure) : difference(batched);
    if (!violation || is_fault_of_layout()) return true;
    violation->detail =
        fmt::format("under vmap, with a batch of {}, {}", plan_.size, violation->detail);
    if (plan_.size == 0) violation->site += ", for an empty batch";
    violation->actual.in_dims = transform_.in_dims;
    violation->actual.batch = plan_.size;
    violation->expected.calls = {StoredCase(transform_.program)};
    trial_.report(std::move(*violation));
    return false;
  }

 private:
  std::optional<Violation> failure(const Failure& failure) const {
    return Violation{.symptom = kVmapFails,
                     .site = failure.site.empty() ? gist_of(failure.message) : failure.site,
                     .detail = "the call fails: " + first_line(failure.message),
                     .expected = outcome_of(trial_.observed()),
                     .actual = outcome_of(failure)};
  }

  std::optional<Violation> difference(const Observation& batched) {
    Observation own;
    for (const Value& output : batched.outputs) {
      const auto* batch = output.get_if<Tensor>();
      if (batch == nullptr) return std::nullopt;
      if (batch->rank() == 0 || batch->shape.front() != plan_.size) return std::nullopt;
      own.outputs.emplace_back(example_of(*batch, plan_.size / 2));
    }
    // An empty batch has only a dtype and a shape to compare.
    for (std::size_t i = 0; plan_.size == 0 && i < own.outputs.size(); ++i) {
      auto& example = own.outputs[i].as<Tensor>();
      const auto& alone = trial_.observed().outputs.at(i).as<Tensor>();
      if (example.dtype == alone.dtype && example.shape == alone.shape) example = alone;
    }
    std::optional<Violation> violation =
        difference_from_equivalent(trial_, {.rule = kAsInALoop,
                                            .description = "in the batch",
                                            .observed = own,
                                            .is_other_kernel = true});
    if (!violation) return std::nullopt;
    violation->detail = "alone " + violation->detail;
    violation->site = fmt::format("{}: {}", kAsInALoop, violation->symptom);
    violation->symptom = kVmapDiffers;
    violation->actual = outcome_of(trial_.observed());
    swap_sides(*violation);
    violation->expected.output = violation->actual.output;
    return violation;
  }

  /// Whether the call, without `vmap`, gives another result with the strides that it has in the
  /// batch.
  bool is_fault_of_layout() {
    Call alone = trial_.call();
    const auto tensors = tensors_in(alone);
    const auto batches = tensors_in(transform_.program);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (transform_.in_dims[i] == kNoBatch) continue;
      *tensors[i] = with_plain_layout(*tensors[i]);
      Strides& strides = tensors[i]->strides.emplace(batches[i]->actual_strides());
      strides.erase(strides.begin() + transform_.in_dims[i]);
    }
    const Observation observed = trial_.run(alone, {.is_optional = true});
    return !observed.accepted() || difference_from_equivalent(trial_, {.observed = observed});
  }

  Trial& trial_;
  BatchPlan plan_;
  Transform transform_;
};

void judge_batches(Trial& trial) {
  const Observation& alone = trial.observed();
  const auto is_open = [&](const reference::Answer* answer) {
    const auto* outputs = std::get_if<reference::Outputs>(answer);
    return answer != nullptr && (outputs == nullptr || outputs->may_reject);
  };
  if (!alone.accepted() || alone.outputs.empty() || has_large_argument(trial.call()) ||
      !std::ranges::all_of(alone.outputs, &Value::is<Tensor>) || has_short_list(trial.call()) ||
      is_open(trial.answer()) || why_crash_is_allowed(trial.call())) {
    return trial.skip();
  }
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  if (draws_random_values(trial.call())) return trial.exempt(Exemption::RandomValues);
  const bool was_compared = std::exchange(trial.verdict.compared, false);
  for (const BatchPlan& plan : plans_for(trial.call())) {
    if (!BatchedCall(trial, plan).judge()) break;
  }
  if (!std::exchange(trial.verdict.compared, was_compared)) trial.skip();
}

void check_vmap(Trial& trial) {
  Call call = trial.call();
  const auto is_unfit = [](const Tensor& it) {
    return !is_computed(it.dtype) || has_huge_gaps(it);
  };
  if (tensors_in(call).empty() || has_alias(call) || any_tensor(call, is_unfit))
    return trial.skip();
  for_each_tensor(call, [](Tensor& tensor) { tensor.requires_grad = false; });
  trial.judge_instead(Case(call), judge_batches);
  // A vector is also a batch of zero-dim examples, which batching rules often take apart.
  for (std::size_t i = 0; i < tensors_in(call).size() && trial.verdict.hits.empty(); ++i) {
    Call example = call;
    Tensor& vector = *tensors_in(example)[i];
    if (vector.rank() != 1 || vector.numel() == 0) continue;
    vector = example_of(vector, 0);
    const Skipped skipped = trial.verdict.skipped;
    trial.judge_instead(Case(example), judge_batches);
    trial.verdict.skipped = skipped;
  }
}

Judge bind_vmap(const Schema& schema, const OracleContext& /*context*/) {
  const bool returns_what_it_writes =
      std::ranges::count_if(schema.parameters, &Parameter::written) ==
      std::ranges::count_if(schema.returns, &Parameter::written);
  const bool applies = !schema.has_out() && returns_what_it_writes &&
                       !schema.is(Trait::ReadsStrides) && !schema.is(Trait::ReshapesInPlace);
  return applies ? check_vmap : Judge();
}

}  // namespace

extern const Oracle kVmapOracle{.name = "vmap",
                                .rule = "vmap must give each example what it gets alone",
                                .bind = bind_vmap,
                                .symptoms = {&kVmapFails, &kVmapDiffers},
                                .needs = &TargetInfo::has_transforms,
                                .equivalent_prefix = "batched_",
                                .demands_result = true};

}  // namespace atenfuzz
