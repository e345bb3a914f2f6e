// Which of LibTorch's sets of CPU kernels this processor can run.
#pragma once

#include <string_view>

namespace atenfuzz {

/// Whether it has the instructions of a value of `ATEN_CPU_CAPABILITY`, such as `avx2`.
inline bool processor_can_run([[maybe_unused]] std::string_view capability) {
#ifdef __x86_64__
  if (capability == "avx512") {
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq");
  }
  if (capability == "avx2") return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
  return true;
}

}  // namespace atenfuzz
