#include "harness/generate/scaled_down.hpp"

#include <map>

namespace atenfuzz {
namespace {

/// Kernel sizes, channels of images and the like, which stay as they are.
constexpr std::int64_t kSmallSize = 7;

using SizeMap = std::map<std::int64_t, std::int64_t>;

/// Each large size gets one of its own, or all are divided alike, which keeps their ratios.
SizeMap smaller_sizes(const Call& call, int attempt, Rng& rng) {
  SizeMap sizes;
  const std::int64_t most_kept = attempt < 4 ? kSmallSize : 1;
  for_each_tensor(call, [&](const Tensor& tensor) {
    for (const std::int64_t size : tensor.shape) {
      if (size > most_kept) sizes[size];
    }
  });
  const std::int64_t divisor =
      rng.one_in(2) ? std::int64_t{4} << rng.between(attempt, 4 + attempt) : 0;
  for (auto& [size, smaller] : sizes) {
    smaller = divisor != 0 ? (size + divisor - 1) / divisor
                           : rng.between(1, std::max<std::int64_t>(kSmallSize - attempt, 1));
  }
  return sizes;
}

Call with_sizes(const Call& call, const SizeMap& sizes) {
  const auto smaller = [&](std::int64_t size) {
    return sizes.contains(size) ? sizes.at(size) : size;
  };
  std::int64_t least = INT64_MAX;
  for (const auto& [size, other] : sizes) least = std::min(least, other);
  Call made{call.schema};
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    Value& value = made.args.emplace_back(call.args[i]);
    if (!names_dims(call.schema->parameters[i]))
      for_each<std::int64_t>(value, [&](std::int64_t& integer) { integer = smaller(integer); });
    for_each_tensor(value, [&](Tensor& tensor) {
      Shape shape = tensor.shape;
      std::ranges::transform(shape, shape.begin(), smaller);
      tensor = with_shape(tensor, std::move(shape));
      if (tensor.dtype != DType::Int64 && tensor.dtype != DType::Int32) return;
      for (std::int64_t at = 0; at < tensor.numel(); ++at)
        tensor.set(at, {.integer = std::min(tensor.at(at).integer, tensor.at(at).integer % least)});
    });
  }
  return made;
}

}  // namespace

Call scaled_down(const Call& call, std::int64_t max_elements, Rng& rng) {
  const auto is_too_large = [&](const SizeMap& sizes) {
    return any_tensor(call, [&](const Tensor& tensor) {
      std::int64_t count = 1;
      for (const std::int64_t size : tensor.shape)
        count *= sizes.contains(size) ? sizes.at(size) : size;
      return count > max_elements;
    });
  };
  SizeMap sizes;
  for (int attempt = 0; is_too_large(sizes); ++attempt) sizes = smaller_sizes(call, attempt, rng);
  return sizes.empty() ? call : with_sizes(call, sizes);
}

}  // namespace atenfuzz
