#include "harness/campaign/setup.hpp"

#include <sched.h>

#include <cmath>
#include <cstdlib>

#include "harness/campaign/hosted_baseline.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/execute/sandbox/child.hpp"
#include "harness/execute/sandbox/resource_limits.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/processor.hpp"

namespace atenfuzz {
namespace {

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

reference::Backend usable_backend(const std::string& name) {
  if (name == "cpu") return reference::Backend::Cpu;
  // Asking initialises CUDA, which a process that forks workers must not do.
  const auto ask = [] { return why_unavailable(reference::Backend::Cuda).value_or(""); };
  const std::string why = ask_child(ask).value_or("the CUDA driver crashed");
  if (!why.empty()) throw Error("--reference cuda: {}", why);
  return reference::Backend::Cuda;
}

Limits limits_of(const TestOptions& options, reference::Backend backend) {
  const auto timeout = [&](double usual) {
    return Seconds(options.timeout != 0 ? options.timeout : usual);
  };
  const auto megabytes = [&](std::int64_t usual) {
    // Each thread's stack counts towards the cap.
    return options.memory_mb != 0 ? options.memory_mb
                                  : usual + (std::int64_t{16} * (options.target.threads - 1));
  };
  const Limits on_cpu{timeout(compiles(options.target.target) ? 60 : 2), megabytes(256)};
  const bool is_on_cpu = options.target.device == "cpu";
  if (is_on_cpu && backend == reference::Backend::Cpu) return on_cpu;
  // A context and a GPU's libraries take much of the host's memory too.
  return {.timeout = is_on_cpu ? on_cpu.timeout : timeout(60),
          .memory_mb = megabytes(16384),
          .cpu_timeout = on_cpu.timeout,
          .cpu_memory_mb = on_cpu.memory_mb};
}

void set_environment(const Environment& environment) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 0);
  // LibTorch would obey it, and die of an illegal instruction in every kernel.
  const std::string capability = environment_variable("ATEN_CPU_CAPABILITY");
  if (!processor_can_run(capability)) {
    throw Error("ATEN_CPU_CAPABILITY is {}, which this processor lacks", capability);
  }
}

RecordedSettings settings_to_record(const TestOptions& options, const Tolerances& tolerances) {
  return {.reference = options.reference,
          .strict = options.strict,
          .threads = options.target.threads,
          .is_dynamic = options.target.is_dynamic,
          .oracles = options.oracles,
          .tolerances = tolerances.to_json(),
          .timeout = options.timeout,
          .memory_mb = options.memory_mb,
          .against_path = installation_path_in(options.against.name),
          .environment = environment_to_record()};
}

}  // namespace

Setup::Setup(const TestOptions& options) {
  if (std::isnan(options.timeout)) throw Error("--timeout: expected a number of seconds");
  std::vector<const Oracle*> oracles = select_oracles(options.oracles);
  KnownFindings known(options.known);
  Tolerances tolerances = options.tolerance.empty()
                              ? Tolerances(Field(options.tolerance_entries, "the tolerances"))
                              : Tolerances(options.tolerance);
  set_environment(options.environment);
  RecordedSettings recorded = settings_to_record(options, tolerances);
  const reference::Backend backend = usable_backend(options.reference);
  const Limits limits = limits_of(options, backend);
  constexpr std::int64_t kLibTorchMb = 1024;
  constexpr std::int64_t kThreadMb = 136;  // its stack, and the arena that `malloc` makes for it
  const std::int64_t mapped_mb = options.mapped_mb + (kThreadMb * (options.target.threads - 1));
  require_stack();
  require_memory(limits.memory_mb, mapped_mb + kLibTorchMb);
  TargetOptions wanted = options.target;
  const bool is_on_cpu = wanted.device == "cpu";
  wanted.memory_mb = is_on_cpu ? limits.cpu_memory_mb.value_or(limits.memory_mb) : limits.memory_mb;
  if (wanted.is_dynamic && !compiles(wanted.target))
    throw Error("--dynamic needs --target compile, export or onnx");
  const bool needs_python =
      (!options.oracles.empty() && std::ranges::any_of(oracles, &Oracle::needs_python)) ||
      std::ranges::any_of(wanted.libraries, is_module);
  if (wanted.target == "libtorch" && needs_python) wanted.target = "python";
  if (options.memory_mb != 0) wanted.device_memory_mb = options.memory_mb;
  // Otherwise a call that pins memory would create a context, within its time and its memory.
  wanted.hides_gpus = is_on_cpu && backend == reference::Backend::Cpu;
  wanted.time_to_start = std::max(limits.timeout, wanted.time_to_start.value_or(Seconds()));
  if (!options.baseline.target.empty()) baseline = start_baseline(options);
  second = open_second(wanted, options.against);
  if (!second && std::ranges::count(options.oracles, "against") > 0) {
    throw Error("--oracles: 'against' needs --against");
  }
  target = open_target(wanted);
  require_memory(limits.memory_mb, mapped_mb);
  fit_oracles(oracles, !options.oracles.empty(), target->info());
  for (const std::string& glob : tolerances.globs()) {
    const auto is_named = [&](const Schema& schema) { return glob_names(glob, schema.op); };
    if (!options.tolerance.empty() && std::ranges::none_of(target->catalog().schemas(), is_named)) {
      fmt::print(stderr, "atenfuzz: {}: no operator matches '{}'\n", options.tolerance.string(),
                 printable(glob));
    }
  }
  if (options.target.device == "cpu" && std::ranges::count(options.oracles, "device") > 0) {
    fmt::print(stderr, "atenfuzz: the device oracle does nothing without another --device\n");
  }
  const SearchSettings search{
      .target = *target,
      .second = second.get(),
      .context = {target->catalog(), target->info(), backend, options.strict, std::move(tolerances),
                  second ? &second->info() : nullptr},
      .oracles = std::move(oracles),
      .limits = limits};
  settings.emplace(Settings{search, std::move(known), std::move(recorded),
                            options.jobs != 0 ? options.jobs : usable_cores()});
  settings->baseline = baseline.get();
}

}  // namespace atenfuzz
