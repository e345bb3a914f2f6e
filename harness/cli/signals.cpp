// Installs the signal handlers before `main`, for every command.
#include "harness/execute/sandbox/signals.hpp"

namespace atenfuzz::cli {
namespace {

[[gnu::constructor]] void handle_signals_from_the_start() { install_signal_handlers(); }

}  // namespace
}  // namespace atenfuzz::cli
