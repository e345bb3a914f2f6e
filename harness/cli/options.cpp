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
  add_option(command, "--torch VERSION|PATH", options.torch,
             "A release, fetched on first use, or an installation. Default: the active "
             "Python's, or else " +
                 to_string(kDefaultRelease));
  add_option(command, "--target T", options.target,
             fmt::format("What is tested: one of {}, optionally with @VERSION or @PATH. The "
                         "libtorch: forms are for --against only",
                         list_targets()))
      ->capture_default_str();
  add_option(command, "--device D", options.device, "The target's device")->capture_default_str();
  add_option(command, "--load LIBRARY", options.libraries,
             "A shared library of custom operators or a backend, or a .py file or a module that "
             "defines some");
}

void add_trial_options(CLI::App& command, TrialOptions& options) {
  add_option(command, "--torch VERSION|PATH", options.torch,
             "Where shorter scripts are tried. Default: the finding's release, if it is at hand");
  command.add_flag("--no-run", options.runs_nothing,
                   "Try no script, and so keep to the operators of torch.ops");
}

void add_test_options(CLI::App& command, TestOptions& options) {
  add_target_options(command, options.target);
  command.add_flag("--dynamic,!--no-dynamic", options.target.is_dynamic,
                   "With compile, export and onnx: symbolic sizes, and calls at several sizes");
  add_option(command, "--against T", options.against.name,
             "A second implementation to compare with, written as a target is");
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
  add_option(command, "--oracles NAME,...", options.oracles,
             fmt::format("Of {}. Default: all that apply", fmt::join(oracle_names(), ", ")));
  command.add_flag("--strict,!--no-strict", options.strict,
                   "Hold floats to the reference's error bound alone");
  add_option(command, "--tolerance FILE", options.tolerance,
             "Wider tolerances for named operators");
  add_option(command, "--known PATH", options.known,
             "Findings that do not fail the job: a file, or a folder of them");
  CLI::Option* baseline =
      add_option(command, "--baseline T", options.baseline.target,
                 "A target whose faults are inherited, and do not fail the job");
  add_option(command, "--baseline-load LIBRARY", options.baseline.libraries,
             "What the baseline loads. Default: nothing")
      ->needs(baseline);
  add_option(command, "--baseline-device D", options.baseline.device, "The baseline's device")
      ->capture_default_str()
      ->needs(baseline);
  add_option(command, "--out DIR", options.out, "Where reports go")->capture_default_str();
  add_option(command, "--jobs N", options.jobs,
             "Overloads tested at a time. Default: one for each core")
      ->transform(whole_number(1, 1024));
  add_option(command, "--threads N", options.target.threads, "Threads for each call")
      ->transform(whole_number(1, kMostThreads))
      ->capture_default_str();
  add_option(command, "--timeout SECONDS", options.timeout,
             "For each call. Default: 2, or 60 on a GPU and for a compiler")
      ->check(CLI::Range(kShortestTimeout, kLongestTimeout).description(""));
  add_option(command, "--memory MB", options.memory_mb,
             "What a worker may allocate. Default: 256, and 16 for each further thread. On a GPU: "
             "1024 of its memory, and 16384 of the host's")
      ->transform(whole_number(kLeastMemoryMb, kMostMemoryMb));
}

}  // namespace atenfuzz::cli
