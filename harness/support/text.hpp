// Matches, shortens and formats text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace atenfuzz {

using Words = std::initializer_list<std::string_view>;

/// Whether it holds nothing but white space, or a byte order mark.
bool is_blank(std::string_view text);
bool is_one_of(std::string_view text, Words words);
bool contains_any(std::string_view text, Words words);
std::string lower_case(std::string_view text);

/// Shell-style matching: `*`, `?` and `[...]`.
bool matches_glob(const std::string& text, const std::string& glob);

/// Whether any of the globs, which are separated by spaces, matches.
bool matches_any_glob(const std::string& text, std::string_view globs);

/// "; did you mean 'x'?" for the closest candidate, or nothing if none is close.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> candidates);

/// The text with control characters replaced by spaces, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// Up to the first line break, and cut short between two characters if that is long.
std::string first_line(std::string_view text);

/// The end of a program's output, for an error message.
std::string last_lines(std::string_view text);

/// The first plain words of a message, which tell one check from another whatever it was given.
std::string gist_of(const std::string& message);

std::vector<std::string_view> pieces_of(std::string_view text, char separator);

/// Each line that is not empty, shifted to the right. The last ends in a newline too.
std::string indented(std::string_view lines, std::size_t spaces);

/// "1 case", "2 cases".
std::string counted(std::uint64_t count, std::string_view noun);

/// A hash that is the same on every machine and in every version.
std::uint64_t stable_hash(std::string_view text);

}  // namespace atenfuzz
