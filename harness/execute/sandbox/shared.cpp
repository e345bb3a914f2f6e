#include "harness/execute/sandbox/shared.hpp"

#include <cstdint>

#include "harness/support/error.hpp"

namespace atenfuzz {

std::span<std::byte> map_shared(std::size_t size, int descriptor) {
  constexpr std::uintptr_t kGigabyte = std::uintptr_t{1} << 30;
  static std::uintptr_t next = std::uintptr_t{1} << 45;  // only a hint, which ASan leaves free too
  auto* hint = reinterpret_cast<void*>(next);            // NOLINT(performance-no-int-to-ptr)
  void* memory =
      mmap(hint, size, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0), descriptor, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map shared memory");
  next += ((size / kGigabyte) + 1) * kGigabyte;
  return {static_cast<std::byte*>(memory), size};
}

}  // namespace atenfuzz
