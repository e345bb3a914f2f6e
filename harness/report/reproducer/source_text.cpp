#include "harness/report/reproducer/source_text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "harness/support/json.hpp"

namespace atenfuzz::reproducer {
namespace {

constexpr std::size_t kSourceWidth = 100;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_visible_ascii(std::uint32_t code) { return code >= ' ' && code <= '~'; }

/// Bytes that are not UTF-8 are replaced, as they are in a stored finding.
std::vector<std::uint32_t> code_points(std::string_view text) {
  const auto valid = as_utf8(text);
  std::vector<std::uint32_t> codes;
  for (const unsigned char byte : valid) {
    const int marks = std::countl_one(byte);
    const std::uint32_t bits = byte & (0x7fU >> marks);
    if (marks == 1) {
      codes.back() = (codes.back() << 6) | bits;
    } else {
      codes.push_back(bits);
    }
  }
  return codes;
}

std::string python_escape(std::uint32_t code) {
  if (code == '\n') return "\\n";
  if (code <= 0xff) return fmt::format("\\x{:02x}", code);
  return code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

struct BreakPoint {
  std::size_t position;  // just after a comma
  int depth;
};

/// Where a line of either language may be broken.
std::vector<BreakPoint> break_points(std::string_view line) {
  std::vector<BreakPoint> points;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '#' || line.substr(i).starts_with("//")) {
      break;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    } else if (depth > 0 && line.substr(i).starts_with(", ")) {
      points.push_back({i + 1, depth});
    }
  }
  return points;
}

/// What a string literal says is no part of the code.
std::string without_strings(std::string_view code) {
  std::string rest;
  bool in_string = false;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i] == '"') in_string = !in_string;
    if (!in_string) rest += code[i];
    if (in_string && code[i] == '\\') ++i;
  }
  return rest;
}

bool mentions(std::string_view code, std::string_view name) {
  for (std::size_t at = code.find(name); at != std::string_view::npos;
       at = code.find(name, at + 1)) {
    if (at == 0 || (!is_word_character(code[at - 1]) && code[at - 1] != '.')) return true;
  }
  return false;
}

}  // namespace

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  for (const std::uint32_t code : code_points(text)) {
    if (code == '"' || code == '\\') literal += '\\';
    literal += is_visible_ascii(code) ? std::string{static_cast<char>(code)} : python_escape(code);
  }
  return literal + '"';
}

std::string cpp_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    // Two question marks may start a trigraph.
    if (byte == '"' || byte == '\\' || (byte == '?' && literal.back() == '?')) literal += '\\';
    literal += is_visible_ascii(byte) ? std::string{static_cast<char>(byte)}
                                      : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string comment(std::string_view marker, std::string_view text) {
  std::string clean;
  for (const std::uint32_t code : code_points(text)) {
    // Python would take `coding:` for the file's encoding. In C++ a backslash, or its trigraph,
    // would join the next line to the comment.
    if (((code == ':' || code == '=') && clean.ends_with("coding")) ||
        (code == '/' && clean.ends_with("??"))) {
      clean += ' ';
    }
    const bool is_safe = is_visible_ascii(code) && code != '\\';
    clean += is_safe ? std::string{static_cast<char>(code)} : python_escape(code);
  }
  std::string lines;
  std::string line(marker);
  for (const std::string_view word : pieces_of(clean, ' ')) {
    if (line != marker && line.size() + word.size() >= kSourceWidth) {
      lines += std::exchange(line, marker) + '\n';
    }
    if (!word.empty()) line.append(" ").append(word);
  }
  return lines + line + '\n';
}

std::string as_identifier(std::string_view name) {
  std::string word(name);
  std::ranges::replace_if(word, std::not_fn(is_word_character), '_');
  const bool starts_well = !word.empty() && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
  return starts_well ? word : "argument" + word;
}

bool is_python_name(std::string_view name) {
  constexpr std::string_view kKeywords =
      "False None True __debug__ and as assert async await break class continue def del elif else "
      "except finally for from global if import in is lambda nonlocal not or pass raise return try "
      "while with yield";
  return !name.empty() && std::ranges::all_of(name, is_word_character) &&
         std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         !matches_any_glob(std::string(name), kKeywords);
}

std::string wrapped(std::string_view lines) {
  std::string narrow;
  for (const std::string_view line : pieces_of(lines, '\n')) {
    const std::vector<BreakPoint> points = break_points(line);
    const std::size_t margin = line.find_first_not_of(' ') + 3;  // a fourth space follows the comma
    std::size_t start = 0;
    for (auto next = points.begin(); next != points.end();) {
      const std::size_t limit = start + kSourceWidth - (start == 0 ? 0 : margin);
      if (line.size() <= limit) break;
      // The last of the shallowest, unless that would leave the line half empty.
      auto best = next;
      for (auto point = next; point != points.end() && point->position <= limit; ++point) {
        if (point->depth <= best->depth || best->position + (kSourceWidth / 2) < limit)
          best = point;
      }
      narrow.append(line.substr(start, best->position - start)).append("\n").append(margin, ' ');
      start = best->position;
      next = best + 1;
    }
    narrow.append(line.substr(start)) += '\n';
  }
  return narrow;
}

std::string needed_by(std::string_view code, std::span<const Prerequisite> all,
                      std::string_view separator) {
  const std::string own = without_strings(code);
  std::string needed;
  for (std::size_t i = all.size(); i-- > 0;) {
    const auto& [name, text] = all[i];
    if (mentions(own, name) || mentions(needed, name)) {
      needed.insert(0, separator).insert(0, text);
    }
  }
  return needed;
}

}  // namespace atenfuzz::reproducer
