// Keeps text from a run as text in a document. Each result is valid UTF-8: a stray byte becomes
// U+FFFD, and a control character other than a line feed becomes a space.
#pragma once

#include <string>
#include <string_view>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// For the content of an XML element.
std::string xml_text(std::string_view text);

/// For the value of an XML attribute in double quotes.
std::string xml_attribute(std::string_view text);

/// For the content of an HTML `<script type="application/json">`.
std::string script_json(const Json& json);

/// A Markdown code span, on one line. Escapes would not do: GitHub finds links, mentions and
/// formulas in any text but code.
std::string code_span(std::string_view text);

/// The same, for a cell of a table.
std::string code_cell(std::string_view text);

/// A fenced Markdown block, with a final newline.
std::string code_block(std::string_view language, std::string_view text);

}  // namespace atenfuzz
