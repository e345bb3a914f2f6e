// The one error that stops a command: its message is for the user, and the exit status is 2.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace atenfuzz {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Passes on a system call's result, or throws if it failed.
template <class Result>
Result checked(Result result, std::string_view attempt) {
  if (result < 0) throw Error("cannot {}: {}", attempt, std::strerror(errno));
  return result;
}

}  // namespace atenfuzz
