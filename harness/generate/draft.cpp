#include "harness/generate/draft.hpp"

#include <algorithm>
#include <numeric>

#include "harness/generate/fill.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

Observation GeneratorContext::probe(Call call) const {
  Observation observed = run(Case(std::move(call)));
  for (std::size_t i = 0; i < observed.placements.size(); ++i) {
    if (observed.placements[i].form != Form::Strided) observed.outputs[i] = std::string();
  }
  return observed;
}

List list_of(Sizes sizes) { return {sizes.begin(), sizes.end()}; }

Shape joined(Sizes a, Sizes b) {
  Shape both(a.begin(), a.end());
  both.insert(both.end(), b.begin(), b.end());
  return both;
}

std::int64_t size_at(Sizes shape, std::int64_t dim) { return shape.empty() ? 1 : shape[dim]; }

Shape with_size(Shape shape, std::int64_t dim, std::int64_t size) {
  if (!shape.empty()) shape[dim] = size;
  return shape;
}

Shape without_dim(Shape shape, std::int64_t dim) {
  if (!shape.empty()) shape.erase(shape.begin() + dim);
  return shape;
}

Shape offsets_of(Sizes lengths) {
  Shape offsets{0};
  for (const std::int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

Draft::Draft(const Schema& schema, const Theme& theme, const GeneratorContext& context, Rng& rng,
             std::int64_t largest)
    : schema(schema),
      theme(theme),
      context(context),
      rng(rng),
      largest_(largest),
      args_(schema.parameters.size()) {}

std::int64_t Draft::size() {
  if (theme.extent == Extent::Single && !rng.one_in(4)) return 1;
  return std::min(largest_, rng.pick<std::int64_t>({1, 2, 2, 2, 3, 3, 4, 5}));
}

Shape Draft::numbers(std::int64_t count, std::int64_t low, std::int64_t high) {
  Shape drawn(count);
  for (std::int64_t& number : drawn) number = rng.between(low, high);
  return drawn;
}

Shape Draft::permutation(std::int64_t count) {
  Shape order(count);
  std::iota(order.begin(), order.end(), 0);
  rng.shuffle(order);
  return order;
}

Shape Draft::partition(std::int64_t total, std::int64_t count) {
  Shape lengths(count);
  for (std::int64_t i = 0; i < total && count > 0; ++i) ++lengths[rng.below(count)];
  return lengths;
}

/// Turn by turn, each rank has a zero in each position, and then one shape with several zeros.
Shape Draft::empty_shape(std::int64_t lowest_rank, std::int64_t highest_rank) {
  constexpr std::uint64_t kFirstTurns = 24;  // in which "several" means all
  const auto count = [](std::int64_t rank) { return rank > 1 ? rank + 1 : 1; };
  auto turn = static_cast<std::int64_t>(theme.turn);
  std::int64_t rank = lowest_rank;
  for (; turn >= count(rank); rank = rank == highest_rank ? lowest_rank : rank + 1) {
    turn -= count(rank);
  }
  Shape shape(rank);
  for (std::int64_t dim = 0; dim < rank; ++dim) {
    shape[dim] =
        dim == turn || (turn == rank && (theme.turn < kFirstTurns || !rng.one_in(3))) ? 0 : size();
  }
  return shape;
}

void Draft::widen(Shape& shape) {
  // A recipe that makes larger tensors of the shape is tried again with a smaller `largest_`.
  const std::int64_t volume = largest_ > 2 ? theme.volume : largest_ > 1 ? theme.volume / 8 : 0;
  const Shape order = permutation(std::ssize(shape));
  for (const std::int64_t dim : order) {
    const std::int64_t room = volume / (reference::numel(shape) / shape[dim]);
    if (room <= shape[dim]) continue;
    shape[dim] = dim == order.back() ? room - rng.below(std::min<std::int64_t>(room / 2, 4))
                                     : vector_size(room, rng);
  }
}

Shape Draft::shape(std::int64_t lowest_rank, std::int64_t highest_rank) {
  if (highest_rank == 0) return {};
  const std::int64_t above_zero = std::max<std::int64_t>(lowest_rank, 1);
  if (theme.extent == Extent::Empty) return empty_shape(above_zero, highest_rank);
  // The kernels for channels-last tensors are not reached with fewer than four dims.
  const bool is_image = theme.arrangement == Arrangement::ChannelsLast && rng.one_in(2);
  Shape shape(theme.extent == Extent::ZeroDim
                  ? lowest_rank
                  : rng.between(is_image ? highest_rank : above_zero, highest_rank));
  const bool is_long = theme.extent == Extent::Long || theme.extent == Extent::Wide;
  for (std::int64_t& length : shape) {
    length = is_long ? rng.between(1, std::min<std::int64_t>(2, largest_)) : size();
    if (theme.length > 0 && rng.one_in(2)) length = 1;
  }
  if (theme.extent == Extent::Wide) {
    widen(shape);
  } else if (theme.length > 0 && largest_ > 1) {
    if (largest_ == 2) std::ranges::fill(shape, 1);  // the first try was too large
    shape[dim(std::ssize(shape))] = theme.length;
  } else if (is_long && largest_ > 2)
    shape[dim(std::ssize(shape))] = rng.pick({8, 9, 16, 17, 33, 67});
  return shape;
}

Shape Draft::broadcastable(Sizes shape) {
  if (rng.one_in(2)) return {shape.begin(), shape.end()};
  Shape smaller(shape.begin() + rng.below(std::ssize(shape) + 1), shape.end());
  for (std::int64_t& length : smaller) length = rng.one_in(3) ? 1 : length;
  return smaller;
}

std::int64_t Draft::either_end(std::int64_t dim, std::int64_t rank) {
  return rng.one_in(2) ? dim : dim - std::max<std::int64_t>(rank, 1);
}

Shape Draft::dims(std::int64_t rank, std::int64_t count) {
  Shape all = permutation(std::max<std::int64_t>(rank, 1));
  all.resize(std::min(count, std::ssize(all)));
  for (std::int64_t& dim : all) dim = either_end(dim, rank);
  return all;
}

Tensor Draft::blank(Shape shape, DType dtype) const {
  // A recipe may use one wide size for two dimensions, and the square of that may not fit in
  // memory.
  const bool is_wide = (theme.extent == Extent::Wide || theme.length > 0) && largest_ > 1;
  if (is_wide && reference::numel(shape) > context.max_elements) throw TooLarge();
  return Tensor::zeros(dtype, std::move(shape));
}

Tensor Draft::tensor(Shape shape, DType dtype, Elements elements) {
  Tensor made = blank(std::move(shape), dtype);
  fill_elements(made, elements, rng);
  return made;
}

Tensor Draft::integers(Shape shape, std::int64_t low, std::int64_t high, DType dtype) {
  Tensor made = blank(std::move(shape), dtype);
  for (std::int64_t i = 0, count = made.numel(); i < count; ++i) {
    made.set(i, number_of(dtype, static_cast<double>(rng.between(low, high))));
  }
  return made;
}

Tensor Draft::vector(Sizes values, DType dtype) {
  return shaped({std::ssize(values)}, values, dtype);
}

Tensor Draft::shaped(Shape shape, Sizes values, DType dtype) {
  Tensor made = Tensor::zeros(dtype, std::move(shape));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    made.set(i, number_of(dtype, static_cast<double>(values[i])));
  }
  return made;
}

Tensor Draft::filled(Shape shape, double value, DType dtype) {
  Tensor made = Tensor::zeros(dtype, std::move(shape));
  for (std::int64_t i = 0, count = made.numel(); i < count; ++i) {
    made.set(i, number_of(dtype, value));
  }
  return made;
}

const Parameter* Draft::parameter(std::string_view names) const {
  for (std::size_t begin = 0; begin < names.size();) {
    const std::size_t end = std::min(names.find(' ', begin), names.size());
    if (const auto found = schema.find(names.substr(begin, end - begin))) {
      return &schema.parameters[*found];
    }
    begin = end + 1;
  }
  return nullptr;
}

bool Draft::is(std::string_view globs) const {
  return matches_any_glob(schema.name, globs) ||
         (schema.name.ends_with('_') && matches_any_glob(out_of_place_name(schema.name), globs));
}

std::int64_t Draft::spatial_rank() const {
  for (const std::int64_t rank : {1, 2, 3}) {
    if (schema.name.find(std::to_string(rank) + 'd') != std::string::npos) return rank;
  }
  return 0;
}

void Draft::set(std::string_view names, Value value) {
  const Parameter* found = parameter(names);
  if (found != nullptr && found->type.holds(value)) {
    args_[found - schema.parameters.data()] = std::move(value);
  }
}

Shape Draft::set_tensor(std::string_view names, Shape shape) {
  if (has(names)) set(names, tensor(shape));
  return shape;
}

std::int64_t Draft::set_dim(std::string_view names, std::int64_t rank) {
  const std::int64_t drawn = dim(rank);
  set(names, either_end(drawn, rank));
  return drawn;
}

void Draft::set_integers(std::string_view names, const Shape& values, DType dtype) {
  set(names, values);
  set(names, vector(values, dtype));
}

bool Draft::flag(std::string_view names) {
  const bool value = has(names) && rng.one_in(2);
  set(names, value);
  return value;
}

const Tensor* Draft::first_tensor() const {
  const Tensor* first = nullptr;
  for (auto arg = args_.begin(); arg != args_.end() && first == nullptr; ++arg) {
    if (*arg) {
      for_each_tensor(**arg, [&](const Tensor& t) { first = first == nullptr ? &t : first; });
    }
  }
  return first;
}

List Draft::call(std::string_view op, List args) const {
  const Schema* other = context.catalog.find(op);
  if (other == nullptr || args.size() > other->parameters.size()) return {};
  for (std::size_t i = 0; i < other->parameters.size(); ++i) {
    const Parameter& parameter = other->parameters[i];
    if (i == args.size()) args.push_back(parameter.default_value.value_or(None{}));
    if (!parameter.type.holds(args[i])) return {};
  }
  return context.probe({other, std::move(args)}).outputs;
}

Call Draft::finish() {
  // Tensors come first, since other arguments must fit them. Destinations must fit everything.
  for (const bool tensors : {true, false}) {
    for (std::size_t i = 0; i < args_.size(); ++i) {
      const Parameter& parameter = schema.parameters[i];
      if (!args_[i] && !parameter.is_out() &&
          (parameter.type.kind == Type::Kind::Tensor) == tensors) {
        args_[i] = draw_argument(*this, parameter);
      }
    }
  }
  Call made{&schema};
  made.args.reserve(args_.size());
  for (std::optional<Value>& arg : args_) made.args.push_back(std::move(arg).value_or(None{}));
  return made;
}

}  // namespace atenfuzz
