// Starts LibTorch's device in the process that makes the calls, and never in one that forks.
#pragma once

#include <string>

#include "harness/execute/libtorch/adapter.hpp"
#include "harness/execute/libtorch/installation.hpp"
#include "harness/execute/target.hpp"

namespace atenfuzz {

/// LibTorch's account of its build, got without initialising a GPU's driver in this process.
std::string configuration_of(const adapter::Adapter& adapter, const Installation& installation);

class DeviceContext {
 public:
  /// Tries the device in a process of its own, to learn whether its memory can be guarded.
  DeviceContext(const adapter::Adapter& adapter, const TargetOptions& options);

  bool guards_memory() const { return guards_memory_; }

  /// Creates the context, unless this process has it. It throws if it cannot.
  void start() {
    if (!is_started_) start_now();
  }

 private:
  void start_now();
  void create() const;

  const adapter::Adapter& adapter_;
  std::string device_;
  std::size_t cap_;
  bool is_started_;
  bool guards_memory_;
};

}  // namespace atenfuzz
