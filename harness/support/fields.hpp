// A struct lists its fields once, and both its JSON and its binary encoding follow from that list:
//
//   static void fields(auto& self, auto&& field) { field("name", self.name, Presence::Optional); }
//
// An enumeration takes part through a function `names_of(Enum)`. A type whose JSON has another form
// has `to_json()` and `from_json(Field)` too.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>

#include "harness/support/json.hpp"

namespace atenfuzz {

enum class Presence : std::uint8_t {
  Required,
  Defaulted,  // always written, but a document may lack it
  Optional,   // left out when it is empty or zero
};

inline constexpr auto kIgnoreFields = [](auto&&...) {};

template <class T>
concept HasFields = requires(T& value) { T::fields(value, kIgnoreFields); };

template <class T>
concept NamedEnum = requires(T value) { names_of(value); };

template <NamedEnum T>
std::string_view name(T value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum T>
std::optional<T> enum_named(std::string_view text) {
  const auto& names = names_of(T{});
  const auto found = std::ranges::find(names, text);
  return found == names.end() ? std::nullopt : std::optional(static_cast<T>(found - names.begin()));
}

template <class T>
bool is_empty_or_zero(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (requires { !value; }) {
    return !value;
  }
  return false;
}

template <class T>
Json json_of(const T& value);

template <HasFields T>
Json write_fields(const T& value) {
  Json json = Json::object();
  T::fields(value, [&](std::string_view name, const auto& member, Presence presence = {}) {
    if (presence != Presence::Optional || !is_empty_or_zero(member)) json[name] = json_of(member);
  });
  return json;
}

template <class T>
Json json_of(const T& value) {
  if constexpr (requires { value.to_json(); }) {
    return value.to_json();
  } else if constexpr (HasFields<T>) {
    return write_fields(value);
  } else if constexpr (NamedEnum<T>) {
    return name(value);
  } else if constexpr (std::same_as<T, double>) {
    return real_to_json(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json_of(*value) : Json();
  } else if constexpr (
      requires { value.front().to_json(); } ||
      requires { requires HasFields<typename T::value_type>; }) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(json_of(item));
    return items;
  } else {
    return value;
  }
}

template <HasFields T>
std::vector<std::string_view> field_names() {
  std::vector<std::string_view> names;
  const T any{};
  T::fields(any, [&](std::string_view name, auto&&...) { names.push_back(name); });
  return names;
}

template <class T>
T read_as(const Field& stored);

/// Members that the list does not name are ignored.
template <HasFields T>
void read_fields(const Field& stored, T& value) {
  T::fields(value, [&]<class M>(std::string_view name, M& member, Presence presence = {}) {
    if (presence == Presence::Required || stored.find(name)) member = read_as<M>(stored[name]);
  });
}

template <class T>
T read_as(const Field& stored) {
  T value{};
  if constexpr (requires { T::from_json(stored); }) {
    value = T::from_json(stored);
  } else if constexpr (HasFields<T>) {
    read_fields(stored, value);
  } else if constexpr (NamedEnum<T>) {
    const std::optional<T> named = enum_named<T>(stored.text());
    if (!named) stored.fail_expected(fmt::format("one of {}", fmt::join(names_of(value), ", ")));
    value = *named;
  } else if constexpr (std::same_as<T, Json>) {
    value = stored.json();
  } else if constexpr (std::same_as<T, std::string>) {
    value = stored.text();
  } else if constexpr (std::same_as<T, bool>) {
    value = stored.boolean();
  } else if constexpr (std::same_as<T, double>) {
    value = stored.real();
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<T>(stored.integer())) stored.fail("the number is out of range");
    value = static_cast<T>(stored.integer());
  } else if constexpr (requires { value.has_value(); }) {
    value = read_as<typename T::value_type>(stored);
  } else if constexpr (requires { typename T::mapped_type; }) {
    stored.require_object();
    for (const auto& member : stored.json().items()) {
      value[member.key()] = read_as<typename T::mapped_type>(stored[member.key()]);
    }
  } else {
    for (std::size_t i = 0; i < stored.length(); ++i) {
      value.insert(value.end(), read_as<typename T::value_type>(stored.item(i)));
    }
  }
  return value;
}

}  // namespace atenfuzz
