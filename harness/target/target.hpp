// An implementation of operators that can be put to the test.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/outcome.hpp"
#include "harness/case/release.hpp"
#include "harness/sandbox/guarded_memory.hpp"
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
};

struct CallOptions {
  guarded_memory::Side guard = guarded_memory::Side::Back;
  std::byte fill{0x4b};   // what fresh memory holds; as a float it is large, but finite
  bool backward = false;  // also differentiates, with respect to the tensors that require it
  bool on_cpu = false;    // whatever the target's device
};

class Target {
 public:
  virtual ~Target() = default;

  virtual const TargetInfo& info() const = 0;
  virtual const Catalog& catalog() const = 0;

  /// Makes one call, which may crash or hang: only a worker calls this. The same case and options
  /// give the same outcome, random operators included. It throws if the call cannot be set up.
  virtual Outcome run(const Case& test_case, const CallOptions& options) = 0;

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
  std::vector<Path> libraries;
};

/// Loads a target and runs nothing, so that workers can be forked afterwards.
std::unique_ptr<Target> open_target(TargetOptions options);

}  // namespace atenfuzz
