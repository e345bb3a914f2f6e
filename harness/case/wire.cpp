#include "harness/case/wire.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace atenfuzz {
namespace {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

template <class Archive, class... Members>
void transfer_each(Archive& archive, Members&... members) {
  (archive(members), ...);
}

// The members that both directions carry, in order.
void transfer_layout(auto& archive, Is<Tensor> auto& tensor) {
  transfer_each(archive, tensor.dtype, tensor.shape, tensor.strides, tensor.offset, tensor.origin,
                tensor.requires_grad, tensor.conj, tensor.neg, tensor.alias);
}
void transfer(auto& archive, Is<Failure> auto& failure) {
  transfer_each(archive, failure.kind, failure.type, failure.message, failure.site);
}
void transfer(auto& archive, Is<Damage> auto& damage) {
  transfer_each(archive, damage.symptom, damage.place);
}
void transfer(auto& archive, Is<Backward> auto& backward) {
  transfer_each(archive, backward.failure, backward.gradients);
}
void transfer(auto& archive, Is<Observation> auto& outcome) {
  transfer_each(archive, outcome.failure, outcome.damage, outcome.outputs, outcome.warnings,
                outcome.function, outcome.backward, outcome.spoils_process);
}

template <class T>
concept Compound = Is<T, Failure> || Is<T, Damage> || Is<T, Backward> || Is<T, Observation>;

void require_sound(bool holds) {
  if (!holds) throw DamagedMessage();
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
  template <class T>
  void operator()(const std::optional<T>& maybe) {
    (*this)(maybe.has_value());
    if (maybe) (*this)(*maybe);
  }
  void operator()(const Compound auto& compound) { transfer(*this, compound); }
  void operator()(const std::vector<std::string>& texts) {
    (*this)(texts.size());
    for (const std::string& text : texts) (*this)(text);
  }
  void operator()(const Tensor& tensor) {
    transfer_layout(*this, tensor);
    // A case file can ask for millions of zeros in a few bytes; so can this.
    const bool is_zeros = tensor.is_zeros() && tensor.numel() <= kMaxElements &&
                          std::ssize(tensor.data) == tensor.numel() * item_size(tensor.dtype);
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
    sequence.resize(next_length());
    if (!sequence.empty()) take(sequence.data(), sequence.size() * sizeof sequence[0]);
  }
  void operator()(bool& flag) { flag = next<std::uint8_t>() != 0; }
  void operator()(DType& dtype) {
    take(&dtype, sizeof dtype);
    require_sound(static_cast<std::size_t>(dtype) < reference::kDTypeCount);
  }
  template <class T>
  void operator()(std::optional<T>& maybe) {
    if (next<bool>()) maybe = next<T>();
  }
  void operator()(Compound auto& compound) { transfer(*this, compound); }
  void operator()(std::vector<std::string>& texts) {
    texts.resize(next_length());
    for (std::string& text : texts) (*this)(text);
  }
  void operator()(Tensor& tensor) {
    transfer_layout(*this, tensor);
    if (!next<bool>()) return (*this)(tensor.data);
    require_sound(tensor.numel() >= 0 && tensor.numel() <= kMaxElements);
    tensor.data.resize(tensor.numel() * item_size(tensor.dtype));
  }
  void operator()(List& list) {
    constexpr int kDeepest = 8;
    require_sound(++depth_ <= kDeepest);
    list.resize(next_length());
    for (Value& value : list) read_alternative(value, next<std::uint8_t>());
    --depth_;
  }

 private:
  /// Each item takes a byte at least.
  std::size_t next_length() {
    const auto length = next<std::size_t>();
    require_sound(length <= bytes_.size());
    return length;
  }

  template <std::size_t Index = 0>
  void read_alternative(Value& value, std::size_t index) {
    if constexpr (Index < std::variant_size_v<Value::Variant>) {
      if (index == Index) return (*this)(value.emplace<Index>());
      return read_alternative<Index + 1>(value, index);
    }
    require_sound(false);
  }

  void take(void* to, std::size_t size) {
    require_sound(size <= bytes_.size());
    std::memcpy(to, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  std::string_view bytes_;
  int depth_ = 0;
};

}  // namespace

bool is_sound(const Case& test_case) {
  bool holds = std::ranges::equal(test_case.schema->parameters, test_case.args,
                                  [](const Parameter& parameter, const Value& value) {
                                    // A number may stand for a tensor.
                                    return parameter.type.kind == Type::Kind::Tensor ||
                                           parameter.type.holds(value) ||
                                           parameter.default_value == value;
                                  });
  for_each_tensor(test_case.args, [&](const Tensor& tensor) {
    holds = holds && std::ranges::all_of(tensor.shape, [](auto size) { return size >= 0; }) &&
            (!tensor.strides || tensor.strides->size() == tensor.shape.size()) &&
            tensor.numel() == std::ssize(tensor.data) / item_size(tensor.dtype);
  });
  return holds;
}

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
  const auto index = reader.next<std::uint32_t>();
  require_sound(index < catalog.schemas().size());
  Case test_case{&catalog.schemas()[index], reader.next<List>()};
  require_sound(is_sound(test_case));
  return test_case;
}

std::string encode(const Observation& outcome) {
  std::string bytes;
  Writer writer(bytes);
  writer(outcome);
  writer.finish();
  return bytes;
}

Observation decode_outcome(std::string_view bytes) { return Reader(bytes).next<Observation>(); }

}  // namespace atenfuzz
