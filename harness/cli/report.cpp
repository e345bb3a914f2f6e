#include "harness/cli/commands.hpp"

namespace atenfuzz::cli {

void add_report(CLI::App& /*app*/, Status& /*status*/) {}

}  // namespace atenfuzz::cli
