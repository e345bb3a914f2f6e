// A case under construction, and the tools that recipes build it with.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "harness/case/catalog.hpp"
#include "harness/case/observation.hpp"
#include "harness/execute/target.hpp"
#include "harness/generate/theme.hpp"

namespace atenfuzz {

/// What generation needs of its surroundings.
struct GeneratorContext {
  const Catalog& catalog;
  const TargetInfo& target;
  std::int64_t max_elements;
  /// Runs another operator, whose outputs are wanted as arguments.
  std::function<Observation(const Case&)> run;
  /// Changes an integer as libFuzzer would, which knows the constants that instrumented code has
  /// compared others with.
  std::int64_t (*mutate_integer)(std::int64_t) = nullptr;
  std::size_t max_calls = 1;
  /// If there are any, tensors have only these, but for the indices and masks that a call needs.
  std::span<const DType> dtypes;
  bool makes_special_tensors = false;
  /// Overloads that a program's later calls are often of, if there are any.
  std::span<const Schema* const> companions;

  bool allows(DType dtype) const { return dtypes.empty() || std::ranges::count(dtypes, dtype) > 0; }
  /// Runs one call. An output that is not strided becomes an empty description, since no case can
  /// hold it.
  Observation probe(Call call) const;
};

List list_of(Sizes sizes);
/// `a` followed by `b`.
Shape joined(Sizes a, Sizes b);
inline Shape joined(Sizes a, std::initializer_list<std::int64_t> b) { return joined(a, Sizes(b)); }
inline Shape joined(std::initializer_list<std::int64_t> a, Sizes b) { return joined(Sizes(a), b); }

// These take a dim counted from the front. As in PyTorch, a zero-dim shape has a dim 0 of size one.
std::int64_t size_at(Sizes shape, std::int64_t dim);
Shape with_size(Shape shape, std::int64_t dim, std::int64_t size);
Shape without_dim(Shape shape, std::int64_t dim);

/// Zero, and then the sum so far after each length.
Shape offsets_of(Sizes lengths);

/// A recipe sets the arguments that must fit each other, and `finish` fills in the rest. Where a
/// method takes `names`, they are alternatives separated by spaces, and the first that the overload
/// has is meant. Setting an argument that it lacks does nothing, so one recipe serves a whole
/// family.
class Draft {
 public:
  /// Thrown on a theme with large sizes, where a tensor would be past the limit.
  struct TooLarge : std::exception {};

  /// No ordinary size is above `largest`.
  Draft(const Schema& schema, const Theme& theme, const GeneratorContext& context, Rng& rng,
        std::int64_t largest);
  /// For another overload, on the same theme.
  Draft(const Schema& schema, const Draft& other)
      : Draft(schema, other.theme, other.context, other.rng, other.largest_) {}

  const Schema& schema;
  const Theme& theme;
  const GeneratorContext& context;
  Rng& rng;

  // ---- Sizes. Only `shape` and `sizes` carry the theme's edge, so a recipe should take every free
  // size from one call of either.

  Shape shape(std::int64_t lowest_rank = 0, std::int64_t highest_rank = 4);
  template <std::size_t N>
  std::array<std::int64_t, N> sizes() {
    std::array<std::int64_t, N> result{};
    std::ranges::copy(shape(N, N), result.begin());
    return result;
  }
  /// A batch shape, which may have no dims, and then N sizes.
  template <std::size_t N>
  auto batched(std::int64_t highest_batch_rank = 2) {
    Shape batch = shape(N, N + highest_batch_rank);
    std::array<std::int64_t, N> last{};
    std::copy(batch.end() - N, batch.end(), last.begin());
    batch.resize(batch.size() - N);
    return std::tuple_cat(std::tuple(std::move(batch)), last);
  }
  /// A size of one or more.
  std::int64_t size();
  /// `count` numbers, each from `low` to `high`.
  Shape numbers(std::int64_t count, std::int64_t low, std::int64_t high);
  /// The numbers below `count`, in any order.
  Shape permutation(std::int64_t count);
  /// `count` lengths, which may be zero, that add up to `total`.
  Shape partition(std::int64_t total, std::int64_t count);
  /// A shape that broadcasts to `shape`.
  Shape broadcastable(Sizes shape);
  /// A valid dim for that rank, counted from the front.
  std::int64_t dim(std::int64_t rank) { return rng.below(rank); }
  /// The same dim, counted from either end.
  std::int64_t either_end(std::int64_t dim, std::int64_t rank);
  /// Different valid dims, counted from either end. There are fewer if the rank is too low.
  Shape dims(std::int64_t rank, std::int64_t count);

