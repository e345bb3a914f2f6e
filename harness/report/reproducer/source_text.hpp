// Writes source code, in which text from a finding stays text.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace atenfuzz::reproducer {

/// String literals, in ASCII.
std::string python_string(std::string_view text);
std::string cpp_string(std::string_view text);

/// Whole lines, each of which starts with `marker`.
std::string comment(std::string_view marker, std::string_view text);

/// The nearest word that could name a variable, were it not reserved.
std::string as_identifier(std::string_view name);
bool is_python_name(std::string_view name);

/// Breaks long lines after commas that are inside brackets.
std::string wrapped(std::string_view lines);

/// A definition or an import that a program needs if it mentions `name`.
struct Prerequisite {
  std::string_view name;
  std::string_view text;
};

/// The texts that `code` needs, in their order, each followed by `separator`. One may need
/// earlier ones.
std::string needed_by(std::string_view code, std::span<const Prerequisite> all,
                      std::string_view separator);

}  // namespace atenfuzz::reproducer
