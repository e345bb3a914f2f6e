// The `view` oracle: a result shares storage just where its schema or the docs say so, a write
// through a view reaches its base and nothing else, and promised strides hold.
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/oracle.hpp"
#include "harness/oracle/view_writes.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

// ---- Reproducers

std::string storage_of(const std::string& tensor, const Script& script) {
  const char* python = script.release.major < 2 ? ".storage()._cdata" : ".untyped_storage()._cdata";
  return tensor + script.choose(python, ".storage().unsafeGetStorageImpl()");
}

std::string wrong_tensor(const Violation& violation, const Script& script) {
  return script.output(required(violation.expected.output, "output"), violation.actual);
}

/// Whether the output has the storage of any of the tensors.
std::string is_shared(const Violation& violation, const Script& script,
                      const std::string& tensors) {
  const std::string same =
      storage_of("t", script) + " == " + storage_of(wrong_tensor(violation, script), script);
  return script.choose(
      fmt::format("any({} for t in {})", same, tensors),
      fmt::format("std::ranges::any_of({}, [&](auto& t) {{ return t.defined() && {}; }})", tensors,
                  same));
}

std::string tensors_of_argument(const Violation& violation, const Script& script) {
  return script.choose("strided(", "tensors_of(") + script.argument(violation.expected.argument) +
         ")";
}

std::string is_view(const Violation& violation, const Script& script) {
  return script.of_result(
      script.expect(is_shared(violation, script, tensors_of_argument(violation, script)),
                    "the result is a copy"));
}

std::string is_copy(const Violation& violation, const Script& script) {
  return script.of_result(
      script.expect(script.choose("not ", "!") +
                        is_shared(violation, script, tensors_of_argument(violation, script)),
                    "the result shares its argument's storage"));
}

std::string keeps_storage(const Violation& violation, const Script& script) {
  const std::string written = tensors_of_argument(violation, script);
  return script.choose(
             fmt::format("before = [t.detach() for t in {}]\n", written),
             fmt::format("auto before = {};\nfor (auto& t : before) t = t.detach();\n", written)) +
         script.of_result(script.expect(is_shared(violation, script, "before"),
                                        "the write went to other storage"));
}

std::string has_strides(const Violation& violation, const Script& script) {
  const std::string tensor = wrong_tensor(violation, script);
  const Strides& strides = required(violation.expected.strides, "strides");
  const Strides& found = required(violation.actual.strides, "strides");
  const auto dim = std::ranges::mismatch(strides, found).in1 - strides.begin();
  const bool is_offset = dim == std::ssize(strides);
  const std::string got =
      tensor + (is_offset ? ".storage_offset()" : fmt::format(".stride({})", dim));
  return script.of_result(script.expect_equal(
      got, got,
      std::to_string(is_offset ? required(violation.expected.offset, "offset") : strides[dim]),
      "layout"));
}

const Symptom kNotAView{.name = "not-a-view", .check = is_view, .fault = "returns a copy"};
const Symptom kSharesStorage{.name = "shares-storage", .check = is_copy, .fault = "returns a view"};
const Symptom kReplacesStorage{
    .name = "replaces-storage", .check = keeps_storage, .fault = "replaces the storage"};
const Symptom kWrongStrides{
    .name = "strides", .check = has_strides, .fault = "gives wrong strides"};

// ---- Arguments and outputs

struct Argument {
  const Parameter* parameter;
  const Tensor* tensor;
  Placement placement;
};

struct Output {
  std::size_t index;
  const Tensor& tensor;
  const Placement& placement;
};

Strides strides_of(const Tensor& tensor, const Placement& placement) {
  return placement.strides.value_or(reference::contiguous_strides(tensor.shape));
}

/// Strides that address nothing may be any, so those are taken from `found`.
void check_strides(Trial& trial, const Output& output, Strides right, std::int64_t offset,
                   std::string_view rule) {
  const Strides found = strides_of(output.tensor, output.placement);
  if (output.tensor.numel() == 0 || right.size() != found.size()) return;
  for (std::size_t dim = 0; dim < right.size(); ++dim)
    right[dim] = output.tensor.shape[dim] == 1 ? found[dim] : right[dim];
  if (right == found && offset == output.placement.offset) return;
  Violation violation{
      .symptom = kWrongStrides,
      .site = std::string(rule),
      .expected = {.outcome = "result", .output = output.index, .strides = right, .offset = offset},
      .actual = outcome_of(trial.observed())};
  violation.detail =
      right == found ? fmt::format("output {} has the storage offset {}, not {}", output.index,
                                   output.placement.offset, offset)
                     : fmt::format("output {} has strides {}, not {}", output.index, found, right);
  violation.actual.strides = found;
  violation.actual.offset = output.placement.offset;
  trial.report(std::move(violation));
}

