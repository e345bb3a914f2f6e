// Operators with bugs planted in them, for `--load`. Those that take one tensor misbehave on a
// contiguous float32 one that has elements, and copy any other.
#include <ATen/core/Tensor.h>
#include <torch/library.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace planted {
namespace {

using at::Tensor;

// Volatile, so that the compiler keeps the accesses.
volatile float* volatile nowhere = nullptr;
volatile float sink = 0;

void segfault(const Tensor& /*self*/) { *nowhere = 1; }
void call_abort(const Tensor& /*self*/) { std::abort(); }
void call_exit(const Tensor& /*self*/) { _exit(3); }

void hang(const Tensor& /*self*/) {
  while (true) pause();
}

void runaway(const Tensor& self) {
  std::vector<Tensor> hoard;
  while (true) hoard.push_back(self.new_empty({1 << 22}));
}

void overrun(const Tensor& self) { sink = self.data_ptr<float>()[self.numel()]; }
void underrun(const Tensor& self) { sink = self.data_ptr<float>()[-1]; }
void write_input(const Tensor& self) { *self.data_ptr<float>() = -12345; }

template <void (*Bug)(const Tensor&)>
Tensor with_bug(const Tensor& self) {
  if (self.scalar_type() == at::kFloat && self.numel() > 0 && self.is_contiguous()) Bug(self);
  return self.clone();
}

/// The first bug fires on all but zero-dim tensors, and the second on a few of those.
Tensor two_bugs(const Tensor& self) {
  if (self.dim() > 0) segfault(self);
  if (self.scalar_type() == at::kDouble) call_abort(self);
  return self.clone();
}

/// Outside the reference's error bound, but within `assert_close`'s defaults.
Tensor slightly_wrong_cos(const Tensor& self) { return self.clone().cos_().add_(5e-6); }
Tensor wrong_sin(const Tensor& self) { return self.clone().sin_().add_(1e-3); }

}  // namespace

TORCH_LIBRARY(planted, library) {
  library.def("segfault(Tensor self) -> Tensor", with_bug<segfault>);
  library.def("abort(Tensor self) -> Tensor", with_bug<call_abort>);
  library.def("exit(Tensor self) -> Tensor", with_bug<call_exit>);
  library.def("hang(Tensor self) -> Tensor", with_bug<hang>);
  library.def("runaway(Tensor self) -> Tensor", with_bug<runaway>);
  library.def("overrun(Tensor self) -> Tensor", with_bug<overrun>);
  library.def("underrun(Tensor self) -> Tensor", with_bug<underrun>);
  library.def("write_input(Tensor self) -> Tensor", with_bug<write_input>);
  library.def("two_bugs(Tensor self) -> Tensor", two_bugs);
}

// As a backend would, these replace LibTorch's kernels.
TORCH_LIBRARY_IMPL(aten, CPU, library) {
  library.impl("cos", slightly_wrong_cos);
  library.impl("sin", wrong_sin);
}

}  // namespace planted
