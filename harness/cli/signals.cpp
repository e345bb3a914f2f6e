// Every command answers signals, from the start of the program.
#include "harness/execute/sandbox/signals.hpp"

namespace atenfuzz::cli {
namespace {

[[gnu::constructor]] void answer_signals_from_the_start() { answer_signals(); }

}  // namespace
}  // namespace atenfuzz::cli
