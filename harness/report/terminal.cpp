#include "harness/report/terminal.hpp"

#include <unistd.h>

#include <cstdlib>

namespace atenfuzz {
namespace {

bool wants_colour() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace

std::string paint(Ink ink, std::string_view text) {
  static const bool is_wanted = wants_colour();
  return is_wanted ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text)
                   : std::string(text);
}

std::string inert(std::string_view text) {
  // Writing JSON replaces the bytes that are not UTF-8.
  std::string clean = printable(Json::parse(compact(text)).get<std::string>());
  for (auto at = clean.find('\xc2'); at != std::string::npos; at = clean.find('\xc2', at + 1)) {
    const bool is_control = static_cast<unsigned char>(clean[at + 1]) < 0xa0;
    if (is_control) clean.replace(at, 2, " ");
  }
  return clean;
}

std::string inert_value(const Json& value) {
  return inert(value.is_string() ? value.get<std::string>() : compact(value));
}

}  // namespace atenfuzz
