#include "harness/cli/options.hpp"

#include <fmt/ranges.h>

#include <charconv>

namespace atenfuzz::cli {

CLI::Validator whole_number(std::uint64_t lowest, std::uint64_t highest) {
  const auto check = [=](std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end != '\0' || value < lowest || value > highest) {
      return fmt::format("expected a whole number from {} to {}, found '{}'", lowest, highest,
                         text);
    }
    text = std::to_string(value);
    return std::string();
  };
  return {check, ""};
}

void add_target_options(CLI::App& command, TargetOptions& options) {
  command
      .add_option("--torch", options.torch,
                  "A release, fetched on first use, or an installation. Default: the active "
                  "Python's, or else " +
                      to_string(kDefaultRelease))
      ->type_name("VERSION|PATH");
  command
      .add_option("--target", options.target,
                  fmt::format("What is tested: one of {}, optionally with @VERSION or @PATH",
                              list_targets()))
      ->type_name("T")
      ->capture_default_str();
  command.add_option("--device", options.device, "The target's device")
      ->type_name("D")
      ->capture_default_str();
  command
      .add_option(
          "--load", options.libraries,
          "A shared library of custom operators or a backend, or a .py file that defines some")
      ->type_name("LIBRARY")
      ->allow_extra_args(false);
}

void add_test_options(CLI::App& command, TestOptions& options) {
  add_target_options(command, options.target);
  command
      .add_option("--against", options.against.name,
                  "A second implementation to compare with, written as a target is")
      ->type_name("T");
  command
      .add_option_function<std::vector<Path>>(
          "--against-load",
          [&options](std::vector<Path> libraries) {
            std::erase(libraries, "none");
            options.against.libraries = std::move(libraries);
          },
          "What the second implementation loads, or `none`. Default: those of --load that suit it")
      ->type_name("LIBRARY")
      ->allow_extra_args(false);
  command.add_option("--reference", options.reference, "The reference's backend")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str();
  command
      .add_option("--oracles", options.oracles,
                  fmt::format("Of {}. Default: all that apply", fmt::join(oracle_names(), ", ")))
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--strict,!--no-strict", options.strict,
                   "Hold floats to the reference's error bound alone");
  command.add_option("--tolerance", options.tolerance, "Wider tolerances for named operators")
      ->type_name("FILE");
  command
      .add_option("--known", options.known,
                  "Findings that do not fail the job: a file, or a folder of them")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command.add_option("--out", options.out, "Where reports go")
      ->type_name("DIR")
      ->capture_default_str();
  command
      .add_option("--jobs", options.jobs, "Overloads tested at a time. Default: one for each core")
      ->type_name("N")
      ->transform(whole_number(1, 1024));
  command.add_option("--threads", options.target.threads, "Threads for each call")
      ->type_name("N")
      ->transform(whole_number(1, kMostThreads))
      ->capture_default_str();
  command.add_option("--timeout", options.timeout, "For each call. Default: 2, or 60 on a GPU")
      ->type_name("SECONDS")
      ->check(CLI::Range(kShortestTimeout, kLongestTimeout).description(""));
  command
      .add_option("--memory", options.memory_mb,
                  "What a call may allocate. Default: 256, or 1024 on a GPU")
      ->type_name("MB")
      ->transform(whole_number(kLeastMemoryMb, kMostMemoryMb));
}

}  // namespace atenfuzz::cli