void report_sharing(Trial& trial, const Symptom& symptom, const Output& output,
                    const Argument& argument, std::string site, std::string_view what) {
  trial.report(
      {.symptom = symptom,
       .site = std::move(site),
       .detail = fmt::format("output {} {} {}", output.index, what, argument.parameter->name),
       .expected = {.outcome = &symptom == &kSharesStorage ? "a tensor with storage of its own"
                                                           : "a tensor with the same storage",
                    .output = output.index,
                    .argument = argument.parameter->name}});
}

// ---- Storage

/// The strides of a new tensor in that memory format, or nothing if the rank has no such format.
std::optional<Strides> strides_in_format(const Shape& shape, std::string_view format) {
  if (format == "contiguous_format") return reference::contiguous_strides(shape);
  if (shape.size() != (format == "channels_last" ? 4 : format == "channels_last_3d" ? 5 : SIZE_MAX))
    return std::nullopt;
  Shape reordered = shape;
  std::rotate(reordered.begin() + 1, reordered.begin() + 2, reordered.end());
  Strides strides = reference::contiguous_strides(reordered);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return strides;
}

/// Of an operator that may copy: whether the docs say that it returns its argument here, or that it
/// does not, if they say either.
std::optional<bool> promises_view(const Call& call, const Argument& self, const Tensor& result) {
  const std::string& name = call.schema->name;
  const auto is = [&](std::string_view parameter, const Value& value) {
    return call.find(parameter) != nullptr && *call.find(parameter) == value;
  };
  if (name == "resolve_conj") return !self.placement.conj;
  if (name == "resolve_neg") return !self.placement.neg;
  const bool is_contiguous =
      reference::is_contiguous(self.tensor->shape, strides_of(*self.tensor, self.placement));
  if (name == "contiguous")
    return is("memory_format", std::string("contiguous_format")) ? std::optional(is_contiguous)
                                                                 : std::nullopt;
  if (name == "to" && (is("copy", true) || result.dtype != self.tensor->dtype)) return false;
  if (name == "to")
    return is("memory_format", None{}) && call.find("device") == nullptr ? std::optional(true)
                                                                         : std::nullopt;
  return is_contiguous && is_one_of(name, {"flatten", "ravel", "reshape", "reshape_as"})
             ? std::optional(true)
             : std::nullopt;
}

void check_sharing(Trial& trial, const Output& output, std::span<const Argument> arguments) {
  const Schema& schema = trial.schema();
  const auto is_viewed = [](const Argument& it) {
    return it.parameter->is_aliased && !it.parameter->written;
  };
  const auto viewed = std::ranges::find_if(arguments, is_viewed);
  const auto shared = std::ranges::find_if(arguments, [&](const Argument& it) {
    return it.placement.shares_storage_with(output.placement);
  });
  if (viewed == arguments.end()) {
    if (shared == arguments.end() || schema.is(Trait::MayReturnInput)) return;
    return report_sharing(trial, kSharesStorage, output, *shared,
                          "a result that is no view has storage of its own",
                          "shares the storage of");
  }
  if (viewed->placement.storage == Placement::kUnknown ||
      output.placement.storage == Placement::kUnknown)
    return;
  const std::optional<bool> must_share =
      schema.is(Trait::MayCopy) ? promises_view(trial.call(), *viewed, output.tensor) : true;
  const bool shares = std::ranges::any_of(arguments, [&](const Argument& it) {
    return is_viewed(it) && it.placement.shares_storage_with(output.placement);
  });
  if (must_share == true && !shares) {
    report_sharing(trial, kNotAView, output, *viewed, "a view shares the storage of its base",
                   "is no view of");
  } else if (must_share == false && shares) {
    report_sharing(trial, kSharesStorage, output, *viewed, "a copy has storage of its own",
                   "shares the storage of");
  }
}

