// Huge pages make a fork cheaper, since it copies a page-table entry for each page. A kernel
// without them refuses, and nothing is lost.
#pragma once

#include <cstddef>

namespace atenfuzz {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Asks that the memory at an aligned address become one huge page. False if the kernel cannot.
bool use_huge_page(void* address);

/// It pays for a process that will fork many times, and is best done before the first. The kernel
/// refuses to move a page while another process that shares it is forking or ending.
void move_heap_to_huge_pages();

}  // namespace atenfuzz
