// LibTorch is loaded once in a process, so work on another release or setup takes a process of its
// own.
#pragma once

#include <csignal>
#include <optional>

#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/child.hpp"

namespace atenfuzz {

/// Gives what `work` returns, and throws what it throws. Nothing if its process dies.
template <class Work>
auto in_child(const Work& work) -> std::optional<decltype(work())> {
  const std::optional<std::string> reply = ask_child([&] {
    std::signal(SIGINT, SIG_DFL);  // for the download that it may start
    try {
      return '+' + encode(work());
    } catch (const std::exception& error) {
      return std::string("-") + error.what();
    }
  });
  if (!reply) return std::nullopt;
  if (reply->starts_with('-')) throw Error("{}", reply->substr(1));
  return decode<decltype(work())>(std::string_view(*reply).substr(1));
}

}  // namespace atenfuzz
