#include "harness/case/wire.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

/// The members that both directions carry, in order.
template <class Archive, class TensorType>
void transfer_layout(Archive& archive, TensorType& tensor) {
  archive(tensor.dtype);
  archive(tensor.shape);
  archive(tensor.strides);
  archive(tensor.offset);
  archive(tensor.origin);
  archive(tensor.requires_grad);
  archive(tensor.conj);
  archive(tensor.neg);
  archive(tensor.alias);
}

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <class T>
concept PlainSequence = Plain<typename T::value_type> && requires(T sequence) { sequence.data(); };

class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}
  void finish() { bytes_.resize(size_); }

  template <Plain T>
  void operator()(const T& value) {
    if constexpr (!std::is_empty_v<T>) put(&value, sizeof value);
  }
  template <PlainSequence T>
  void operator()(const T& sequence) {
    (*this)(sequence.size());
    if (!sequence.empty()) put(sequence.data(), sequence.size() * sizeof sequence[0]);
  }
  void operator()(const std::optional<Strides>& strides) {
    (*this)(strides.has_value());
    if (strides) (*this)(*strides);
  }
  void operator()(const Tensor& tensor) {
    transfer_layout(*this, tensor);
    // A case file can ask for millions of zeros in a few bytes; so can this.
    const bool is_zeros = tensor.is_zeros();
    (*this)(is_zeros);
    if (!is_zeros) (*this)(tensor.data);
  }
  void operator()(const List& list) {
    (*this)(list.size());
    for (const Value& value : list) {
      (*this)(static_cast<std::uint8_t>(value.index()));
      std::visit(*this, static_cast<const Value::Variant&>(value));
    }
  }

 private:
  [[gnu::always_inline]] void put(const void* from, std::size_t size) {
    if (size_ + size > bytes_.size()) [[unlikely]]
      bytes_.resize(std::max(size_ + size, 2 * size_) + 512);
    std::memcpy(&bytes_[size_], from, size);
    size_ += size;
  }

  std::string& bytes_;
  std::size_t size_ = 0;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

  template <Plain T>
  void operator()(T& value) {
    if constexpr (!std::is_empty_v<T>) take(&value, sizeof value);
  }
  template <PlainSequence T>
  void operator()(T& sequence) {
    sequence.resize(next<std::size_t>());
    if (!sequence.empty()) take(sequence.data(), sequence.size() * sizeof sequence[0]);
  }
  void operator()(std::optional<Strides>& strides) {
    if (next<bool>()) strides = next<Strides>();
  }
  void operator()(Tensor& tensor) {
    transfer_layout(*this, tensor);
    if (next<bool>()) return tensor.data.resize(tensor.numel() * item_size(tensor.dtype));
    (*this)(tensor.data);
  }
  void operator()(List& list) {
    list.resize(next<std::size_t>());
    for (Value& value : list) read_alternative(value, next<std::uint8_t>());
  }

 private:
  template <std::size_t Index = 0>
  void read_alternative(Value& value, std::size_t index) {
    if constexpr (Index < std::variant_size_v<Value::Variant>) {
      if (index == Index) return (*this)(value.emplace<Index>());
      read_alternative<Index + 1>(value, index);
    }
  }

  void take(void* to, std::size_t size) {
    if (size > bytes_.size()) throw Error("internal error: an encoded case is cut short");
    std::memcpy(to, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  std::string_view bytes_;
};

}  // namespace

void encode(const Case& test_case, std::string& bytes) {
  Writer writer(bytes);
  writer(test_case.schema->index);
  writer(test_case.args);
  writer.finish();
}

std::string encode(const Case& test_case) {
  std::string bytes;
  encode(test_case, bytes);
  return bytes;
}

bool calls(std::string_view bytes, const Schema& schema) {
  return bytes.starts_with({reinterpret_cast<const char*>(&schema.index), sizeof schema.index});
}

Case decode(std::string_view bytes, const Catalog& catalog) {
  Reader reader(bytes);
  const Schema& schema = catalog.schemas()[reader.next<std::uint32_t>()];
  return {&schema, reader.next<List>()};
}

}  // namespace atenfuzz
