// An operator that tells how a tensor lies in the memory that it borrows, for `--load`.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cstdint>
#include <vector>

namespace layout_of {
namespace {

std::vector<std::int64_t> describe(const at::Tensor& self) {
  const c10::Storage& storage = self.storage();
  TORCH_CHECK(!storage.resizable(), "the tensor owns its memory");
  std::vector<std::int64_t> layout = {static_cast<std::int64_t>(storage.data() != nullptr),
                                      static_cast<std::int64_t>(storage.nbytes()),
                                      self.storage_offset()};
  layout.insert(layout.end(), self.strides().begin(), self.strides().end());
  return layout;
}

}  // namespace
}  // namespace layout_of

TORCH_LIBRARY(layout, library) {
  library.def("layout_of(Tensor self) -> int[]", layout_of::describe);
}
