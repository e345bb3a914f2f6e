#include "harness/generate/for_compilers.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/generate/programs.hpp"
#include "harness/generate/views.hpp"

namespace atenfuzz {
namespace {

Theme theme_for_compiler(const GeneratorContext& context, Rng& rng) {
  using enum Extent;
  using enum DType;
  using enum Arrangement;
  Theme theme{
      .extent = rng.pick(
          {Ordinary, Ordinary, Ordinary, Long, Long, Wide, Single, Single, Empty, ZeroDim}),
      .arrangement = rng.one_in(3) ? rng.pick({Permuted, ChannelsLast, Sliced, Expanded}) : Plain,
      .elements = rng.pick({Elements::Fractions, Elements::Fractions, Elements::Unit}),
      .dtype = rng.one_in(3) ? Float32
                             : rng.pick({Float32, Float32, Float64, Float16, BFloat16, Int64, Int64,
                                         Int32, Int16, Int8, UInt8, Bool}),
      .turn = static_cast<std::uint64_t>(rng.below(24))};
  // A compiler leaves most calls on complex numbers to eager's kernels.
  if (rng.one_in(24)) theme.dtype = Complex64;
  // Long enough for a vector's body and its tail, and for a tile.
  constexpr std::int64_t kVolume = 512;
  if (context.max_elements < kVolume && theme.extent >= Long) theme.extent = Ordinary;
  if (theme.extent == Long) theme.length = rng.pick<std::int64_t>({16, 17, 35, 64, 70});
  if (theme.extent == Wide) theme.volume = kVolume;
  return theme;
}

/// Graph rewrites look for a zero or a one.
void give_special_scalar(Call& call, Rng& rng) {
  std::vector<Value*> scalars;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.schema->parameters[i].type.kind == Type::Kind::Scalar && !call.args[i].is<List>())
      scalars.push_back(&call.args[i]);
  }
  if (scalars.empty()) return;
  const auto number = rng.pick<std::int64_t>({0, 0, 1, -1});
  *rng.pick(scalars) = rng.one_in(3) ? Value(static_cast<double>(number)) : Value(number);
}

std::optional<Call> accepted_call(const Mutator& mutator, DTypeRecord& dtypes, Rng& rng) {
  const CallBuilder& builder = mutator.builder();
  Theme theme = theme_for_compiler(builder.context, rng);
  const std::optional<DType> on_trial = dtypes.put_on_trial(theme, rng);
  Call call = builder.build(theme, rng);
  builder.restrict_dtypes(call, rng);
  const Observation observed = builder.context.probe(call);
  if (on_trial) dtypes.add(*on_trial, observed);
  if (!observed.accepted() || has_large_argument(call)) return std::nullopt;

  const auto attempt = [&](Call other) {
    builder.restrict_dtypes(other, rng);
    if (!has_large_argument(other) && builder.context.probe(other).accepted())
      call = std::move(other);
  };
  if (rng.one_in(2)) attempt(mutator.vary(call, rng));
  if (rng.one_in(3)) attempt(mutator.push_to_edge(call, rng));
  Call other = call;
  if (rng.one_in(3)) give_special_scalar(other, rng);
  // Operands that differ in layout make the compiler choose one for the result.
  if (const auto tensors = tensors_in(other); tensors.size() > 1 && rng.one_in(4)) {
    if (!has_alias(other)) arrange(*rng.pick(tensors), Arrangement::Permuted, rng);
  }
  if (other != call) attempt(std::move(other));
  return call;
}

std::optional<TensorRef> add_with_dtype(ProgramDraft& draft, std::string_view op, const List& args,
                                        DType dtype) {
  const std::optional<TensorRef> made = draft.add(op, args);
  if (made) *draft.program.last().find("dtype") = dtype;
  return made;
}

