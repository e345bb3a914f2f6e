#include "harness/search/crash_site.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// Libraries in which a crash is attributed to the caller. Many pick their code by the processor.
constexpr std::string_view kHelperModules =
    "libc.so* libc-* libm.so* libstdc++* libgcc* libpthread* ld-linux* *vdso* libmkl* libgomp* "
    "libomp* libiomp* "
    "libopenblas* libsleef* libc10.so *asan*";

/// Dispatch, loops and accessors, through which every operator passes.
constexpr std::string_view kHelperFunctions =
    "std::* __gnu_cxx::* c10::* mkl_* dnnl* ideep::* fbgemm::* Sleef_* *for_each* *wrapper_* "
    "*::_ops::* *redispatch* "
    "*VariableType* *ADInplaceOrView* at::parallel_for at::internal::* at::vec::* at::vec256::* "
    "at::Tensor::* at::TensorBase::* "
    "*::basic_loop *::vectorized_loop *::VectorizedLoop2d::* at::native::DispatchStub* "
    "at::native::cpublas::*";

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;) {
    text.erase(at, part.size());
  }
}

}  // namespace

std::string plain_name(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char c : function) {
    depth += c == '<' ? 1 : 0;
    if (depth == 0) name += c;
    depth -= c == '>' && depth > 0 ? 1 : 0;
  }
  for (const std::string_view noise :
       {"(anonymous namespace)::", "[abi:cxx11]",
        "DEFAULT::", "AVX::", "AVX2::", "AVX512::", "SVE256::", "VSX::", "ZVECTOR::"}) {
    erase_all(name, noise);
  }
  name = name.substr(0, name.find_first_of("(."));
  if (name.ends_with("::operator")) name.resize(name.rfind("::"));
  return name.substr(name.rfind(' ') + 1);
}

std::span<const Frame> targets_part(std::span<const Frame> stack) {
  const auto is_the_call = [](const Frame& frame) {
    return is_one_of(plain_name(frame.function),
                     {"atenfuzz::adapter::call", "atenfuzz::adapter::read_held"});
  };
  return {stack.begin(), std::ranges::find_if(stack, is_the_call)};
}

std::string caller_of_view(std::span<const Frame> stack) {
  const auto is_view = [](const Frame& frame) {
    return matches_any_glob(plain_name(frame.function), "at::_ops::view::* at::_ops::reshape::*");
  };
  const auto outermost = std::ranges::find_if(stack | std::views::reverse, is_view);
  return outermost == stack.rend() ? std::string(kNoSite)
                                   : crash_site({outermost.base(), stack.end()});
}

std::string crash_site(std::span<const Frame> stack) {
  std::vector<std::string> telling;
  std::string innermost;
  for (const Frame& frame : targets_part(stack)) {
    std::string name = plain_name(frame.function);

    if (name.empty() || name.starts_with("atenfuzz::") ||
        matches_any_glob(frame.module, kHelperModules)) {
      continue;
    }
    if (innermost.empty() && !matches_any_glob(name, "std::* c10::* at::Tensor*::*")) {
      innermost = name;
    }
    if (!matches_any_glob(name, kHelperFunctions)) telling.push_back(std::move(name));
  }
  if (telling.empty()) return innermost.empty() ? std::string(kNoSite) : innermost;
  // A stack overflows at any point of its cycle.
  constexpr int kRepeats = 4;
  std::vector<std::string> cycle = telling;
  std::erase_if(
      cycle, [&](const std::string& name) { return std::ranges::count(telling, name) < kRepeats; });
  const bool overflowed =
      stack.size() >= kStackDepth &&
      std::ranges::count(stack, stack.back().offset, &Frame::offset) >= kRepeats;
  return overflowed && !cycle.empty() ? *std::ranges::min_element(cycle) : telling.front();
}

}  // namespace atenfuzz
