// Edits of a case's numbers, lists and other arguments that are not tensors.
#include <algorithm>
#include <cmath>

#include "harness/generate/edit.hpp"
#include "harness/generate/fill.hpp"

namespace atenfuzz {
namespace {

using Kind = Type::Kind;

/// Each overflows 32 or 64 bits when it is squared, multiplied or incremented.
constexpr std::int64_t kHuge[] = {std::int64_t{1} << 32,
                                  INT64_MAX,
                                  std::int64_t{1} << 62,
                                  INT64_MIN,
                                  INT32_MAX,
                                  std::int64_t{1} << 31,
                                  -(std::int64_t{1} << 32)};

/// Replaces a number, or one item of a list, or every item.
void replace(const Parameter& parameter, Value& value, const Value& number, Draft& draft) {
  if (!parameter.type.list) {
    value = number;
  } else if (auto* list = value.get_if<List>(); list == nullptr || list->empty()) {
    value = List(std::max(parameter.type.length, 1), number);
  } else if (draft.rng.one_in(2)) {
    std::ranges::fill(*list, number);
  } else {
    (*list)[draft.rng.below(std::ssize(*list))] = number;
  }
}

bool is_dim(const Parameter& parameter, const Value& /*value*/) { return names_dims(parameter); }

void move_dim_to_an_end(const Parameter& parameter, Value& value, Draft& draft) {
  const Tensor* first = draft.first_tensor();
  const std::int64_t rank = first != nullptr ? std::max<std::int64_t>(first->rank(), 1) : 1;
  replace(parameter, value, draft.rng.pick_in_turn({rank, -rank - 1, rank - 1, -rank, rank + 4}),
          draft);
}

bool is_count(const Parameter& parameter, const Value& /*value*/) {
  return parameter.type.kind == Kind::Int && !names_dims(parameter);
}

void make_small(const Parameter& parameter, Value& value, Draft& draft) {
  replace(parameter, value, draft.rng.pick_in_turn<std::int64_t>({0, -1, 1, 7, 2, -3}), draft);
}

bool is_integer(const Parameter& parameter, const Value& /*value*/) {
  return parameter.type.kind == Kind::Int;
}

void make_huge(const Parameter& parameter, Value& value, Draft& draft) {
  replace(parameter, value, draft.rng.pick_in_turn(kHuge), draft);
}

/// One huge size is often checked against another, as a kernel's is against the padding.
bool make_several_huge(Call& call, Draft& draft) {
  // The first passes the most checks: its sums fit, though its products wrap to zero.
  const Value huge = draft.rng.one_in(2) ? kHuge[0] : draft.rng.pick_in_turn(kHuge);
  int changed = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    Value& value = call.args[i];
    if (!is_count(call.schema->parameters[i], value) || draft.rng.one_in(3)) continue;
    value = value.is<List>()   ? Value(List(value.as<List>().size(), huge))
            : value.is<None>() ? value
                               : huge;
    ++changed;
  }
  return changed > 0;
}

bool is_number(const Parameter& parameter, const Value& /*value*/) {
  return parameter.type.kind == Kind::Float || parameter.type.kind == Kind::Scalar;
}

void make_special(const Parameter& parameter, Value& value, Draft& draft) {
  Value number =
      draft.rng.pick_in_turn<double>({0, -1, NAN, INFINITY, -INFINITY, 1e300, 1e-300, -0.0, 1.5});
  if (parameter.type.kind == Kind::Scalar && draft.rng.one_in(2)) {
    const DType kind = draft.rng.pick({DType::Int64, DType::Int64, DType::Bool, DType::Complex128});
    number = draw_number(kind, Elements::Special, draft.rng);
  }
  replace(parameter, value, number, draft);
}

/// Python's own bindings check the length of a list of flags.
bool is_list(const Parameter& parameter, const Value& value) {
  return value.is<List>() && !value.as<List>().empty() && parameter.type.kind != Kind::Bool;
}

void change_length(const Parameter& /*parameter*/, Value& value, Draft& draft) {
  List& list = value.as<List>();
  const Value last = list.back();
  list.resize(draft.rng.pick_in_turn<std::size_t>({0, list.size() - 1, list.size() + 1}), last);
}

bool is_option(const Parameter& parameter, const Value& /*value*/) {
  return parameter.type.kind != Kind::Tensor || parameter.type.optional;
}

void redraw(const Parameter& parameter, Value& value, Draft& draft) {
  if (value.is<bool>() && parameter.type.kind == Kind::Bool) {
    value = !value.as<bool>();
  } else if (parameter.type.kind == Kind::DType && draft.rng.one_in(2)) {
    const TargetInfo& target = draft.context.target;
    const bool is_quantized = !target.quantized_dtypes.empty() && draft.rng.one_in(4);
    value = draft.rng.pick(is_quantized ? target.quantized_dtypes : target.dtypes);
  } else if (parameter.type.kind == Kind::MemoryFormat) {
    value = std::string(draft.rng.pick_in_turn(kMemoryFormats));
  } else if (parameter.type.kind == Kind::Layout) {
    value = std::string(kLayouts.at(draft.rng.in_turn(3)));  // later ones are not in every release
  } else if (parameter.type.optional && !value.is<None>() && draft.rng.one_in(2)) {
    value = None{};
  } else {
    value = draw_argument(draft, parameter);
  }
}

bool pass_a_number_for_a_tensor(Call& call, Draft& draft) {
  const auto is_operand = [](const Parameter& p, const Value& v) {
    return v.is<Tensor>() && !p.written;
  };
  const auto position = pick_argument(call, draft, is_operand);
  if (!position || !call.schema->is(Trait::TakesNumbers)) return false;
  const DType kind =
      draft.rng.pick_in_turn({DType::Float64, DType::Int64, DType::Bool, DType::Complex128});
  call.args[*position] = draw_number(kind, Elements::Fractions, draft.rng);
  return true;
}

constexpr EditRow kArgumentEdits[] = {
    {edit_one<is_dim, move_dim_to_an_end>, 4},
    {edit_one<is_count, make_small>, 4},
    {edit_one<is_list, change_length>, 3},
    {redraw_option, 3},
    {edit_one<is_number, make_special>, 2},
    {edit_one<is_integer, make_huge>, 2},
    {make_several_huge, 2},
    {pass_a_number_for_a_tensor, 3},
};

}  // namespace

bool redraw_option(Call& call, Draft& draft) { return edit_one<is_option, redraw>(call, draft); }

std::span<const EditRow> argument_edits() { return kArgumentEdits; }

}  // namespace atenfuzz