/// A result of the tensor's shape and dtype that the compiler can fold, fuse or drop.
std::optional<TensorRef> produce(ProgramDraft& draft, const Tensor& wanted) {
  Rng& rng = draft.rng;
  const auto input = [&] { return draft.input(wanted); };
  const auto one = [&] { return wanted.dtype == DType::Bool ? Value(true) : std::int64_t{1}; };
  switch (rng.below(8)) {
    case 0:
    case 1:
      return add_with_dtype(
          draft, "full", {list_of(wanted.shape), draw_number(wanted.dtype, Elements::Whole, rng)},
          wanted.dtype);
    case 2:
      if (wanted.rank() != 1) return draft.add("clone", {input()});
      return add_with_dtype(draft, "arange", {wanted.shape.front()}, wanted.dtype);
    case 3: return draft.add("mul.Scalar", {input(), one()});
    case 4: {
      const TensorRef operand = input();
      return draft.add(rng.pick({"add.Tensor", "mul.Tensor"}), {operand, operand});
    }
    case 5: {
      const DType other = rng.pick({DType::Float32, DType::Float16, DType::Int64, DType::UInt8});
      if (!draft.context.allows(other) || is_complex(wanted.dtype)) return std::nullopt;
      return add_with_dtype(draft, "_to_copy", {draft.input(with_dtype(wanted, other))},
                            wanted.dtype);
    }
    case 6:
      return wanted.rank() == 0 ? std::nullopt : draft.add("flip", {input(), list_of(Shape{0})});
    default: return draft.add("clone", {input()});
  }
}

/// Has the call write to one part of a tensor, and read a copy of a part that overlaps that.
bool shift_within_base(ProgramDraft& draft, Call& call) {
  const auto first_in = [](Value& value) -> Value& {
    return value.is<List>() && !value.as<List>().empty() ? value.as<List>().front() : value;
  };
  if (call.args.size() < 2 || !call.schema->parameters.front().written || draft.calls_left() < 4)
    return false;
  Value& written = first_in(call.args[0]);
  Value& read = first_in(call.args[1]);
  if (!written.is<Tensor>() || !read.is<Tensor>() || written.as<Tensor>().rank() == 0) return false;
  const Tensor own = written.as<Tensor>();
  const std::int64_t dim = draft.rng.below(own.rank());
  const TensorRef base =
      draft.input(draft.random_tensor(with_size(own.shape, dim, own.shape[dim] + 1), own.dtype));
  const auto part = [&](std::int64_t start) {
    return draft.add("slice.Tensor", {base, dim, start, start + own.shape[dim]}).value_or(base);
  };
  const std::int64_t start = draft.rng.one_in(3) ? 1 : 0;
  read = draft.add("clone", {part(start)}).value_or(base);
  written = part(1 - start);
  return true;
}

Case with_producers(Call call, const GeneratorContext& context, Rng& rng) {
  ProgramDraft draft(context, rng);
  for_each_tensor(call, [](Tensor& tensor) { tensor.alias.clear(); });
  if (!rng.one_in(2) || !shift_within_base(draft, call)) {
    for (std::size_t i = 0; i < call.args.size() && draft.calls_left() > 2; ++i) {
      Value& value = call.args[i];
      if (!value.is<Tensor>() || (i > 0 && rng.one_in(2))) continue;
      if (const auto made = produce(draft, Tensor(value.as<Tensor>()))) value = *made;
    }
  }
  draft.add(std::move(call));
  return normalized(std::move(draft.program));
}

/// Copies or adds the last result into an input of its shape, and returns that result.
void write_back(ProgramDraft& draft, const Snapshot& after) {
  const TensorRef last = after.references().back();
  const auto* result = after.find(last)->value.get_if<Tensor>();
  for (std::int32_t i = 0; result != nullptr && i < std::ssize(draft.program.inputs); ++i) {
    const Tensor& input = draft.program.inputs[i].tensor;
    if (input.shape != result->shape || input.may_share_storage()) continue;
    draft.add(draft.rng.one_in(4) ? "add_.Tensor" : "copy_", {TensorRef{.index = i}, last});
    draft.program.returns = {last};
    return;
  }
}

/// Some of the tensors that the calls give, and always those of the last.
void return_more(Case& program, const Snapshot& after, Rng& rng) {
  for (const TensorRef ref : after.references()) {
    const bool is_of_last = ref.call + 1 == std::ssize(program.calls);
    if (!ref.is_input() && after.find(ref)->value.is<Tensor>() && (is_of_last || rng.one_in(2)))
      program.returns.push_back(ref);
  }
}

