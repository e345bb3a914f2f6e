// Reading and writing JSON, with errors that name the file, the place and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

using Json = nlohmann::ordered_json;

/// The version of the stored formats, and that of a program and of a finding which holds one.
inline constexpr int kFormat = 1;
inline constexpr int kProgramFormat = 2;

/// `source` names the text in errors.
Json parse_json(std::string_view text, std::string_view source);
Json read_json(const Path& path);

/// One line. Bytes that are not UTF-8 are replaced.
std::string compact(const Json& json);

/// Indented, with whatever fits on one line kept there, and a final newline.
std::string pretty(const Json& json);

/// A finite number, or "nan", "inf" or "-inf".
Json real_to_json(double value);

/// The text with each byte that is not UTF-8 replaced, as it is in JSON.
std::string as_utf8(std::string_view text);

/// A value in a document, which knows where it is. It must not outlive the field it came from.
class Field {
 public:
  Field(const Json& document, std::string_view source) : json_(&document), name_(source) {}

  const Json& json() const { return *json_; }
  /// The whole document that it is in.
  const Json& document() const { return parent_ != nullptr ? parent_->document() : *json_; }

  /// A member that must be there.
  Field operator[](std::string_view name) const;
  /// A member that may be absent or null.
  std::optional<Field> find(std::string_view name) const;
  Field item(std::size_t index) const;

  /// These fail unless the value is of that type.
  std::size_t length() const;
  const std::string& text() const;
  std::vector<std::string> texts() const;  // a list of strings, or one alone
  std::int64_t integer() const;
  double number() const;
  double real() const;  // a number, "nan", "inf" or "-inf"
  bool boolean() const;
  void require_object() const;

  /// Fails on any other member, since it is probably a misspelling.
  void allow_only(std::span<const std::string_view> names) const;
  void allow_only(Words names) const { allow_only({names.begin(), names.size()}); }
  /// Fails if the `format` member is of a later version than this program reads.
  void check_format(int newest = kFormat) const;

  /// The file, and the way to this value in it.
  std::string place() const;

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  Field(const Json& json, const Field& parent, std::string_view name, std::size_t index)
      : json_(&json), parent_(&parent), name_(name), index_(index) {}

  const Json* json_;
  const Field* parent_ = nullptr;
  std::string_view name_;  // of the member; of the source, for the document itself
  std::size_t index_ = 0;  // of the item
};

}  // namespace atenfuzz
