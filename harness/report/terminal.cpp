#include "harness/report/terminal.hpp"

#include <unistd.h>

#include "harness/support/environment.hpp"

namespace atenfuzz {
namespace {

bool wants_colour() {
  return isatty(STDOUT_FILENO) != 0 && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

}  // namespace

std::string paint(Colour colour, std::string_view text) {
  static const bool is_wanted = wants_colour();
  return is_wanted ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text)
                   : std::string(text);
}

std::string inert(std::string_view text) { return printable(as_utf8(text)); }

std::string inert_value(const Json& value) {
  return inert(value.is_string() ? value.get<std::string>() : compact(value));
}

}  // namespace atenfuzz
