// Operators whose bugs only instrumentation reveals, for `--load`.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cstdlib>
#include <memory>

namespace instrumented {
namespace {

/// No generator guesses the key, but libFuzzer sees what it is compared with.
at::Tensor lock(const at::Tensor& self, std::int64_t key) {
  if (key == 0x1badc0de5eed) std::abort();
  return self.clone();
}

/// Reads one number past a block of the heap, where no guard page is.
std::int64_t peek(const at::Tensor& self) {
  const auto sizes = std::make_unique<volatile std::int64_t[]>(2);
  return self.dim() <= 2 ? sizes[self.dim()] * 0 : 0;
}

}  // namespace

TORCH_LIBRARY(instrumented, library) {
  library.def("lock(Tensor self, int key) -> Tensor", lock);
  library.def("peek(Tensor self) -> int", peek);
}

}  // namespace instrumented
