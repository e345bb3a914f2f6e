// repeat_interleave, which repeats each slice in its place.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Integers repeat_counts(Call& call, const Tensor& repeats) {
  require(repeats.rank() <= 1, "repeats is not a vector");
  require(is_integral(repeats.dtype) || repeats.numel() == 0, "the counts are not integers");
  if (!is_index_dtype(repeats.dtype)) call.may_reject(Exemption::UndefinedForDType);
  return entries_of(repeats);
}

Integers repeat_counts(Call& /*call*/, std::int64_t repeats) { return {repeats}; }

/// Each number below `size`, as often as its count says. A single count stands for them all.
Integers repeated_positions(Call& call, const Integers& counts, std::int64_t size,
                            std::optional<std::int64_t> output_size) {
  require(counts.size() == 1 || std::ssize(counts) == size,
          "repeats does not have one count for each slice");
  if (size > kMaxElements || (counts.size() == 1 && counts[0] > kMaxElements)) {
    decline("the call is too much work");
  }
  if (std::ranges::any_of(counts, [](std::int64_t count) { return count < 0; })) {
    require(size == 0, "a count is negative");
    call.may_reject(Exemption::UnusedArgument);
  }
  Integers positions;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::int64_t count = counts[counts.size() == 1 ? 0 : i];
    if (count > kMaxElements - std::ssize(positions)) decline("an output has too many elements");
    positions.insert(positions.end(), count, i);
  }
  if (output_size && *output_size != std::ssize(positions)) {
    call.may_reject(Exemption::BrokenAssumption);
  }
  return positions;
}

ExpectedTensor repeated_indices(Call& call, const Tensor& repeats,
                                std::optional<std::int64_t> output_size) {
  require(repeats.rank() == 1, "repeats is not a vector");
  const Integers positions =
      repeated_positions(call, repeat_counts(call, repeats), repeats.numel(), output_size);
  ExpectedTensor output = integer_output(call, {std::ssize(positions)}, positions);
  output.dtype = repeats.dtype;
  return output;
}

/// `Repeats` is a tensor or an integer.
template <class Repeats>
ExpectedTensor repeat_interleave(Call& call, const Tensor& self, const Repeats& repeats,
                                 std::optional<std::int64_t> dim,
                                 std::optional<std::int64_t> output_size) {
  const Shape shape = dim ? self.shape : Shape{self.numel()};
  const int axis = wrap_dim(dim.value_or(0), static_cast<int>(shape.size()));
  require(!shape.empty(), "dim is given for a zero-dim tensor");
  const Integers positions =
      repeated_positions(call, repeat_counts(call, repeats), shape[axis], output_size);
  return read_selected(call, on_host(self), slices_along(shape, axis, positions));
}

}  // namespace

void define_repeat_interleave(Registry& registry) {
  define(registry, "repeat_interleave", "repeats output_size", repeated_indices);
  define(registry, "repeat_interleave", "self repeats dim output_size", repeat_interleave<Tensor>);
  define(registry, "repeat_interleave", "self repeats dim output_size",
         repeat_interleave<std::int64_t>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
