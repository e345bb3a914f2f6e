#include "harness/cli/options.hpp"

#include <sched.h>

#include <charconv>
#include <cmath>

#include "harness/sandbox/child.hpp"

namespace atenfuzz::cli {
namespace {

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

reference::Backend usable_backend(const std::string& name) {
  if (name == "cpu") return reference::Backend::Cpu;
  // Asking initialises CUDA, which a process that forks workers must not do.
  const Child asker([](const Channel& parent) {
    parent.send(why_unavailable(reference::Backend::Cuda).value_or(""));
  });
  const std::string why = asker.channel().receive().value_or("the CUDA driver crashed");
  if (!why.empty()) throw Error("--reference cuda: {}", why);
  return reference::Backend::Cuda;
}

}  // namespace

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
                  "Python's, or else 2.14.1")
      ->type_name("VERSION|PATH");
  command
      .add_option("--target", options.target, "What is tested, optionally with @VERSION or @PATH")
      ->type_name("T")
      ->capture_default_str();
  command.add_option("--device", options.device, "The target's device")
      ->type_name("D")
      ->capture_default_str();
  command.add_option("--load", options.libraries, "A shared library of custom operators")
      ->type_name("LIBRARY")
      ->allow_extra_args(false);
}

void TrialOptions::add_to(CLI::App& command) {
  add_target_options(command, target);
  command.add_option("--reference", reference, "The reference's backend")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str();
  command
      .add_option("--oracles", oracles,
                  "Of reference, memory, uninit, variant, layout, batch, backward and device; or "
                  "none. Default: all")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--strict", strict, "Hold floats to the reference's error bound alone");
  command.add_option("--tolerance", tolerance, "Wider tolerances for named operators")
      ->type_name("FILE");
  command
      .add_option("--known", known,
                  "Findings that do not fail the job: a file, or a folder of them")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command.add_option("--out", out, "Where reports go")->type_name("DIR")->capture_default_str();
  command.add_option("--jobs", jobs, "Overloads tested at a time. Default: one for each core")
      ->type_name("N")
      ->transform(whole_number(1, 1024));
  command.add_option("--threads", target.threads, "Threads for each call")
      ->type_name("N")
      ->transform(whole_number(1, 1024))
      ->capture_default_str();
  command.add_option("--timeout", timeout, "For each call. Default: 2, or 60 with a GPU")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 86400.0).description(""));
  command
      .add_option("--memory", memory_mb,
                  "What a worker may allocate. Default: 256, or 16384 with a GPU")
      ->type_name("MB")
      ->transform(whole_number(16, 1 << 24));
}

Setup::Setup(const TrialOptions& options) {
  if (std::isnan(options.timeout)) throw Error("--timeout: expected a number of seconds");
  std::vector<OracleKind> oracles = select_oracles(options.oracles);
  KnownFindings known(options.known);
  Tolerances tolerances = options.tolerance.empty() ? Tolerances() : Tolerances(options.tolerance);
  const reference::Backend backend = usable_backend(options.reference);
  target = open_target(options.target);
  for (const std::string& glob : tolerances.globs()) {
    const auto is_named = [&](const Schema& schema) { return glob_names(glob, schema.op); };
    if (std::ranges::none_of(target->catalog().schemas(), is_named)) {
      fmt::print(stderr, "atenfuzz: {}: no operator matches '{}'\n", options.tolerance.string(),
                 printable(glob));
    }
  }
  if (options.target.device == "cpu" && std::ranges::count(options.oracles, "device") > 0) {
    fmt::print(stderr, "atenfuzz: the device oracle does nothing without another --device\n");
  }
  const bool uses_gpu = backend != reference::Backend::Cpu || target->info().device != "cpu";
  // Each thread's stack counts towards the cap.
  const std::int64_t usual_mb =
      (uses_gpu ? 16384 : 256) + (std::int64_t{16} * (options.target.threads - 1));
  settings.emplace(Settings{
      .target = *target,
      .bench = {target->catalog(), target->info(), backend, options.strict, std::move(tolerances)},
      .oracles = std::move(oracles),
      .known = std::move(known),
      .limits = {Seconds(options.timeout != 0 ? options.timeout
                         : uses_gpu           ? 60
                                              : 2),
                 options.memory_mb != 0 ? options.memory_mb : usual_mb},
      .jobs = options.jobs != 0 ? options.jobs : usable_cores()});
}

}  // namespace atenfuzz::cli
