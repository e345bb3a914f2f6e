// The examples that end each command's help.
#pragma once

#include <string>
#include <string_view>

namespace atenfuzz::cli {

/// With no command, those of the program as a whole.
std::string examples_of(std::string_view command);

}  // namespace atenfuzz::cli
