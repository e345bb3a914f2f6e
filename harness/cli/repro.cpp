#include "harness/cli/commands.hpp"

namespace atenfuzz::cli {

void add_repro(CLI::App& /*app*/, Status& /*status*/) {}

}  // namespace atenfuzz::cli