  // ---- Tensors. They are contiguous here; the generator arranges them afterwards.

  Tensor tensor(Shape shape) { return tensor(std::move(shape), theme.dtype); }
  Tensor tensor(Shape shape, DType dtype) {
    return tensor(std::move(shape), dtype, theme.elements);
  }
  Tensor tensor(Shape shape, DType dtype, Elements elements);
  /// Whole numbers from `low` to `high`, or `low` if there are none.
  Tensor integers(Shape shape, std::int64_t low, std::int64_t high, DType dtype = DType::Int64);
  /// For the operators that take int32 indices as well as int64 ones.
  DType index_dtype() { return rng.one_in(4) ? DType::Int32 : DType::Int64; }
  /// A 1-D tensor of these values.
  static Tensor vector(Sizes values, DType dtype = DType::Int64);
  /// `values` are row-major, one for each element.
  static Tensor shaped(Shape shape, Sizes values, DType dtype = DType::Int64);
  static Tensor filled(Shape shape, double value, DType dtype);

  // ---- Arguments

  const Parameter* parameter(std::string_view names) const;
  bool has(std::string_view names) const { return parameter(names) != nullptr; }
  /// Whether the operator's name, or its out-of-place name, matches any of these globs, which are
  /// separated by spaces.
  bool is(std::string_view globs) const;
  /// The N of a name such as `conv2d`, or 0.
  std::int64_t spatial_rank() const;

  /// Does nothing, too, if the value is not of the parameter's type: the overload that takes a
  /// Scalar in place of a tensor is left to `finish`.
  void set(std::string_view names, Value value);
  void set(std::string_view names, std::same_as<int> auto value) {
    set(names, std::int64_t{value});
  }
  void set(std::string_view names, const char* text) { set(names, Value(std::string(text))); }
  void set(std::string_view names, const Shape& sizes) { set(names, Value(list_of(sizes))); }
  /// As `set`, but an optional argument is sometimes None instead.
  template <class T>
  void offer(std::string_view names, T&& value) {
    set(names, std::forward<T>(value));
    if (rng.one_in(3)) set(names, Value(None{}));
  }
  /// Sets a tensor of the theme's dtype, and returns its shape.
  Shape set_tensor(std::string_view names, Shape shape);
  /// Sets a valid dim for that rank, and returns it counted from the front.
  std::int64_t set_dim(std::string_view names, std::int64_t rank);
  /// Sets a list of integers, or the same values as a tensor if that is what the overload takes.
  void set_integers(std::string_view names, const Shape& values, DType dtype = DType::Int64);
  /// Draws a bool argument now, for a recipe that depends on it. False if the overload lacks it.
  bool flag(std::string_view names);

  /// The argument at that position, if it is set.
  std::optional<Value>& operator[](std::size_t position) { return args_[position]; }
  /// The first tensor among the arguments that are set, or null.
  const Tensor* first_tensor() const;

  /// The outputs of another `aten` overload on these leading arguments. There are none if the
  /// release lacks it or rejects the call.
  List call(std::string_view op, List args) const;

  /// Fills in the arguments that are not set.
  Call finish();

 private:
  Shape empty_shape(std::int64_t lowest_rank, std::int64_t highest_rank);
  void widen(Shape& shape);
  Tensor blank(Shape shape, DType dtype) const;

  std::int64_t largest_;
  std::vector<std::optional<Value>> args_;
};

}  // namespace atenfuzz
