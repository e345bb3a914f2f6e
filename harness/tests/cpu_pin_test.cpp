#include "harness/execute/peer/cpu_pin.hpp"

#include <catch2/catch_test_macros.hpp>

namespace atenfuzz {

TEST_CASE("a pin ties the process to one processor, and lets it go again") {
  const auto allowed = [] {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return CPU_COUNT(&set);
  };
  const int before = allowed();
  CpuPin pin;
  const std::optional<int> processor = pin.next_turn();
  CHECK(processor == sched_getcpu());
  CHECK(allowed() == 1);

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (allowed() != before && std::chrono::steady_clock::now() < deadline) pin.next_turn();
  CHECK(allowed() == before);
}

}  // namespace atenfuzz
