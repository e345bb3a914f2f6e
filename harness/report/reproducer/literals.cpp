#include "harness/report/reproducer/literals.hpp"

#include <algorithm>
#include <span>

#include "harness/case/storage.hpp"

namespace atenfuzz::reproducer {

DType widest_of(DType dtype) {
  if (is_integral(dtype)) return dtype;
  return is_complex(dtype) ? DType::Complex128 : DType::Float64;
}

Tensor as_bits(Tensor raw) {
  raw.dtype = item_size(raw.dtype) == 1 ? DType::UInt8 : DType::Int16;
  return raw;
}

Tensor storage_of(const Tensor& tensor) {
  Tensor flat = Tensor::zeros(tensor.dtype, {storage_bytes(tensor) / item_size(tensor.dtype)});
  flat.origin = tensor.origin;
  write_to_storage(tensor, flat.data.data());
  return flat;
}

std::optional<std::pair<Tensor, Tensor>> as_scattered(const Tensor& flat) {
  constexpr std::int64_t kLong = 64;
  const std::size_t item = item_size(flat.dtype);
  std::vector<std::int64_t> places;
  Tensor values{.dtype = flat.dtype};
  for (std::int64_t i = 0; i < flat.numel(); ++i) {
    const auto bytes = std::span(flat.data).subspan(i * item, item);
    if (std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{0}; })) continue;
    places.push_back(i);
    values.data.insert(values.data.end(), bytes.begin(), bytes.end());
  }
  const std::int64_t count = std::ssize(places);
  if (flat.numel() < kLong || count == 0 || 4 * count > flat.numel() || !is_computed(flat.dtype)) {
    return std::nullopt;
  }
  values.shape = {count};
  Tensor positions = Tensor::zeros(DType::Int64, {count});
  for (std::int64_t i = 0; i < count; ++i) positions.set(i, {.integer = places[i]});
  return std::pair(std::move(values), std::move(positions));
}

}  // namespace atenfuzz::reproducer
