#include "harness/generate/programs.hpp"

#include <algorithm>

#include "harness/case/last_call.hpp"
#include "harness/generate/mutator.hpp"
#include "harness/generate/views.hpp"

namespace atenfuzz {
namespace {

/// Everyday operators that treat empty, zero-dim and strided tensors apart from others.
constexpr std::string_view kConsumers[] = {
    "sum.dim_IntList", "amax",       "mean.dim", "cumsum",
    "softmax.int",     "sort",       "flip",     "roll",
    "clone",           "mul.Tensor", "maximum",  "where.self",
    "index_select",    "cat",        "stack",    "contiguous",
    "_to_copy",        "repeat"};

/// A tensor that a call writes, and another of its arguments, both made from one base.
bool share_base(ProgramDraft& draft, Value& written, Value& read) {
  const Tensor own = with_plain_layout(written.as<Tensor>());
  if (draft.calls_left() < 2 || read.as<Tensor>().shape != own.shape ||
      read.as<Tensor>().dtype != own.dtype)
    return false;
  if (draft.calls_left() >= 3 && draft.rng.one_in(2) &&
      2 * own.numel() <= draft.context.max_elements) {
    // Their elements take turns in the storage, and none is common to both.
    const TensorRef base = draft.input(draft.random_tensor(joined(own.shape, {2}), own.dtype));
    written = draft.add("select.int", {base, std::int64_t{-1}, std::int64_t{0}}).value_or(base);
    read = draft.add("select.int", {base, std::int64_t{-1}, std::int64_t{1}}).value_or(base);
    return true;
  }
  const TensorRef base = draft.input(own);
  written = base;
  if (!draft.rng.one_in(3)) {
    read = draft.add("flip", {base, list_of(Shape{0})}).value_or(base);
  } else {
    read = draft.rng.one_in(2) ? base : draft.add("clone", {base}).value_or(base);
  }
  return true;
}

/// Makes some of the call's tensors views, and leaves a call for the call itself.
void feed(ProgramDraft& draft, Call& call, bool is_for_backward) {
  std::vector<Value*> written;
  std::vector<Value*> read;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    auto* list = call.args[i].get_if<List>();
    Value& value = list != nullptr && !list->empty() ? list->front() : call.args[i];
    if (value.is<Tensor>()) (call.schema->parameters[i].written ? written : read).push_back(&value);
  }
  draft.rng.shuffle(read);
  if (!written.empty() && !read.empty() && !is_for_backward && draft.rng.one_in(3) &&
      share_base(draft, *written.front(), *read.front()))
    return;
  const std::size_t writes = written.size();
  written.insert(written.end(), read.begin(), read.end());
  for (std::size_t i = 0; i < written.size() && draft.calls_left() > 1; ++i) {
    if ((i > 0 || writes == 0) && draft.rng.one_in(2)) continue;
    const bool is_cloned = is_for_backward && i < writes;
    const std::int64_t calls =
        std::min(draft.calls_left() - 1, draft.rng.between(1, 2) + (is_cloned ? 1 : 0));
    *written[i] =
        make_as_view(draft, written[i]->as<Tensor>(), {calls, i < writes, is_cloned}).view;
  }
}

void write_to(ProgramDraft& draft, TensorRef target, const Tensor& like) {
  const Value number = like.dtype == DType::Bool ? Value(true) : Value(draft.rng.between(2, 5));
  const auto operand = [&] {
    return draft.random_tensor(draft.rng.one_in(2) ? like.shape : Shape{}, like.dtype);
  };
  switch (draft.rng.below(6)) {
    case 0: draft.add("fill_.Scalar", {target, number}); break;
    case 1: draft.add("zero_", {target}); break;
    case 2: draft.add("copy_", {target, operand()}); break;
    case 3: draft.add("add_.Tensor", {target, operand()}); break;
    case 4: draft.add("mul_.Tensor", {target, operand()}); break;
    default: draft.add("mul_.Scalar", {target, number});
  }
}

void consume(ProgramDraft& draft, TensorRef source, const Tensor& like) {
  const auto companions = draft.context.companions;
  const Schema* consumer = !companions.empty() && !draft.rng.one_in(3)
                               ? draft.rng.pick(companions)
                               : draft.context.catalog.find(draft.rng.pick(kConsumers));
  const Schema* any = draft.context.catalog.find("clone");
  if (consumer == nullptr || any == nullptr) return;
  const Mutator mutator(*consumer, draft.context);
  auto call = mutator.carry_over({any, {like, None{}}}, draft.rng);
  if (!call) return;
  mutator.builder().restrict_dtypes(*call, draft.rng);
  Value& first = call->args.front();
  (first.is<List>() ? first.as<List>().front() : first) = source;
  draft.add(std::move(*call));
}

/// Adds a view, a write or a read. False if the program has nothing to go on from.
bool add_follower(ProgramDraft& draft) {
  draft.program = with_inputs_hoisted(std::move(draft.program));
  const Observation observed = draft.context.run(draft.program);
  std::vector<TensorRef> usable = observed.after.references();
  std::erase_if(usable, [&](TensorRef ref) {
    const auto* tensor = observed.after.find(ref)->value.get_if<Tensor>();
    return tensor == nullptr || tensor->numel() > draft.context.max_elements ||
           !is_computed(tensor->dtype) || !draft.context.allows(tensor->dtype);
  });
  if (usable.empty() || observed.damage) return false;

  // Mostly the newest, and after a write also what may have changed with it.
  const bool follows_write = draft.program.schema().writes();
  const TensorRef subject =
      draft.rng.one_in(follows_write ? 2 : 5) ? draft.rng.pick(usable) : usable.back();
  const auto& [value, placement] = *observed.after.find(subject);
  const Tensor like = with_plain_layout(value.as<Tensor>());
  const std::int64_t way = draft.rng.below(follows_write ? 2 : 4);
  if (way == 0 && draft.calls_left() > 1) {
    take_view(draft, subject, like.shape);
  } else if (way < 2 || laid_out(like, placement).may_share_storage()) {
    consume(draft, subject, like);
  } else {
    write_to(draft, subject, like);
  }
  return true;
}

}  // namespace

Case program_around(Call call, const GeneratorContext& context, Rng& rng) {
  ProgramDraft draft(context, rng);
  for_each_tensor(call, [](Tensor& tensor) { tensor.alias.clear(); });
  // Finite differences need double precision.
  const bool is_for_backward = is_floating(theme_of(call).dtype) && !call.schema->has_out() &&
                               context.allows(DType::Float64) && rng.one_in(3);
  if (is_for_backward) replace_dtype(call, theme_of(call).dtype, DType::Float64);
  feed(draft, call, is_for_backward);
  draft.add(std::move(call));
  if (draft.program.calls.size() > 1 && rng.one_in(2)) return normalized(std::move(draft.program));
  return extended(std::move(draft.program), context, rng);
}

Case extended(Case program, const GeneratorContext& context, Rng& rng) {
  ProgramDraft draft(context, rng, std::move(program));
  for (std::int64_t wanted = rng.between(1, draft.calls_left());
       wanted > 0 && draft.calls_left() > 0; --wanted) {
    if (has_large_argument(normalized(draft.program)) || !add_follower(draft)) break;
  }
  return normalized(std::move(draft.program));
}

}  // namespace atenfuzz
