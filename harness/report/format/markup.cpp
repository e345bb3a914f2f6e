#include "harness/report/format/markup.hpp"

#include <algorithm>
#include <utility>

#include "harness/report/terminal.hpp"

namespace atenfuzz {
namespace {

using Replacements = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// In one pass, so that nothing is replaced twice.
std::string replaced(std::string_view text, Replacements replacements) {
  std::string result;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        replacements, [&](const auto& replacement) { return text.starts_with(replacement.first); });
    const bool is_replaced = found != replacements.end();
    result += is_replaced ? found->second : text.substr(0, 1);
    text.remove_prefix(is_replaced ? found->first.size() : 1);
  }
  return result;
}

/// Only characters that XML allows.
std::string legible(std::string_view text) {
  std::string lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines += inert(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return replaced(lines + inert(text), {{"\uFFFE", "\uFFFD"}, {"\uFFFF", "\uFFFD"}});
}

/// More backticks in a row than the text has.
std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

}  // namespace

std::string xml_text(std::string_view text) {
  return replaced(legible(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string xml_attribute(std::string_view text) {
  return replaced(xml_text(text), {{"\"", "&quot;"}, {"\n", "&#10;"}});
}

std::string script_json(const Json& json) { return replaced(compact(json), {{"<", "\\u003c"}}); }

std::string code_span(std::string_view text) {
  const std::string line = text.empty() ? " " : legible(inert(text));
  const std::string fence = fence_for(line, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", line);
}

std::string code_cell(std::string_view text) { return replaced(code_span(text), {{"|", "\\|"}}); }

std::string code_block(std::string_view language, std::string_view text) {
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence_for(text, 3), language, legible(text),
                     text.ends_with('\n') ? "" : "\n");
}

}  // namespace atenfuzz