Case with_ending(Case program, const GeneratorContext& context, Rng& rng) {
  ProgramDraft draft(context, rng, with_inputs_hoisted(std::move(program)));
  const Snapshot after = context.run(draft.program).after;
  if (!after.references().empty()) {
    if (draft.calls_left() > 0 && rng.one_in(4)) {
      write_back(draft, after);
    } else if (rng.one_in(3)) {
      return_more(draft.program, after, rng);
    }
  }
  return normalized(std::move(draft.program));
}

std::optional<Case> fresh_program(const Mutator& mutator, DTypeRecord& dtypes, Rng& rng) {
  const GeneratorContext& context = mutator.builder().context;
  const std::optional<Call> call = accepted_call(mutator, dtypes, rng);
  if (!call) return std::nullopt;
  Case program(*call);
  const std::int64_t way = context.max_calls == 1 ? 0 : rng.below(8);
  if (way >= 6) program = program_around(*call, context, rng);
  if (way == 4 || way == 5) program = with_producers(*call, context, rng);
  if (way == 3 || way == 4) program = extended(std::move(program), context, rng);
  if (way >= 2 && !has_large_argument(program))
    program = with_ending(std::move(program), context, rng);
  return program;
}

void choose_gradients(Case& program, bool is_differentiated, Rng& rng) {
  for_each_tensor(program, [&](Tensor& tensor) {
    tensor.requires_grad = is_differentiated && !is_integral(tensor.dtype) &&
                           !tensor.may_share_storage() && !rng.one_in(6);
  });
}

/// Dynamo leaves such a call to eager mode.
bool resizes_destination(const Case& program, const Snapshot& after) {
  if (std::ranges::none_of(program.calls, &Schema::has_out, &Call::schema)) return false;
  for (std::int32_t i = 0; i < std::ssize(program.inputs); ++i) {
    const ObservedTensor* input = after.find({.index = i});
    const Tensor* tensor = input != nullptr ? input->value.get_if<Tensor>() : nullptr;
    if (tensor != nullptr && tensor->shape != program.inputs[i].tensor.shape) return true;
  }
  return false;
}

bool is_worth_compiling(const Case& program, const GeneratorContext& context) {
  const auto has_generator = [](const Call& call) {
    const Value* generator = call.find("generator");
    return generator != nullptr && !generator->is<None>();
  };
  const auto is_rare = [](const Tensor& tensor) { return !is_computed(tensor.dtype); };
  if (has_large_argument(program) || has_huge_gaps(program) || reads_special_tensors(program) ||
      any_tensor(program, is_rare) || program.calls.size() > context.max_calls ||
      std::ranges::any_of(program.calls, has_generator))
    return false;
  const Case hoisted = with_inputs_hoisted(program);
  const Observation observed = context.run(hoisted);
  return observed.accepted() && !observed.damage && !resizes_destination(hoisted, observed.after);
}

}  // namespace

std::optional<Case> program_to_compile(const Mutator& mutator, const std::optional<Case>& parent,
                                       bool is_differentiated, DTypeRecord& dtypes, Rng& rng) {
  constexpr int kAttempts = 24;
  const auto given = [&] { return parent; };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const bool is_child = parent && attempt < kAttempts / 2;
    std::optional<Case> made =
        is_child ? mutator.mutate({given, given, given}, rng) : fresh_program(mutator, dtypes, rng);
    // The last attempts are for an operator that has no derivative.
    if (made) choose_gradients(*made, is_differentiated && attempt < kAttempts - 6, rng);
    // A compiler loses a lazy sign in one place for all operators, so few programs need one.
    const auto is_lazy = [](const Tensor& tensor) { return tensor.conj || tensor.neg; };
    if (made && any_tensor(*made, is_lazy) && !rng.one_in(8)) continue;
    if (made && made != parent && is_worth_compiling(*made, mutator.builder().context)) return made;
  }
  return std::nullopt;
}

}  // namespace atenfuzz
