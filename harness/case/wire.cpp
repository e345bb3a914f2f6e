#include "harness/case/wire.hpp"

namespace atenfuzz {

/// Of the widest dtype.
constexpr std::size_t kMostZeroBytes = kMaxElements * sizeof(Complex);

void WireWriter::operator()(const std::vector<std::byte>& data) {
  const bool is_zeros =
      data.size() <= kMostZeroBytes &&
      std::ranges::all_of(data, [](std::byte byte) { return byte == std::byte{}; });
  (*this)(is_zeros);
  (*this)(data.size());
  if (!is_zeros) put(data.data(), data.size());
}

void WireReader::operator()(std::vector<std::byte>& data) {
  const bool is_zeros = next<bool>();
  const auto size = next<std::size_t>();
  require(size <= (is_zeros ? kMostZeroBytes : bytes_.size()));
  data.resize(size);
  if (!is_zeros && size > 0) take(data.data(), size);
}

void WireReader::operator()(DType& dtype) {
  take(&dtype, sizeof dtype);
  require(static_cast<std::size_t>(dtype) < reference::kDTypeCount);
}

void WireReader::operator()(const Schema*& schema) {
  const auto index = next<std::uint32_t>();
  require(catalog_ != nullptr && index < catalog_->schemas().size());
  schema = &catalog_->schemas()[index];
}

std::size_t WireReader::next_length() {
  const auto length = next<std::size_t>();
  require(length <= bytes_.size());
  return length;
}

void WireReader::take(void* to, std::size_t size) {
  require(size <= bytes_.size());
  std::memcpy(to, bytes_.data(), size);
  bytes_.remove_prefix(size);
}

}  // namespace atenfuzz
