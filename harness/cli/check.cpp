// The engine of `atenfuzz.check`. It is not for users: Python writes its request and reads its
// report.
#include "harness/campaign/check.hpp"

#include <iostream>

#include "harness/cli/commands.hpp"

namespace atenfuzz::cli {

void add_check(CLI::App& app, Status& /*status*/) {
  app.add_subcommand("check-engine")->group("")->callback([] {
    const Json request = Json::parse(std::cin);
    fmt::print("{}\n", compact(check_function(Field(request, "atenfuzz.check"))));
  });
}

}  // namespace atenfuzz::cli
