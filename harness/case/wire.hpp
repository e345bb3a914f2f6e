// A quick binary encoding, between the processes of one run. It is never stored. It follows a
// struct's `fields` (support/fields.hpp), or its `members` if it needs no names.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/support/error.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

/// A stray write of the target's can reach a worker's copy of a case, and the worker may live.
struct DamagedMessage : Error {
  DamagedMessage() : Error("a message between our processes is damaged") {}
};

class WireWriter {
 public:
  explicit WireWriter(std::string& bytes) : bytes_(bytes) {}
  void finish() { bytes_.resize(size_); }

  template <class T>
  void operator()(const T& value) {
    if constexpr (requires { T::members(value); }) {
      std::apply([this](const auto&... members) { ((*this)(members), ...); }, T::members(value));
    } else if constexpr (HasFields<T>) {
      T::fields(value, [this](auto, const auto& member, auto...) { (*this)(member); });
    } else if constexpr (requires { typename T::Variant; }) {
      (*this)(static_cast<std::uint8_t>(value.index()));
      std::visit(*this, static_cast<const typename T::Variant&>(value));
    } else if constexpr (requires { value.has_value(); }) {
      (*this)(value.has_value());
      if (value) (*this)(*value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      if (!std::is_empty_v<T>) put(&value, sizeof value);
    } else if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      (*this)(value.size());
      if (!value.empty()) put(value.data(), value.size() * sizeof value[0]);
    } else if constexpr (requires { typename T::mapped_type; }) {
      (*this)(value.size());
      for (const auto& [key, item] : value) (*this)(key), (*this)(item);
    } else {
      (*this)(value.size());
      for (const auto& item : value) (*this)(item);
    }
  }
  void operator()(const Schema* const& schema) { (*this)(schema->index); }
  void operator()(const Json& json) { (*this)(compact(json)); }
  /// A case file can ask for millions of zeros in a few bytes; so can this.
  void operator()(const std::vector<std::byte>& data);

 private:
  [[gnu::always_inline]] void put(const void* from, std::size_t size) {
    if (size_ + size > bytes_.size()) [[unlikely]] {
      bytes_.resize(std::max(size_ + size, 2 * size_) + 512);
    }
    std::memcpy(&bytes_[size_], from, size);
    size_ += size;
  }

  std::string& bytes_;
  std::size_t size_ = 0;
};

class WireReader {
 public:
  WireReader(std::string_view bytes, const Catalog* catalog) : bytes_(bytes), catalog_(catalog) {}

  template <class T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

  template <class T>
  void operator()(T& value) {
    if constexpr (requires { T::members(value); }) {
      std::apply([this](auto&... members) { ((*this)(members), ...); }, T::members(value));
      if constexpr (requires { value.is_sound(); }) require(value.is_sound());
    } else if constexpr (HasFields<T>) {
      T::fields(value, [this](auto, auto& member, auto...) { (*this)(member); });
    } else if constexpr (requires { typename T::Variant; }) {
      constexpr int kDeepest = 8;
      require(++depth_ <= kDeepest);
      read_alternative(value, next<std::uint8_t>());
      --depth_;
    } else if constexpr (requires { value.has_value(); }) {
      if (next<bool>()) (*this)(value.emplace());
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      if (!std::is_empty_v<T>) take(&value, sizeof value);
      if constexpr (NamedEnum<T>) require(static_cast<std::size_t>(value) < names_of(value).size());
    } else if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      value.resize(next_length());
      if (!value.empty()) take(value.data(), value.size() * sizeof value[0]);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (std::size_t left = next_length(); left > 0; --left) (*this)(value[next<std::string>()]);
    } else {
      value.resize(next_length());
      for (auto& item : value) (*this)(item);
    }
  }
  void operator()(bool& flag) { flag = next<std::uint8_t>() != 0; }
  void operator()(DType& dtype);
  void operator()(const Schema*& schema);
  void operator()(Json& json) { json = Json::parse(next<std::string>()); }
  void operator()(std::vector<std::byte>& data);

 private:
  static void require(bool holds) {
    if (!holds) throw DamagedMessage();
  }
  /// Each item takes a byte at least.
  std::size_t next_length();
  void take(void* to, std::size_t size);

  template <std::size_t Index = 0, class T>
  void read_alternative(T& value, std::size_t index) {
    if constexpr (Index < std::variant_size_v<typename T::Variant>) {
      if (index == Index) return (*this)(value.template emplace<Index>());
      return read_alternative<Index + 1>(value, index);
    }
    require(false);
  }

  std::string_view bytes_;
  const Catalog* catalog_;
  int depth_ = 0;
};

/// Equal values have equal bytes, NaNs included. This replaces the contents of `bytes`, and reuses
/// its capacity.
template <class T>
void encode(const T& value, std::string& bytes) {
  WireWriter writer(bytes);
  writer(value);
  writer.finish();
}

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  encode(value, bytes);
  return bytes;
}

/// Throws `DamagedMessage` unless the bytes are those of a sound value. Any that follow are
/// ignored. A value with a call in it needs the catalog.
template <class T>
T decode(std::string_view bytes, const Catalog* catalog = nullptr) {
  return WireReader(bytes, catalog).next<T>();
}

}  // namespace atenfuzz
