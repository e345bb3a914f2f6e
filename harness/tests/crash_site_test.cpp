// Naming the place of a crash.
#include "harness/search/crash_site.hpp"

#include <algorithm>

#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

Frame in_libtorch(std::string function, std::uintptr_t offset = 0) {
  return {std::move(function), "libtorch_cpu.so", offset};
}

}  // namespace

TEST_CASE("a plain name is the same for every dtype, lambda, clone and CPU capability") {
  const char* function = GENERATE(
      "at::native::kernel(at::Tensor const&, long)",
      "void at::native::kernel<float, std::pair<int, int> >(float*)",
      "at::native::(anonymous namespace)::kernel(long)::{lambda()#1}::operator()() const",
      "at::native::AVX2::kernel(long) [clone .cold]", "at::native::DEFAULT::kernel(long)",
      "std::vector<long, std::allocator<long> > at::native::kernel[abi:cxx11]<c10::Half>()");
  CHECK(plain_name(function) == "at::native::kernel");
}

TEST_CASE("a crash's site is the innermost frame that is not a helper's") {
  const std::vector<Frame> stack = {
      {"__memmove_avx_unaligned", "libc.so.6"},
      in_libtorch(""),
      in_libtorch("void c10::function_ref<void ()>::callback_fn<int>(long)"),
      in_libtorch("at::TensorIteratorBase::serial_for_each(long) const"),
      in_libtorch("at::native::culprit(long)"),
      in_libtorch("at::native::caller(long)"),
  };
  CHECK(crash_site(stack) == "at::native::culprit");
}

TEST_CASE("a stack of helpers alone is named for the innermost that is LibTorch's") {
  const std::vector<Frame> stack = {{"abort", "libc.so.6"}, in_libtorch("at::_ops::neg::call()")};
  CHECK(crash_site(stack) == "at::_ops::neg::call");
  CHECK(crash_site({}) == kNoSite);
}

TEST_CASE("a stack overflow has one site, wherever in its cycle it strikes") {
  std::vector<Frame> stack(kStackDepth);
  for (std::size_t i = 0; i < stack.size(); ++i) {
    stack[i] = in_libtorch(i % 2 == 0 ? "at::native::ping()" : "at::native::pong()", i % 2);
  }
  const std::string site = crash_site(stack);
  std::ranges::reverse(stack);
  CHECK(crash_site(stack) == site);
}

}  // namespace atenfuzz::testing
