// What signals do to the first process, which writes the reports.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>

namespace atenfuzz {

/// Ctrl-C, a time-out, a closed terminal, and the loss of whatever reads the output.
inline constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/// From now on Ctrl-C, SIGTERM or a crash ends this process with a message and status 2.
void install_signal_handlers();

/// While one lives, a stop signal only asks for an orderly stop. Once one has asked, so do all that
/// follow: `timeout` and CI systems send several, and there are still reports to write.
class OrderlyStop {
 public:
  OrderlyStop();
  OrderlyStop(const OrderlyStop&) = delete;
  OrderlyStop& operator=(const OrderlyStop&) = delete;
  ~OrderlyStop();

  static void throw_if_asked();

 private:
  std::array<void (*)(int), kStopSignals.size()> previous_{};
};

}  // namespace atenfuzz
