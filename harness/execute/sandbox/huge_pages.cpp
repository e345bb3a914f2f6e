#include "harness/execute/sandbox/huge_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace atenfuzz {
namespace {

void* const kHeapBegin = sbrk(0);

std::byte* huge_page_of(void* address) {
  return static_cast<std::byte*>(address) - (reinterpret_cast<std::uintptr_t>(address) % kHugePage);
}

/// Otherwise a child's first allocations would each split a huge page.
void fill_holes_in_heap() {
  const void* end = sbrk(0);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): they are never to be used again
  for (void* volatile filler = nullptr; sbrk(0) == end && filler < end;) filler = std::malloc(1);
}

}  // namespace

bool use_huge_page(void* address) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack
  return madvise(address, kHugePage, kCollapse) == 0;
}

void move_heap_to_huge_pages() {
  fill_holes_in_heap();
  // Some fail, since the part that a process has inherited is a mapping of its own.
  for (std::byte* page = huge_page_of(kHeapBegin); page < sbrk(0); page += kHugePage)
    use_huge_page(page);
}

}  // namespace atenfuzz
