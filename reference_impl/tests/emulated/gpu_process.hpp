// The process that plays the GPU. It is this program, started afresh, so address randomisation
// leaves nothing at the host's addresses: a kernel faults on a pointer to the host's heap, stack,
// globals or code. That ends this process and not the host.
#pragma once

#include <cuda_runtime.h>
#include <sys/types.h>

#include <optional>

#include "reference_impl/tests/emulated/gpu_memory.hpp"

namespace atenfuzz::emulated {

/// The process ends when the host does.
class GpuProcess {
 public:
  explicit GpuProcess(const GpuMemory& memory);

  /// Runs every thread of the grid. After an error the process is gone.
  cudaError_t run(const cudaLaunchConfig_t& grid, const KernelCall& call);

 private:
  pid_t pid_ = 0;
  std::optional<FileDescriptor> socket_;
};

}  // namespace atenfuzz::emulated
