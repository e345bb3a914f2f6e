#include "harness/support/text.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <sstream>
#include <vector>

namespace atenfuzz {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string_view::npos;
}

bool is_one_of(std::string_view text, Words words) {
  return std::ranges::find(words, text) != words.end();
}

bool contains_any(std::string_view text, Words words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool matches_glob(const std::string& text, const std::string& glob) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool matches_any_glob(const std::string& text, std::string_view globs) {
  while (!globs.empty()) {
    const std::string_view glob = globs.substr(0, globs.find(' '));
    const bool is_literal = glob.find_first_of("*?[") == std::string_view::npos;
    if (is_literal ? text == glob : matches_glob(text, std::string(glob))) return true;
    globs.remove_prefix(std::min(glob.size() + 1, globs.size()));
  }
  return false;
}

std::string did_you_mean(std::string_view typed, std::span<const std::string_view> candidates) {
  const std::string lower = lower_case(typed);
  std::string_view closest;
  std::size_t least = std::clamp<std::size_t>(typed.size() / 3, 1, 3) + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() + least <= typed.size() || typed.size() + least <= candidate.size()) {
      continue;
    }
    const std::size_t distance = edit_distance(lower, lower_case(candidate));
    if (distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest.empty() ? "" : fmt::format("; did you mean '{}'?", closest);
}

std::string printable(std::string_view text) {
  std::string clean(text);
  std::ranges::replace_if(clean, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  // In UTF-8, the controls past ASCII are C2 80 to C2 9F.
  for (std::size_t at = 0; at + 1 < clean.size(); ++at) {
    const bool is_control =
        clean[at] == '\xc2' && (static_cast<unsigned char>(clean[at + 1]) & 0xe0U) == 0x80;
    if (is_control) clean.replace(at, 2, " ");
  }
  return clean;
}

std::string first_line(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  text = text.substr(0, text.find('\n'));
  if (text.size() <= kLongest) return std::string(text);
  // In UTF-8, the later bytes of a character begin with the bits 10.
  std::size_t end = kLongest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string last_lines(std::string_view text) {
  constexpr std::size_t kLongest = 2000;
  if (text.size() <= kLongest) return std::string(text);
  text.remove_prefix(text.size() - kLongest);
  const std::size_t end = text.find('\n');
  return std::string(end < text.size() - 1 ? text.substr(end + 1) : text);
}

std::string gist_of(const std::string& message) {
  constexpr std::size_t kWords = 6;
  std::vector<std::string> words;
  std::istringstream line(first_line(message));
  for (std::string word; words.size() < kWords && line >> word;) {
    // A later word with a capital may name a dtype.
    if (words.empty()) word = lower_case(word);
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos &&
        word.front() != '-') {
      words.push_back(std::move(word));
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

std::string indented(std::string_view lines, std::size_t spaces) {
  std::string shifted;
  for (const std::string_view line : pieces_of(lines, '\n')) {
    shifted.append(line.empty() ? 0 : spaces, ' ').append(line) += '\n';
  }
  return shifted;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::uint64_t stable_hash(std::string_view text) { return XXH64(text.data(), text.size(), 0); }

}  // namespace atenfuzz
