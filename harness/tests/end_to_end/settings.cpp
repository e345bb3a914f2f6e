// Faults that show only under some setting, for `--load`.
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cstdlib>
#include <string_view>

namespace settings {
namespace {

using at::Tensor;

Tensor with_threads(const Tensor& self) {
  if (at::get_num_threads() > 1) std::abort();
  return self.clone();
}

Tensor without_vectors(const Tensor& self) {
  const char* capability = std::getenv("ATEN_CPU_CAPABILITY");
  if (capability != nullptr && std::string_view(capability) == "default") std::abort();
  return self.clone();
}

Tensor doubles(const Tensor& self) { return self.detach().mul(2); }

Tensor half_detached(const Tensor& self) { return self.add(self.detach()); }

Tensor refuses(const Tensor& /*self*/) { TORCH_CHECK(false, "no input will do"); }

Tensor wrong_sign(const Tensor& self) { return self.clone().fill_(1); }

}  // namespace

TORCH_LIBRARY(settings, library) {
  library.def("with_threads(Tensor self) -> Tensor", with_threads);
  library.def("without_vectors(Tensor self) -> Tensor", without_vectors);
  library.def("refuses(Tensor self) -> Tensor", refuses);
  library.def("no_kernel(Tensor self) -> Tensor");
  library.def("no_derivative(Tensor self) -> Tensor");
  library.def("wrong_derivative(Tensor self) -> Tensor");
}

TORCH_LIBRARY_IMPL(settings, CPU, library) { library.impl("no_derivative", doubles); }

TORCH_LIBRARY_IMPL(settings, CompositeImplicitAutograd, library) {
  library.impl("wrong_derivative", half_detached);
}

TORCH_LIBRARY_IMPL(aten, CPU, library) { library.impl("sign", wrong_sign); }

}  // namespace settings
