// Stands for the CUDA backend in a build without nvcc.
#include "reference_impl/cuda/availability.hpp"
#include "reference_impl/dispatch/operator.hpp"

namespace atenfuzz::reference::cuda {

std::optional<std::string> why_unavailable() {
  return "this build has no CUDA backend; docs/building.md says how to get one";
}

const Registry& operators() {
  static const Registry none;
  return none;
}

}  // namespace atenfuzz::reference::cuda
