// A custom operator with one bug, which docs/custom-operators.md finds and fixes.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cmath>
#include <cstdint>

namespace example {
namespace {

/// Divides each row by its root mean square. The rows lie along the last dimension.
at::Tensor rms_norm(const at::Tensor& self, double eps) {
  TORCH_CHECK(self.scalar_type() == at::kFloat, "rms_norm only supports float32");
  TORCH_CHECK(self.dim() > 0, "rms_norm needs at least one dimension");
  at::Tensor result = self.clone(at::MemoryFormat::Contiguous);
  const std::int64_t width = self.size(-1);
  const std::int64_t rows = self.numel() / width;
  for (std::int64_t i = 0; i < rows; ++i) {
    float* row = result.data_ptr<float>() + (i * width);
    double squares = 0;
    for (std::int64_t j = 0; j < width; ++j) squares += std::pow(row[j], 2);
    const double rms = std::sqrt((squares / static_cast<double>(width)) + eps);
    for (std::int64_t j = 0; j < width; ++j) row[j] = static_cast<float>(row[j] / rms);
  }
  return result;
}

}  // namespace

TORCH_LIBRARY(example, library) {
  library.def("rms_norm(Tensor self, float eps=1e-6) -> Tensor");
  library.impl("rms_norm", c10::kCPU, rms_norm);
}

}  // namespace example
