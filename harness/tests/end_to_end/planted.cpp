// Operators with bugs planted in them, for `--load`. Those that take one tensor misbehave on a
// contiguous float32 one that has elements, and copy any other.
#include <ATen/core/Tensor.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <torch/library.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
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

void raise_kill(const Tensor& /*self*/) { std::raise(SIGKILL); }
void garbled(const Tensor& /*self*/) { TORCH_INTERNAL_ASSERT(false, "<script>\"'\n\xff\\"); }

void hang(const Tensor& /*self*/) {
  close(creat("hanging", 0600));  // in the scratch folder, for a test that waits for this
  while (true) pause();
}

void runaway(const Tensor& self) {
  std::vector<Tensor> hoard;
  while (true) hoard.push_back(self.new_empty({1 << 22}));
}

void overrun(const Tensor& self) { sink = self.data_ptr<float>()[self.numel()]; }
void underrun(const Tensor& self) { sink = self.data_ptr<float>()[-1]; }
void write_input(const Tensor& self) { *self.data_ptr<float>() = -12345; }

/// The first overwrites what `malloc` keeps before a block, and lives. The second has no bug.
void* volatile block = std::malloc(64);
void damage_heap(const Tensor& /*self*/) { static_cast<volatile std::int64_t*>(block)[-1] = -1; }
void use_heap(const Tensor& /*self*/) {
  std::free(block);
  block = std::malloc(64);
}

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

// These break what their schemas say of storage, on any tensor.
Tensor copy(const Tensor& self) { return self.clone(); }
Tensor same_storage(const Tensor& self) { return self.alias(); }

/// The result is right, but it is not in the storage that other tensors see.
Tensor fill_elsewhere(const Tensor& self) { return self.set_(self.clone().fill_(1)); }

Tensor fill_with_gaps(const Tensor& self) {
  if (self.dim() == 1 && self.numel() > 1) {
    self.as_strided({((self.numel() - 1) * self.stride(0)) + 1}, {1}).fill_(1);
  }
  return self.fill_(1);
}

/// Outside the reference's error bound, but within `assert_close`'s defaults.
Tensor slightly_wrong_cos(const Tensor& self) { return self.clone().cos_().add_(5e-6); }
Tensor wrong_sin(const Tensor& self) { return self.clone().sin_().add_(1e-3); }

/// Its result is right, but it leaves the process such that the reference's `erfc` crashes.
Tensor harmful_erfc(const Tensor& self) {
  Tensor result = self.clone().erfc_();
  auto* code = static_cast<char*>(dlsym(RTLD_DEFAULT, "erfc"));
  mprotect(code - (reinterpret_cast<std::uintptr_t>(code) % getpagesize()), 1, PROT_NONE);
  return result;
}

/// A solver, which may crash on input that is not finite and on no other.
Tensor crashing_solver(const Tensor& self, bool /*upper*/) { return with_bug<segfault>(self); }

}  // namespace

TORCH_LIBRARY(planted, library) {
  library.def("segfault(Tensor self) -> Tensor", with_bug<segfault>);
  library.def("abort(Tensor self) -> Tensor", with_bug<call_abort>);
  library.def("exit(Tensor self) -> Tensor", with_bug<call_exit>);
  library.def("garbled(Tensor self) -> Tensor", with_bug<garbled>);
  library.def("hang(Tensor self) -> Tensor", with_bug<hang>);
  library.def("runaway(Tensor self) -> Tensor", with_bug<runaway>);
  library.def("overrun(Tensor self) -> Tensor", with_bug<overrun>);
  library.def("underrun(Tensor self) -> Tensor", with_bug<underrun>);
  library.def("write_input(Tensor self) -> Tensor", with_bug<write_input>);
  library.def("kill(Tensor self) -> Tensor", with_bug<raise_kill>);
  library.def("damage_heap(Tensor self) -> Tensor", with_bug<damage_heap>);
  library.def("use_heap(Tensor self) -> Tensor", with_bug<use_heap>);
  library.def("two_bugs(Tensor self) -> Tensor", two_bugs);
  library.def("copied_view(Tensor(a) self) -> Tensor(a)", copy);
  library.def("true_view(Tensor(a) self) -> Tensor(a)", same_storage);
  library.def("shared_copy(Tensor self) -> Tensor", same_storage);
  library.def("fill_elsewhere_(Tensor(a!) self) -> Tensor(a!)", fill_elsewhere);
  library.def("fill_with_gaps_(Tensor(a!) self) -> Tensor(a!)", fill_with_gaps);
}

// As a backend would, these replace LibTorch's kernels.
TORCH_LIBRARY_IMPL(aten, CPU, library) {
  library.impl("cos", slightly_wrong_cos);
  library.impl("sin", wrong_sin);
  library.impl("erfc", harmful_erfc);
  library.impl("cholesky_inverse", crashing_solver);
}

}  // namespace planted
