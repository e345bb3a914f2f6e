// An implementation of operators that can be put to the test.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/observation.hpp"
#include "harness/case/release.hpp"
#include "harness/execute/sandbox/guarded_memory.hpp"
#include "harness/execute/sandbox/worker.hpp"
#include "harness/execute/transform.hpp"
#include "harness/support/files.hpp"

namespace atenfuzz {

struct TargetInfo {
  std::string name;
  Release release;
  std::string device;
  std::string cpu_capability;
  std::string build;
  std::vector<std::string> libraries;   // the user's, as absolute paths
  std::vector<DType> dtypes;            // those that it has and a case can hold
  std::vector<DType> quantized_dtypes;  // which only a dtype argument can name
  bool has_lazy_views = true;           // `conj` and `neg`
  bool has_values = true;               // or else its outputs are only dtypes and shapes
  bool has_gradients = true;
  bool runs_programs = true;
  bool tells_placements = true;
  bool guards_memory = true;    // it heeds a call's `guard` and `fill`
  bool mirrors_eager = false;   // it need only agree with its installation's operators
  bool has_transforms = false;  // it heeds a call's `transform`
  /// If it compiles whole programs, the steps after which one can be run. The last is its own.
  std::vector<std::string> stages;
  bool is_dynamic = false;    // it compiles them for symbolic sizes
  bool counts_lines = false;  // of its compiler, which an observation then lists
  /// Whether a timeout is no hang if the call has a large argument.
  bool large_calls_may_be_slow = true;
  /// Whether the timeout already allows for what a first call imports or compiles.
  bool timeout_covers_first_call = false;
  /// Whether the report of a crash says which target it was on.
  bool is_named_in_crashes = true;
  /// A user's function under `atenfuzz.check`, which has oracles and roots of its own.
  bool is_function = false;

  /// `dtypes` ends with the raw ones, whose bits mean nothing to most operators.
  std::int64_t interpreted_dtype_count() const {
    return std::ranges::count(dtypes, false, reference::is_raw);
  }
  bool compiles() const { return !stages.empty(); }
};

/// `libtorch`, `refs` or `exec`: what is the same on every machine.
std::string kind_of(const TargetInfo& target);
/// `libtorch 2.1.0`, or `exec:python peer.py`.
std::string label_of(const TargetInfo& target);

struct CallOptions {
  guarded_memory::Side guard = guarded_memory::Side::Back;
  std::byte fill{0x4b};      // what fresh memory holds; as a float it is large, but finite
  bool backward = false;     // also differentiates, with respect to the tensors that require it
  bool on_cpu = false;       // whatever the target's device
  bool on_second = false;    // the call is for the implementation that the target is held against
  bool is_optional = false;  // an assert in it is for another oracle to report
  /// It runs in place of the case, which is still the one that a crash is attributed to.
  const Transform* transform = nullptr;

  /// For a user's function: how it is called, as harness/python/atenfuzz/checking/calls.py lists.
  std::string_view mode;

  // For a target that compiles. A function takes `reruns` too.
  std::span<const Case> reruns;      // the same calls on other inputs, for what it has compiled
  std::optional<std::size_t> stage;  // at which it stops, if not its last
};

/// A call of `Implementation::run` that is still to come.
struct PlannedRun {
  Case test_case;
  std::vector<Case> reruns;
  bool backward = false;
};

/// Whatever answers cases: a target, or what one is held against.
class Implementation {
 public:
  virtual ~Implementation() = default;

  virtual const TargetInfo& info() const = 0;

  /// Runs a case, which may crash or hang: only a worker calls this. The same case and options
  /// give the same outcome, random operators included. It throws if the call cannot be set up.
  virtual Observation run(const Case& test_case, const CallOptions& options) = 0;

  /// Does whatever a worker must before its first call, which should not count as the call's time.
  virtual void attach() {}

  /// Ends its processes, if it has any, after the last worker's.
  virtual void close() {}
};

/// Is told what a call does inside, as it happens, since the call may not return.
struct CallTracer {
  std::function<void(Call inner, bool is_in_backward)> on_call;
  std::function<void()> on_throw;  // on the stack that throws
};

/// An implementation that also lists its schemas, so that cases can be made for it.
class Target : public Implementation {
 public:
  virtual const Catalog& catalog() const = 0;

  /// A call that the generator makes for its outputs, and that is not judged.
  virtual Observation probe(const Case& call) { return run(call, {}); }

  /// A target that compiles runs these together, and `run` then gives what it has kept of them.
  /// It returns the new lines of the compiler that no one of them is known to have reached.
  virtual std::vector<std::uint32_t> prepare(std::span<const PlannedRun> /*runs*/) { return {}; }

  /// Makes one call on the CPU, and its backward if a tensor requires a gradient. A target that
  /// cannot see inside a call does nothing.
  virtual void trace(const Call& /*call*/, const CallTracer& /*tracer*/) {}

  /// The shared libraries of this process that hold the operators' code.
  virtual std::vector<Path> libraries() const { return {}; }

  /// Makes later workers quicker to start. It pays only where many will be forked.
  virtual void warm_up() {}
};

struct TargetOptions {
  std::string target = "libtorch";  // with `@VERSION` or `@PATH`, which overrides `torch`
  std::string torch;                // a release or a path; if empty, the active Python's
  std::string device = "cpu";
  int threads = 1;
  bool is_dynamic = false;
  bool counts_lines = false;
  std::vector<Path> libraries;
  std::int64_t memory_mb = Limits().memory_mb;  // for a call in another process
  std::int64_t device_memory_mb = 1024;         // for the tensors of each worker
  bool hides_gpus = false;                      // from PyTorch, in a run that needs none
  std::optional<Seconds> time_to_start{20};     // of another process
};

/// Sets the variables that PyTorch's libraries read as they are loaded.
inline void prepare_environment(const TargetOptions& options) {
  for (const char* variable : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    setenv(variable, std::to_string(options.threads).c_str(), 1);
  }
  if (options.hides_gpus) setenv("CUDA_VISIBLE_DEVICES", "", 1);
}

/// What a target is held against.
struct SecondOptions {
  std::string name;  // written as a target is; if empty, the target's own default, or nothing
  std::optional<std::vector<Path>> libraries;  // by default, those of the target that suit it
};

/// Whether the target of this name is held against its own installation's eager by default.
bool mirrors_eager(std::string_view name);

/// Whether the target of this name compiles or exports whole programs.
bool compiles(std::string_view name);

/// The path that follows the `@` of a target's name, if one does.
std::string installation_path_in(const std::string& name);

/// The CPU capability that a name such as `libtorch:avx2` chooses, or nothing.
std::string capability_in(std::string_view name);

/// What `--target` takes, for a message.
std::string list_targets();

/// Loads a target and runs nothing, so that workers can be forked afterwards.
std::unique_ptr<Target> open_target(TargetOptions options);

/// Starts what the target is held against, if anything. Call it before the target is loaded.
std::unique_ptr<Implementation> open_second(TargetOptions options, const SecondOptions& second);

}  // namespace atenfuzz
