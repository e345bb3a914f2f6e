// Blocks against guard pages, and their canaries.
#include "harness/execute/sandbox/guarded_memory.hpp"

#include <algorithm>
#include <span>

#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

using guarded_memory::Side;

TEST_CASE("a block touches the guard at the chosen end, and holds the fill byte") {
  const Side side = GENERATE(Side::Back, Side::Front);
  const std::size_t size = GENERATE(4, 4096, 100'000);
  guarded_memory::configure(side, std::byte{7});
  std::byte* block = guarded_memory::allocate(size, 4);
  CHECK(guarded_memory::is_guard(side == Side::Back ? block + size : block - 1));
  CHECK_FALSE(guarded_memory::is_guard(block));
  CHECK_FALSE(guarded_memory::is_guard(block + size - 1));
  CHECK(std::cmp_equal(std::ranges::count(std::span(block, size), std::byte{7}), size));
  std::ranges::fill(std::span(block, size), std::byte{1});
  guarded_memory::release(block);
  CHECK_FALSE(guarded_memory::take_canary_damage());
}

TEST_CASE("a write just outside a block that misses the guard is noticed, once") {
  static constexpr int kSize = 4;
  const auto [side, index] = GENERATE(table<Side, int>({
      {Side::Back, -1},
      {Side::Back, kSize},  // in the gap that the alignment leaves
      {Side::Front, kSize},
  }));
  guarded_memory::configure(side, std::byte{7});
  std::byte* block = guarded_memory::allocate(kSize, 64);
  CHECK(reinterpret_cast<std::uintptr_t>(block) % 64 == 0);
  block[index] = std::byte{0};
  guarded_memory::release(block);
  CHECK(guarded_memory::take_canary_damage());
  CHECK_FALSE(guarded_memory::take_canary_damage());
}

TEST_CASE("an impossible allocation gives null") {
  CHECK(guarded_memory::allocate(SIZE_MAX, 64) == nullptr);
  CHECK(guarded_memory::allocate(std::size_t{1} << 60, 64) == nullptr);
}

}  // namespace atenfuzz::testing
