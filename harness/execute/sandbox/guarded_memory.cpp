#include "harness/execute/sandbox/guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace atenfuzz::guarded_memory {
namespace {

constexpr std::size_t kCanarySize = 64;
/// Far more than a page, so that a stray index faults instead of landing in another block.
constexpr std::size_t kGuardSize = std::size_t{4} << 20;
/// Mappings of up to 2^(kPooledClasses - 1) pages are kept for reuse, and their blocks are filled.
/// Larger ones come zeroed from the kernel, and cost nothing until they are touched.
constexpr std::size_t kPooledClasses = 9;

const std::size_t page_size = sysconf(_SC_PAGESIZE);

/// A run of usable pages, with a guard on each side.
struct Mapping {
  std::byte* begin;
  std::byte* end;
  std::size_t guard = kGuardSize;
};

struct Block {
  std::byte* begin;
  std::byte* end;
  Mapping mapping;
  std::byte canary;

  std::array<std::pair<std::byte*, std::byte*>, 2> canaries() const {
    return {{{std::max(mapping.begin, begin - kCanarySize), begin},
             {end, std::min(mapping.end, end + kCanarySize)}}};
  }
};

/// Nearly every call is single-threaded, where this costs less than a mutex.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) {
    }
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

struct Pool {
  SpinLock lock;
  Side side = Side::Back;
  std::byte fill{};
  bool canary_damaged = false;
  std::vector<Block> live;  // newest last, which is also the likeliest to be released
  std::array<std::vector<Mapping>, kPooledClasses> spare;
};

// Never destroyed: LibTorch releases tensors while the process exits.
Pool& pool = *new Pool;

std::size_t size_class(std::size_t pages) { return std::bit_width(pages - 1); }

Mapping take_mapping(std::size_t pages) {
  if (size_class(pages) < kPooledClasses) {
    pages = std::bit_ceil(pages);
    if (auto& spare = pool.spare.at(size_class(pages)); !spare.empty()) {
      const Mapping mapping = spare.back();
      spare.pop_back();
      return mapping;
    }
  }
  const std::size_t size = pages * page_size;
  void* whole =
      mmap(nullptr, size + (2 * kGuardSize), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (whole == MAP_FAILED) return {};
  std::byte* begin = static_cast<std::byte*>(whole) + kGuardSize;
  if (mprotect(begin, size, PROT_READ | PROT_WRITE) != 0) {
    munmap(whole, size + (2 * kGuardSize));
    return {};
  }
  return {begin, begin + size};
}

/// The cap on a worker's data counts no shared mapping. An offset that has wrapped around may be
/// as far outside the block as the block is long, so the guards are that long too.
Mapping reserve_mapping(std::size_t pages) {
  const std::size_t size = pages * page_size;
  const std::size_t guard = size + kGuardSize;
  void* whole = mmap(nullptr, size + (2 * guard), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (whole == MAP_FAILED) return {};
  std::byte* begin = static_cast<std::byte*>(whole) + guard;
  constexpr int kFlags = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  if (mmap(begin, size, PROT_READ | PROT_WRITE, kFlags, -1, 0) == MAP_FAILED) {
    munmap(whole, size + (2 * guard));
    return {};
  }
  return {begin, begin + size, guard};
}

void give_back(Mapping mapping) {
  const std::size_t size = mapping.end - mapping.begin;
  if (const std::size_t index = size_class(size / page_size); index < kPooledClasses) {
    pool.spare.at(index).push_back(mapping);
  } else {
    munmap(mapping.begin - mapping.guard, size + (2 * mapping.guard));
  }
}

template <Mapping (*Map)(std::size_t pages)>
std::byte* place_block(std::size_t size, std::size_t alignment) {
  if (size > PTRDIFF_MAX / 2) return nullptr;
  const std::scoped_lock hold(pool.lock);
  const std::size_t padded = (size + alignment - 1) & ~(alignment - 1);
  const std::size_t pages = (padded + kCanarySize + page_size - 1) / page_size;
  const Mapping mapping = Map(pages);
  if (mapping.begin == nullptr) return nullptr;

  std::byte* begin = pool.side == Side::Back ? mapping.end - padded : mapping.begin;
  const Block& block = pool.live.emplace_back(Block{begin, begin + size, mapping, pool.fill});
  if (size_class(pages) < kPooledClasses) std::fill(block.begin, block.end, pool.fill);
  for (const auto& [from, to] : block.canaries()) std::fill(from, to, block.canary);
  return begin;
}

}  // namespace

void configure(Side side, std::byte fill) {
  pool.side = side;
  pool.fill = fill;
}

std::byte* allocate(std::size_t size, std::size_t alignment) noexcept {
  return place_block<take_mapping>(size, alignment);
}

std::byte* reserve(std::size_t size, std::size_t alignment) noexcept {
  return place_block<reserve_mapping>(size, alignment);
}

void release(void* block) noexcept {
  if (block == nullptr) return;
  const std::scoped_lock hold(pool.lock);
  const auto found = std::ranges::find(pool.live.rbegin(), pool.live.rend(), block, &Block::begin);
  std::array<std::byte, kCanarySize> intact;
  intact.fill(found->canary);
  for (const auto& [from, to] : found->canaries()) {
    if (std::memcmp(from, intact.data(), to - from) != 0) pool.canary_damaged = true;
  }
  give_back(found->mapping);
  pool.live.erase(std::next(found).base());
}

bool take_canary_damage() { return std::exchange(pool.canary_damaged, false); }

bool is_guard(const void* address) noexcept {
  return std::ranges::any_of(pool.live, [&](const Block& block) {
    const auto [begin, end, guard] = block.mapping;
    return (address >= begin - guard && address < begin) ||
           (address >= end && address < end + guard);
  });
}

}  // namespace atenfuzz::guarded_memory
