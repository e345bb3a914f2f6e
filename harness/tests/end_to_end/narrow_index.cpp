// Operators that walk a tensor's strides with an index of a given width, for `--load`.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cstdint>

namespace narrow_index {
namespace {

template <class Index>
at::Tensor copy(const at::Tensor& self) {
  TORCH_CHECK(self.scalar_type() == at::kFloat && !self.is_neg(), "it takes plain floats");
  at::Tensor result = self.new_empty(self.sizes());
  for (std::int64_t i = 0; i < self.numel(); ++i) {
    std::int64_t offset = 0;
    for (std::int64_t rest = i, dim = self.dim() - 1; dim >= 0; rest /= self.size(dim--)) {
      offset += rest % self.size(dim) * self.stride(dim);
    }
    result.data_ptr<float>()[i] = self.data_ptr<float>()[static_cast<Index>(offset)];
  }
  return result;
}

}  // namespace

TORCH_LIBRARY(narrow_index, library) {
  library.def("int32(Tensor self) -> Tensor");
  library.def("uint32(Tensor self) -> Tensor");
  library.def("int64(Tensor self) -> Tensor");
}

TORCH_LIBRARY_IMPL(narrow_index, CPU, library) {
  library.impl("int32", copy<std::int32_t>);
  library.impl("uint32", copy<std::uint32_t>);
  library.impl("int64", copy<std::int64_t>);
}

}  // namespace narrow_index
