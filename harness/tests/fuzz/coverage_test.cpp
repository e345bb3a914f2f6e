// Blocks are found as they are defined, and breakpoints count each once without changing results.
#include "harness/execute/coverage/coverage.hpp"

#include <dlfcn.h>

#include <set>

#include "harness/execute/sandbox/child.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

std::set<std::uint32_t> blocks_of(const std::vector<std::uint8_t>& code, std::uint32_t end) {
  Disassembler disassembler;
  const auto blocks = disassembler.blocks(code, {0, end});
  return {blocks.begin(), blocks.end()};
}

/// The library of branches.cpp, and the coverage of it.
struct Branches {
  void* library = dlopen(ATENFUZZ_BRANCHES, RTLD_NOW);
  int (*classify)(int) = reinterpret_cast<int (*)(int)>(dlsym(library, "classify"));
  Coverage coverage;

  Branches() { coverage.add(ATENFUZZ_BRANCHES); }

  /// What a new process answers, and how many blocks it is the first to reach.
  std::string in_a_worker(int argument, bool joins = true) {
    const Child worker([&](const Channel& parent) {
      if (joins) coverage.join();
      const int answer = classify(argument);
      std::vector<std::uint64_t> news;
      coverage.take_discoveries(news);
      parent.send(fmt::format("{} {}", answer, news.empty() ? "old" : "new"));
    });
    return worker.channel().receive().value_or("died");
  }
};

}  // namespace

TEST_CASE("a block begins at a branch's target and after a branch, but not after a call") {
  const std::vector<std::uint8_t> code = {0x74, 0x06,                    // 0: je 8
                                          0xe8, 0x00, 0x00, 0x00, 0x00,  // 2: call 7
                                          0x90,                          // 7: nop
                                          0xeb, 0x02,  // 8: jmp 12, which is in another function
                                          0xc3,        // 10: ret
                                          0x90, 0xc3};
  CHECK(blocks_of(code, 11) == std::set<std::uint32_t>{2, 8, 10, 12});
}

TEST_CASE("no breakpoint goes inside an instruction, or where undecodable code seems to lead") {
  CHECK(blocks_of({0x74, 0x01, 0x31, 0xc0, 0xc3}, 5) == std::set<std::uint32_t>{2});
  CHECK(blocks_of({0x74, 0x03, 0x90, 0x06, 0x90, 0xc3}, 4) == std::set<std::uint32_t>{2});
}

TEST_CASE("a block is new to the first process that reaches it, and to no later one") {
  Branches branches;
  CHECK(branches.in_a_worker(5, false) == "1 old");
  CHECK(branches.coverage.blocks(0) == 0);
  CHECK(branches.in_a_worker(5) == "1 new");
  const std::uint64_t first = branches.coverage.blocks(0);
  CHECK(branches.in_a_worker(6) == "1 old");
  CHECK(branches.in_a_worker(-5) == "-1 new");
  CHECK(branches.coverage.blocks(0) > first);

  branches.coverage.forget();
  CHECK(branches.in_a_worker(5) == "1 new");
  CHECK(branches.coverage.blocks(0) == first);
}

TEST_CASE("a trap of the library's own still kills") { CHECK(Branches().in_a_worker(0) == "died"); }

TEST_CASE("a library that is not loaded has no coverage") {
  CHECK_THROWS_MATCHES(Coverage().add("/no/such.so"), Error, says("is not loaded"));
}

}  // namespace atenfuzz::testing
