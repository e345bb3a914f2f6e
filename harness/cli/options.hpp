// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include "harness/campaign/setup.hpp"

namespace atenfuzz::cli {

/// Refuses what is not a whole number in the range. CLI11 would wrap -1 around, and read 010 as 8.
CLI::Validator whole_number(std::uint64_t lowest, std::uint64_t highest);

void add_target_options(CLI::App& command, TargetOptions& options);

void add_test_options(CLI::App& command, TestOptions& options);

}  // namespace atenfuzz::cli