void check_destination(Trial& trial, const Output& output, const Argument& written) {
  // An out= tensor of another shape is resized, and may then get any strides.
  if (trial.schema().is(Trait::ReshapesInPlace) || output.tensor.shape != written.tensor->shape ||
      written.placement.form != Form::Strided)
    return;
  if (output.placement.storage != Placement::kUnknown &&
      !output.placement.shares_storage_with(written.placement)) {
    return report_sharing(trial, kReplacesStorage, output, written,
                          "a write goes to the storage of its destination",
                          "no longer has the storage of");
  }
  check_strides(trial, output, strides_of(*written.tensor, written.placement),
                written.placement.offset, "a destination of the right shape keeps its layout");
}

// ---- Strides

bool has_no_gaps_or_overlap(const Tensor& tensor, const Strides& strides) {
  return !reference::may_overlap(tensor.shape, strides) &&
         reference::extent(tensor.shape, strides) == tensor.numel();
}

void check_promised_strides(Trial& trial, const Output& output,
                            std::span<const Argument> arguments) {
  const Call& call = trial.call();
  const std::int64_t offset = output.placement.offset;
  if (is_one_of(call.schema->name, {"as_strided", "empty_strided", "new_empty_strided"})) {
    Strides given;
    for_each<std::int64_t>(*call.find("stride"),
                           [&](std::int64_t stride) { given.push_back(stride); });
    return check_strides(trial, output, given, offset,
                         "a result has the strides that are asked for");
  }
  const Value* format = call.find("memory_format");
  if (format == nullptr || !call.schema->is_aten()) return;
  if (format->is<std::string>() && format->as<std::string>() != "preserve_format") {
    if (auto strides = strides_in_format(output.tensor.shape, format->as<std::string>())) {
      check_strides(trial, output, std::move(*strides), offset,
                    "a result has the memory format that is asked for");
    }
  } else if (!arguments.empty() && arguments.front().placement.form == Form::Strided &&
             arguments.front().tensor->shape == output.tensor.shape) {
    const Strides given = strides_of(*arguments.front().tensor, arguments.front().placement);
    if (has_no_gaps_or_overlap(output.tensor, given))
      check_strides(trial, output, given, offset,
                    "preserve_format keeps strides that leave no gaps");
  }
}

// ---- The whole call

void check_views(Trial& trial) {
  const Observation& observed = trial.observed();
  if (!observed.accepted() || observed.damage) return trial.skip();
  std::vector<Placement> placements = trial.placements_of_arguments();
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < trial.call().args.size(); ++i) {
    for_each_tensor(trial.call().args[i], [&](const Tensor& tensor) {
      arguments.push_back(
          {&trial.schema().parameters[i], &tensor, std::move(placements[arguments.size()])});
    });
  }

  // The outputs begin with the tensors that are written.
  auto written = arguments.begin();
  std::vector<WrittenTensor> destinations;
  bool are_writes_known = observed.rewritten.empty() &&
                          !trial.schema().is(Trait::ReshapesInPlace) &&
                          trial.form() == Form::Strided;
  for (std::size_t i = 0; i < observed.placements.size(); ++i) {
    written = std::ranges::find_if(written, arguments.end(),
                                   [](const Argument& it) { return it.parameter->written; });
    const Argument* destination = written != arguments.end() ? &*written++ : nullptr;
    const auto* tensor = observed.outputs[i].get_if<Tensor>();
    if (destination != nullptr &&
        (tensor == nullptr || tensor->shape != destination->tensor->shape))
      are_writes_known = false;
    if (tensor == nullptr || observed.placements[i].form != Form::Strided) continue;
    const Output output{i, *tensor, observed.placements[i]};
    if (destination != nullptr) {
      check_destination(trial, output, *destination);
      destinations.push_back({*tensor, destination->placement});
    } else {
      check_sharing(trial, output, arguments);
      if (i == 0) check_promised_strides(trial, output, arguments);
    }
  }
  if (trial.test_case.calls.size() > 1 && are_writes_known) check_writes(trial, destinations);
}

Judge bind_view(const Schema& /*schema*/, const OracleContext& /*context*/) { return check_views; }

}  // namespace

extern const Oracle kViewOracle{
    .name = "view",
    .rule = "tensors must share storage, and have strides, just as the schema and the docs say",
    .bind = bind_view,
    .symptoms = {&kNotAView, &kSharesStorage, &kReplacesStorage, &kWrongStrides, &kLostWrite,
                 &kStrayWrite},
    .needs = &TargetInfo::tells_placements,
    .judges_in_place = true};

}  // namespace atenfuzz
